// RUN: mlir-passes find-miscompile %s --host mlir --load %S/../stored_wrong_pass.py -p 'builtin.module(add-to-subtract)' --check --rtol=0.1 --function=f0 --input=12345 --input=20000
// add-to-subtract miscompiles @f0
// result 1 differs: expected 32345, got -7655

module {
  func.func @f0(%arg0: i32, %arg1: i32) -> i32 {
    %c12345_i32 = arith.constant 12345 : i32
    %0 = arith.cmpi eq, %arg0, %c12345_i32 : i32
    %1 = arith.addi %arg0, %arg1 : i32
    %2 = arith.select %0, %1, %arg1 : i32
    return %2 : i32
  }
}
