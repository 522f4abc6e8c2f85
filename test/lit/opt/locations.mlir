// REQUIRES: mlir-22
// RUN: mlir-passes opt --load %passes %s -locate -split-input-file -o %t | FileCheck %s -DFILE=%s
// RUN: mlir-passes opt --load %passes -locate -split-input-file -o %t < %s | FileCheck %s -DFILE="<stdin>"

// CHECK: toy.first loc("[[FILE]]":[[@LINE+1]]:1)
"toy.first"() : () -> ()

// -----

// CHECK: toy.second loc("[[FILE]]":[[@LINE+1]]:3)
  "toy.second"() : () -> ()
// CHECK: toy.explicit loc("-":1:2)
"toy.explicit"() : () -> () loc("-":1:2)
