// Lines for CHECK are written by `mlir-passes update-checks` (e5755bc7).
// RUN: fixed-opt %s -fixed-check -fixed-unclamp -split-input-file -verify-diagnostics | FileCheck %s

!q = !fixed.q<16>

func.func @overflows(%x: !q) -> !q {
  // expected-error @below {{this may overflow}}
  %0 = "fixed.mul"(%x, %x) : (!q, !q) -> !q
  return %0 : !q
}

// -----

!q = !fixed.q<16>

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @clamps_twice(
// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: !fixed.q<16 : i64>) -> !fixed.q<16 : i64> {
// CHECK-NEXT:    %[[CLAMP:[^ ]+]] = "fixed.clamp"(%[[ARG0]]) {limit = 3.000000e+00 : f64} : (!fixed.q<16 : i64>) -> !fixed.q<16 : i64>
// CHECK-NEXT:    %[[MUL:[^ ]+]] = "fixed.mul"(%[[CLAMP]], %[[CLAMP]]) : (!fixed.q<16 : i64>, !fixed.q<16 : i64>) -> !fixed.q<16 : i64>
// CHECK-NEXT:    return %[[MUL]] : !fixed.q<16 : i64>
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @clamps_twice(%x: !q) -> !q {
  %0 = "fixed.clamp"(%x) {limit = 3.0} : (!q) -> !q
  %1 = "fixed.mul"(%0, %0) : (!q, !q) -> !q
  %2 = "fixed.clamp"(%1) {limit = 9.0} : (!q) -> !q
  return %2 : !q
}
