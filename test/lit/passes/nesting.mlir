// REQUIRES: func
// RUN: mlir-passes opt --load %passes %s -tile-sizes=sizes=4,8 | FileCheck %s --check-prefix=FLAG
// RUN: mlir-passes opt --load %passes %s -p "builtin.module(builtin.module(func.func(mark)),any(mark{text=y}))" | FileCheck %s --check-prefix=TEXT

// A nest reaches direct children only.
// FLAG: func.func @outer() attributes {toy.marks = "4x8"}
// FLAG: func.func @inner() {
// TEXT: func.func @outer() attributes {toy.marks = "y"}
// TEXT: module attributes {toy.marks = "y"}
// TEXT: func.func @inner() attributes {toy.marks = "x"}
func.func @outer() {
  return
}
module {
  func.func @inner() {
    return
  }
}
