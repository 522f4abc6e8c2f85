// RUN: mlir-passes opt --load %passes %s -until-fixpoint=pipeline=peel | FileCheck %s
// CHECK-NOT: toy.layer
// CHECK: toy.core

// RUN: mlir-passes opt --load %passes %s -until-fixpoint="pipeline=peel max-iterations=2" 2>&1 | FileCheck %s --check-prefix=CAP
// CAP: mlir-passes: warning: until_fixpoint(peel) was still changing the IR
// CAP-COUNT-1: "toy.layer"
// CAP-NEXT: toy.core
"toy.layer"() : () -> ()
"toy.layer"() : () -> ()
"toy.layer"() : () -> ()
"toy.core"() : () -> ()
