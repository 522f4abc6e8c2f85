// Lines for CHECK are written by `mlir-passes update-checks` (1f86a642).
// RUN: fixed-opt %s -fixed-simplify | FileCheck %s

!q = !fixed.q<16>

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @three_factors(
// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: !fixed.q<16 : i64>) -> !fixed.q<16 : i64> {
// CHECK-NEXT:    %[[CONST:[^ ]+]] = "fixed.const"() {value = 8.000000e+00 : f64} : () -> !fixed.q<16 : i64>
// CHECK-NEXT:    %[[MUL:[^ ]+]] = "fixed.mul"(%[[ARG0]], %[[CONST]]) : (!fixed.q<16 : i64>, !fixed.q<16 : i64>) -> !fixed.q<16 : i64>
// CHECK-NEXT:    return %[[MUL]] : !fixed.q<16 : i64>
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @three_factors(%x: !q) -> !q {
  %two = "fixed.const"() {value = 2.0} : () -> !q
  %0 = "fixed.mul"(%x, %two) : (!q, !q) -> !q
  %1 = "fixed.mul"(%0, %two) : (!q, !q) -> !q
  %2 = "fixed.mul"(%1, %two) : (!q, !q) -> !q
  return %2 : !q
}
