"""`check_lines` and `filecheck`, judged by LLVM's FileCheck."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from command import on_one_host
from mlir_passes import passes
from mlir_passes.testing import check_lines, filecheck
from support import ADD, FUNC, MUL

pytest.importorskip("llvm_testing_tools", reason="needs llvm-testing-tools from PyPI")

PRINTED = """\
#map = affine_map<(d0) -> (d0 + 1)>
#map1 = affine_map<(d0) -> (d0 * 2)>
module {
  func.func @loops(%arg0: index, %arg1: index) -> index {
    %c1 = arith.constant 1 : index
    %0:2 = scf.for %arg2 = %arg0 to %arg1 step %c1 iter_args(%arg3 = %c1, %arg4 = %arg0) -> (index, index) {
      %2 = arith.subi %arg3, %arg2 : index
      scf.yield %2, %arg4 : index, index
    }
    scf.for %arg2 = %0#0 to %0#1 step %c1 {
      %2 = affine.apply #map(%arg2)
      "test.use"(%2) {text = "%2 ^bb1 #map"} : (index) -> ()
    }
    %1 = affine.apply #map1(%0#1)
    return %1 : index
  }
  func.func @branches(%arg0: i1, %arg1: index) {
    cf.cond_br %arg0, ^bb1, ^bb2
  ^bb1:  // pred: ^bb0
    %0 = affine.apply #map(%arg1)
    cf.br ^bb2
  ^bb2:  // 2 preds: ^bb0, ^bb1
    %false = arith.constant 0 : i1
    return
  }
  hw.module @graph(in %a : i8, out o : i8) {
    %0 = comb.sub %1, %a : i8
    %1 = comb.sub %0, %1 : i8
    hw.output %0 : i8
  }
}
"""  # noqa: E501


def test_the_lines_match_until_a_pass_changes_the_ir(module):
    checks = check_lines(module)
    assert checks.count(f"CHECK-LABEL: {FUNC} @f") == 3
    filecheck(module, checks)
    passes.pipeline(module, "cse")
    with pytest.raises(AssertionError, match=r"<checks>:\d+:\d+: error: CHECK-NEXT: "):
        filecheck(module, checks)


def test_one_function_is_enough(module):
    function = module.body.operations[1]
    filecheck(function, check_lines(function, prefix="ONE"), prefix="ONE")
    filecheck(function, [f"CHECK-COUNT-2: {ADD}", f"CHECK-NEXT: {MUL}"])


@pytest.mark.parametrize("checks", ["", "CHEK: a", "CHECK: {{(}}"])
def test_a_mistake_in_the_checks_is_not_a_mismatch(checks):
    with pytest.raises(ValueError, match="error: "):
        filecheck("a", checks)


def test_empty_text_is_a_mismatch():
    with pytest.raises(AssertionError):
        filecheck("", "CHECK: a")


def test_the_lines_are_readable():
    text = (
        "func.func @f(%arg0: i8) -> i8 {\n  %0 = arith.addi %arg0, %arg0 : i8\n  return %0 : i8\n}"
    )
    assert check_lines(text).splitlines()[1:-1] == [
        "// CHECK-LABEL: func.func @f(",
        "// CHECK-SAME:      {{^}}%[[ARG0:[^ ]+]]: i8) -> i8 {",
        "// CHECK-NEXT:    %[[ADDI:[^ ]+]] = arith.addi %[[ARG0]], %[[ARG0]] : i8",
        "// CHECK-NEXT:    return %[[ADDI]] : i8",
        "// CHECK-NEXT:  }",
    ]


def test_renumbering_breaks_nothing(monkeypatch):
    monkeypatch.setenv("FILECHECK_OPTS", "--enable-var-scope")
    names = r'("[^"]*")|([%^#][a-z]\w*|%\d+)'
    filecheck(re.sub(names, lambda m: m[1] or f"{m[2]}7", PRINTED), check_lines(PRINTED))
    # Two regions that spell their values alike need not go on doing so.
    start = PRINTED.index("scf.for %arg2 = %0#0")
    rest = PRINTED[start:].replace("%arg2", "%arg9").replace("%2 =", "%9 =").replace("(%2", "(%9")
    filecheck(PRINTED[:start] + rest, check_lines(PRINTED))


@on_one_host
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%arg3, %arg2", "%arg2, %arg3"),
        ("%0#0 to %0#1", "%0#1 to %0#0"),
        ("^bb1, ^bb2\n", "^bb2, ^bb1\n"),
        ("cf.br ^bb2", "cf.br ^bb20"),
        ("#map(%arg1)", "#map1(%arg1)"),
        ("d0 + 1", "d0 + 2"),
        ("comb.sub %1, %a", "comb.sub %a, %1"),
        ("comb.sub %0, %1", "comb.sub %0, %0"),
        ('"%2 ^bb1', '"%3 ^bb1'),
        ("0 : i1", "0 : i16"),
        ("@branches(", "@branches(%unused: i8, "),
        ("@branches(", "@branches2("),
    ],
)
def test_a_change_of_meaning_is_caught(old, new):
    with pytest.raises(AssertionError):
        filecheck(PRINTED.replace(old, new), check_lines(PRINTED))


@on_one_host
def test_each_missing_or_extra_operation_is_caught():
    checks, lines = check_lines(PRINTED), PRINTED.splitlines()
    for row in range(len(lines) + 1):
        with pytest.raises(AssertionError):
            filecheck("\n".join([*lines[:row], "  test.extra", *lines[row:]]), checks)
    for row in range(3, len(lines) - 2):
        with pytest.raises(AssertionError):
            filecheck("\n".join(lines[:row] + lines[row + 1 :]), checks)


def test_a_large_constant_stays_out_of_regular_expressions():
    text = f'%0 = arith.constant dense<"0x{"AB" * 5000}CD{"AB" * 5000}"> : tensor<10001xi8>'
    checks = check_lines(text)
    assert all(len(line) < 200 for line in checks.splitlines() if "[[" in line or "{{" in line)
    filecheck(text, checks)
    with pytest.raises(AssertionError):
        filecheck(text.replace("CD", "CE"), checks)


HAZARDS = [
    *'{}[]\\"( \t\x0cé$',
    *("{{", "}}", "[[", "]]", "%a", "%b = ", "^bb0:", "#map = ", "#map", "\n", "\n\n", " {\n"),
    *("CHECK:", "CHECK-NOT:", "RUN:", "END.", "expected-error", "// -----", "\n// -----\n"),
    *("%run", "%check", "\nmodule {\n", "\n}\n", "\nfunc.func @f(", "\nfunc.func @f"),
]


@on_one_host
@settings(max_examples=150)
@given(st.lists(st.sampled_from(HAZARDS), max_size=25).map("".join))
def test_any_text_matches_its_lines_and_they_hold_no_directive(text):
    checks = check_lines(text)
    filecheck(text, checks)
    assert not re.search(r"RUN:|END\.|expected-error|// ---", checks)
