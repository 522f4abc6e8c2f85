// RUN: mlir-passes opt %s --host mlir -o %t && sh -c '! grep -q arith.muli' < %t
// The test rejects the result.

module {
  func.func @f0(%arg0: i32, %arg1: i32) {
    %0 = arith.muli %arg1, %arg0 : i32
    return
  }
}
