// With a range and no pipeline, the pipeline is the built-in one.

// REQUIRES: lowering
// RUN: mlir-passes opt %s --to=one-shot-bufferize -o %t
// RUN: FileCheck %s --check-prefix=BUFFERS < %t
// RUN: mlir-passes opt %t --after=one-shot-bufferize -o %t.halves
// RUN: mlir-passes opt %s -lower-to-llvm -o %t.whole
// RUN: FileCheck %s < %t.whole
// RUN: diff %t.halves %t.whole

// BUFFERS: func.func @double({{.*}}memref<4xf32
// CHECK: llvm.func @double
// CHECK: llvm.fadd
func.func @double(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
