// REQUIRES: irdl
// RUN: mlir-passes opt --irdl-file %S/../Inputs/cmath.irdl.mlir %s -split-input-file -verify-diagnostics -verify-roundtrip | FileCheck %s

// CHECK: cmath.negate
func.func @fits(%x: f32) -> f32 {
  %0 = "cmath.negate"(%x) : (f32) -> f32
  return %0 : f32
}

// -----

func.func @does_not_fit(%x: i32) -> f32 {
  // expected-error @+1 {{expected 'f32' but got 'i32'}}
  %0 = "cmath.negate"(%x) : (i32) -> f32
  return %0 : f32
}
