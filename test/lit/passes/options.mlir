// Options of a Python pass, as flags and in pipeline text.

// RUN: mlir-passes opt --load %passes %s -mark --mark="text='a b' times=2 case=upper" | FileCheck %s
// RUN: mlir-passes opt --load %passes %s -p "builtin.module(mark,mark{text='a b' times=2 case=upper})" | FileCheck %s
// CHECK: module attributes {toy.marks = "xA BA B"}

// RUN: not mlir-passes opt --load %passes %s -mark=time=2 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: error: pass 'mark' has no option 'time'
// TYPO: did you mean 'times'?
module {}
