// RUN: mlir-passes opt --load %S/my_passes.py %s -scale-constants="factor=4" -cse | FileCheck %s

// CHECK-LABEL: func.func @twice
// CHECK-NEXT:    %[[C:.*]] = arith.constant 12 : i32
// CHECK-NEXT:    arith.addi %[[C]], %[[C]]
func.func @twice() -> i32 {
  %0 = arith.constant 3 : i32
  %1 = arith.constant 3 : i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}
