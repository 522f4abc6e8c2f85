// RUN: mlir-passes opt --load %passes %s -forbid -mark -split-input-file -verify-diagnostics | FileCheck %s
// RUN: not mlir-passes opt --load %passes %s -forbid -split-input-file -o %t 2>&1 | FileCheck %s --check-prefix=PLAIN --strict-whitespace

// CHECK-NOT: module
// CHECK: {{^// -{5}$}}
// CHECK-NEXT: toy.marks
// CHECK-NEXT: toy.good
// CHECK-NOT: module

// PLAIN: failure.mlir:[[@LINE+1]]:1: error: toy.bad is forbidden
"toy.bad"() : () -> () // expected-error {{is forbidden}}

// -----

"toy.good"() : () -> ()

// -----

"toy.region"() ({
  // expected-error-re @below {{toy.{{[[:alpha:]]+}} is}}
  "toy.bad"() : () -> ()
  // PLAIN: failure.mlir:[[@LINE-1]]:3: error: toy.bad is forbidden
  // PLAIN-NEXT: {{^}}  "toy.bad"() : () -> ()
  // PLAIN-NEXT: {{^}}  ^
  // PLAIN-NEXT: note: pass 'forbid' failed on builtin.module
}) : () -> ()
