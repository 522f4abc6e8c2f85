// RUN: fixed-opt %s -fixed-simplify | FileCheck %s

!q = !fixed.q<16>

// CHECK-LABEL: func.func @three_factors(
// CHECK-SAME:    %[[X:.*]]: !fixed.q
// CHECK-NEXT:    %[[C:.*]] = "fixed.const"() {value = 8.0
// CHECK-NEXT:    %[[R:.*]] = "fixed.mul"(%[[X]], %[[C]])
// CHECK-NEXT:    return %[[R]]
func.func @three_factors(%x: !q) -> !q {
  %two = "fixed.const"() {value = 2.0} : () -> !q
  %0 = "fixed.mul"(%x, %two) : (!q, !q) -> !q
  %1 = "fixed.mul"(%0, %two) : (!q, !q) -> !q
  %2 = "fixed.mul"(%1, %two) : (!q, !q) -> !q
  return %2 : !q
}
