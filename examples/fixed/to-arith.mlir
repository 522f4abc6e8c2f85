// RUN: fixed-opt %s -fixed-to-arith | FileCheck %s

!q = !fixed.q<8>

func.func @halve(%x: !q) -> !q {
  %half = fixed.const 0.5 : !q
  %0 = fixed.mul %x, %half : !q
  return %0 : !q
}
