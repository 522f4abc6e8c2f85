// Lines for CHECK are written by `mlir-passes update-checks` (1a3f0347).
// RUN: fixed-opt %s -canonicalize | FileCheck %s

!q = !fixed.q<16>

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @clamps_twice(
// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: !fixed.q<16>) -> !fixed.q<16> {
// CHECK-NEXT:    %[[CONST:[^ ]+]] = fixed.const 4.000000e+00 : !fixed.q<16>
// CHECK-NEXT:    %[[CLAMP:[^ ]+]] = fixed.clamp %[[ARG0]] to 3.000000e+00 : !fixed.q<16>
// CHECK-NEXT:    %[[MUL:[^ ]+]] = fixed.mul %[[CLAMP]], %[[CONST]] : !fixed.q<16>
// CHECK-NEXT:    return %[[MUL]] : !fixed.q<16>
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @clamps_twice(%x: !q) -> !q {
  %two = fixed.const 2.0 : !q
  %four = fixed.mul %two, %two : !q
  %0 = fixed.clamp %x to 3.0 : !q
  %1 = fixed.clamp %0 to 9.0 : !q
  %2 = fixed.mul %1, %four : !q
  return %2 : !q
}
