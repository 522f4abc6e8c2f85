// RUN: mlir-passes opt %s --host mlir -p 'builtin.module(canonicalize{max-iterations=1 test-convergence=true})'
// canonicalize failed.

module {
  func.func @f0(%arg0: i32, %arg1: i32) {
    %0 = arith.addi %arg0, %arg1 : i32
    return
  }
}
