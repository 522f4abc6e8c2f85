// DEFINE: %{run} = mlir-passes opt --load %passes %s -mark -cse -peel -o %t

// RUN: %{run} -mlir-print-ir-before=mark -mlir-print-ir-after=cse,peel 2>&1 | FileCheck %s --implicit-check-not="IR Dump"
// CHECK: IR Dump Before {{.*}}mark
// CHECK-NEXT: module {
// CHECK: IR Dump After {{.*}}cse
// CHECK-NEXT: toy.marks
// CHECK: IR Dump After {{.*}}peel

// RUN: %{run} -mlir-print-ir-after-all -mlir-print-ir-after-change 2>&1 | FileCheck %s --check-prefix=CHANGE --implicit-check-not="IR Dump"
// CHANGE: IR Dump After {{.*}}mark

// RUN: %{run} -mlir-timing 2>&1 | FileCheck %s --check-prefix=TIME
// RUN: %{run} -mlir-timing -mlir-timing-display=list 2>&1 | FileCheck %s --check-prefix=TIME
// TIME-DAG: {{%.*mark|mark.*%}}
// TIME-DAG: Total

// RUN: %{run} -dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: Pass Manager with 3 passes:
// PIPELINE-NEXT: builtin.module(
// PIPELINE-NEXT: mark,
// PIPELINE-NEXT: cse,
// PIPELINE-NEXT: peel
module {}
