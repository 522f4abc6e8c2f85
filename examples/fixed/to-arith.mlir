// RUN: fixed-opt %s -fixed-to-arith | FileCheck %s

!q = !fixed.q<8>

// CHECK-LABEL: func.func @halve(%{{.*}}: i64) -> i64
// CHECK-NEXT:    arith.constant 128 : i64
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    arith.constant 8 : i64
// CHECK-NEXT:    arith.shrsi
func.func @halve(%x: !q) -> !q {
  %half = "fixed.const"() {value = 0.5} : () -> !q
  %0 = "fixed.mul"(%x, %half) : (!q, !q) -> !q
  return %0 : !q
}
