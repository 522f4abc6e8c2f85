// Lines for CHECK are written by `mlir-passes update-checks` (b3042686).
// RUN: mlir-passes opt --load %S/my_passes.py %s -scale-constants="factor=4" -cse | FileCheck %s

// CHECK-NOT:   {{\.[a-z]}}
// CHECK-LABEL: func.func @twice() -> i32 {
// CHECK-NEXT:    %[[C12_I32:[^ ]+]] = arith.constant 12 : i32
// CHECK-NEXT:    %[[ADDI:[^ ]+]] = arith.addi %[[C12_I32]], %[[C12_I32]] : i32
// CHECK-NEXT:    return %[[ADDI]] : i32
// CHECK-NEXT:  }
// CHECK-NOT:   {{\.[a-z]}}
func.func @twice() -> i32 {
  %0 = arith.constant 3 : i32
  %1 = arith.constant 3 : i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}
