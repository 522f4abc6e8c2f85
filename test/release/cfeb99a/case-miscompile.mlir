// RUN: mlir-passes find-miscompile %s --host mlir --load %S/../stored_wrong_pass.py -p 'builtin.module(add-to-subtract)' --check
// add-to-subtract miscompiles @f0
// result 1 differs: expected 6, got -2

module {
  func.func @f0(%arg0: i32, %arg1: i32) -> i32 {
    %0 = arith.addi %arg0, %arg1 : i32
    return %0 : i32
  }
}
