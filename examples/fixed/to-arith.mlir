// Lines for CHECK are written by `mlir-passes update-checks` (93eab137).
// RUN: fixed-opt %s -fixed-to-arith | FileCheck %s

!q = !fixed.q<8>

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @halve(
// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: i64) -> i64 {
// CHECK-NEXT:    %[[C128_I64:[^ ]+]] = arith.constant 128 : i64
// CHECK-NEXT:    %[[MULI:[^ ]+]] = arith.muli %[[ARG0]], %[[C128_I64]] : i64
// CHECK-NEXT:    %[[C8_I64:[^ ]+]] = arith.constant 8 : i64
// CHECK-NEXT:    %[[SHRSI:[^ ]+]] = arith.shrsi %[[MULI]], %[[C8_I64]] : i64
// CHECK-NEXT:    return %[[SHRSI]] : i64
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @halve(%x: !q) -> !q {
  %half = fixed.const 0.5 : !q
  %0 = fixed.mul %x, %half : !q
  return %0 : !q
}
