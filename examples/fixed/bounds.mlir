// RUN: fixed-opt %s -fixed-check -fixed-unclamp -split-input-file -verify-diagnostics | FileCheck %s

!q = !fixed.q<16>

func.func @overflows(%x: !q) -> !q {
  // expected-error @below {{this may overflow}}
  %0 = "fixed.mul"(%x, %x) : (!q, !q) -> !q
  return %0 : !q
}

// -----

!q = !fixed.q<16>

// CHECK-LABEL: func.func @clamps_twice
// CHECK-NEXT:    "fixed.clamp"
// CHECK-NEXT:    %[[R:.*]] = "fixed.mul"
// CHECK-NEXT:    return %[[R]]
func.func @clamps_twice(%x: !q) -> !q {
  %0 = "fixed.clamp"(%x) {limit = 3.0} : (!q) -> !q
  %1 = "fixed.mul"(%0, %0) : (!q, !q) -> !q
  %2 = "fixed.clamp"(%1) {limit = 9.0} : (!q) -> !q
  return %2 : !q
}
