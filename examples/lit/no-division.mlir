// Lines for CHECK are written by `mlir-passes update-checks` (0068a2f2).
// RUN: mlir-passes opt --load %S/my_passes.py %s -no-division -split-input-file -verify-diagnostics | FileCheck %s

func.func @divides(%a: i32, %b: i32) -> i32 {
  // expected-error @below {{this target has no divider}}
  %0 = arith.divsi %a, %b : i32
  return %0 : i32
}

// -----

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @shifts(
// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: i32, %[[ARG1:[^ ]+]]: i32) -> i32 {
// CHECK-NEXT:    %[[SHRSI:[^ ]+]] = arith.shrsi %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:    return %[[SHRSI]] : i32
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @shifts(%a: i32, %b: i32) -> i32 {
  %0 = arith.shrsi %a, %b : i32
  return %0 : i32
}
