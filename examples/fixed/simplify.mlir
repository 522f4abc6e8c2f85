// RUN: fixed-opt %s -canonicalize | FileCheck %s

!q = !fixed.q<16>

func.func @clamps_twice(%x: !q) -> !q {
  %two = fixed.const 2.0 : !q
  %four = fixed.mul %two, %two : !q
  %0 = fixed.clamp %x to 3.0 : !q
  %1 = fixed.clamp %0 to 9.0 : !q
  %2 = fixed.mul %1, %four : !q
  return %2 : !q
}
