// RUN: mlir-passes opt --load %S/my_passes.py %s -no-division -split-input-file -verify-diagnostics | FileCheck %s

func.func @divides(%a: i32, %b: i32) -> i32 {
  // expected-error @below {{this target has no divider}}
  %0 = arith.divsi %a, %b : i32
  return %0 : i32
}

// -----

// CHECK-LABEL: func.func @shifts
func.func @shifts(%a: i32, %b: i32) -> i32 {
  %0 = arith.shrsi %a, %b : i32
  return %0 : i32
}
