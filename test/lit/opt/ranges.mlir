// DEFINE: %{run} = mlir-passes opt --load %passes %s -alphabet
// DEFINE: %{check} = FileCheck %s

// RUN: %{run} --from=mark#2 --before late | %{check} -DMARKS=b
// RUN: %{run} --after=early --to=-2 | %{check} -DMARKS=c
// RUN: %{run} --from=cse --disable=mark#3 | %{check} -DMARKS=d
// RUN: %{run} --disable=late,0 | %{check} -DMARKS=b
// RUN: %{run} -canonicalize --disable='late, canonicalize{disable-patterns=a,b},0' | %{check} -DMARKS=b

// A pass above the default level runs only where it is named by itself.
// RUN: %{run} -costly | %{check} -DMARKS=abcdcostly
// CHECK: toy.marks = "[[MARKS]]"

// RUN: not %{run} --to=mark 2>&1 | %{check} --check-prefix=SEVERAL
// SEVERAL: choose one of: mark#1, mark#2, mark#3, mark#4
// RUN: not %{run} --disable=erly 2>&1 | %{check} --check-prefix=TYPO
// TYPO: did you mean 'early'?
module {}
