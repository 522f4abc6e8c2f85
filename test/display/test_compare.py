"""The diff that ignores the names of values."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlir_passes.display.diff.compare import Listing, compare
from mlir_passes.display.diff.ir_text import sections, split_lines, without_aliases
from mlir_passes.display.diff.unified import INVISIBLE, unified


def function(*body, name="f"):
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func @{name}(%arg0: i32, %arg1: i32) {{\n{lines}}}\n"


def changed_lines(old, new):
    diff = unified(Listing(old), Listing(new))
    return [line[0] + line[1:].strip() for line in diff.split("\n") if line[0] in "+-"]


def chain(names, first="%arg0"):
    operands = [first, *(f"%{index}" for index in range(len(names) - 1))]
    return [f"%{i} = {name} {operands[i]}, %arg1 : i32" for i, name in enumerate(names)]


def test_renumbering_is_no_change():
    old = function(
        "%0 = a.dead %arg0 : i32", "%1 = a.add %arg0 : i32", "%2 = a.mul %1 : i32", "return %2"
    )
    new = function("%0 = a.add %arg0 : i32", "%1 = a.mul %0 : i32", "return %1")
    assert changed_lines(old, new) == ["-%0 = a.dead %arg0 : i32"]


def test_swapped_operands_are_a_change():
    old, new = function("%0 = a.sub %arg0, %arg1"), function("%0 = a.sub %arg1, %arg0")
    assert changed_lines(old, new) == ["-%0 = a.sub %arg0, %arg1", "+%0 = a.sub %arg1, %arg0"]


def test_a_use_that_moved_to_another_value_is_a_change():
    old = function("%0 = a.add %arg0", "%1 = a.add %arg0", "%2 = a.mul %0, %1", "return %2")
    new = function("%0 = a.add %arg0", "%1 = a.mul %0, %0", "return %1")
    assert changed_lines(old, new) == [
        "-%1 = a.add %arg0",
        "-%2 = a.mul %0, %1",
        "+%1 = a.mul %0, %0",
    ]


def test_the_users_of_a_rewritten_operation_are_no_change():
    old = function(*chain(["a.x", "a.y", "a.z"]))
    new = function(*chain(["b.x", "a.y", "a.z"]))
    assert [line.split()[2] for line in changed_lines(old, new)] == ["a.x", "b.x"]


@pytest.mark.parametrize("helper", [[], ["%9 = b.helper", "b.use %9"]])
def test_a_rewrite_that_mixes_up_its_results_is_a_change(helper):
    old = function("%0 = a.one", "%1 = a.two", "a.sub %0, %1")
    right, wrong = (
        function(*helper, "%2 = b.one", "%3 = b.two", f"a.sub {operands}")
        for operands in ("%2, %3", "%3, %2")
    )
    assert not any("a.sub" in line for line in changed_lines(old, right))
    assert "+a.sub %3, %2" in changed_lines(old, wrong)


def test_swapped_arguments_show_when_the_signature_changes_too():
    old = "f @f(%a: i8, %b: i8, %c: i1) {\n  a.sub %a, %b\n}"
    assert "+a.sub %b, %a" in changed_lines(old, "f @f(%a: i8, %b: i8) {\n  a.sub %b, %a\n}")
    assert len(changed_lines(old, "f @f(%a: i8, %b: i8) {\n  a.sub %a, %b\n}")) == 2


def test_a_use_is_a_change_if_the_rewrite_leaves_a_value_unused():
    old = function("%0 = a.ceil %arg0", "a.use %0")
    right, wrong = (function("%0 = b.add %arg0", "%1 = b.div %0", f"a.use %{n}") for n in (1, 0))
    assert "+a.use %1" not in changed_lines(old, right)
    assert "+a.use %0" in changed_lines(old, wrong)


def test_an_appended_argument_is_a_change_only_where_it_is_used():
    old = "f @f(%a: i8, %b: i8) {\n  a.sub %a, %b\n}"
    right, wrong = (f"f @f(%a: i8, %b: i8, %c: i8) {{\n  a.sub %a, %{n}\n}}" for n in "bc")
    assert len(changed_lines(old, right)) == 2
    assert "+a.sub %a, %c" in changed_lines(old, wrong)


def test_a_value_from_elsewhere_is_a_change_and_a_hoisted_one_is_not():
    old = function("a.first", "a.second", "%0 = a.dim", "a.use %0")
    folded = function("%0 = a.constant", "a.first", "a.second", "a.use %0")
    hoisted = function("%0 = a.dim", "a.first", "a.second", "a.use %0")
    assert "+a.use %0" in changed_lines(old, folded)
    assert "+a.use %0" not in changed_lines(old, hoisted)


def test_one_change_among_thousands_of_lookalike_lines():
    names = ["a.add", "a.mul"] * 2000
    edited = [*names[:1777], "a.new", *names[1777:]]
    lines = changed_lines(function(*chain(names)), function(*chain(edited)))
    assert len(lines) <= 3
    assert sum("a.new" in line for line in lines) == 1


def test_swapped_successors_are_a_change_and_renumbered_blocks_are_not():
    def blocks(first, second, a, b):
        return (
            f"func.func @f(%c: i1) {{\n  cf.cond_br %c, ^bb{first}, ^bb{second}\n"
            f"^bb{a}:\n  a.one\n^bb{b}:\n  a.two\n}}"
        )

    assert unified(Listing(blocks(1, 2, 1, 2)), Listing(blocks(5, 6, 5, 6))) == INVISIBLE
    assert changed_lines(blocks(1, 2, 1, 2), blocks(2, 1, 1, 2)) == [
        "-cf.cond_br %c, ^bb1, ^bb2",
        "+cf.cond_br %c, ^bb2, ^bb1",
    ]


def test_sibling_regions_may_use_a_name_for_different_values():
    def loops(a, b):
        loop = "scf.for %{0} = %arg0 {{", "  a.use %{0}", "}}"
        return function(*(line.format(name) for name in (a, b) for line in loop))

    assert unified(Listing(loops("i", "i")), Listing(loops("i", "j"))) == INVISIBLE


def test_a_name_inside_a_string_is_text():
    assert len(changed_lines(function('a.print "%d"'), function('a.print "%s"'))) == 2


def test_a_hunk_names_its_function():
    same = function("a.x", name="first")
    diff = unified(Listing(same + function("a.x", name="g")), Listing(same + function(name="g")))
    assert diff.split("\n")[0] == "@@ -2,5 +2,4 @@ @g"


def test_a_change_deep_in_an_enormous_line_shows_without_the_line():
    old, new = (function(f'a.blob "{"0" * 50_000}{digit}{"0" * 50_000}"') for digit in "12")
    lines = changed_lines(old, new)
    assert len(lines) == 2
    assert max(map(len, lines)) < 1000


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("func.func private @f(%a: i32) {", "f"),
        ('func.func @"a \\22b\\22 \\C3\\A9"() {', 'a "b" é'),
        ("hw.module @top(in %a : i4) {", "top"),
        ('"func.func"() <{function_type = () -> (), sym_name = "g"}> ({', "g"),
    ],
)
def test_symbols_are_read_in_each_spelling(line, name):
    assert [s.name for s in sections(["module {", f"  {line}", "  }", "}"])] == [name]


def test_inner_symbols_are_qualified():
    text = "module @root {\n  gpu.module @m {\n    gpu.func @k() {\n    ^bb0:\n    }\n  }\n}"
    assert sections(split_lines(text)) == [("root", 0, 7), ("m", 1, 6), ("m::k", 2, 5)]


def test_aliases_are_written_out():
    text = '#a = x<1>\n#ab = y<#a>\nop #ab, #a, "#a", #a.b, %0#1\n\n{-#\n blob\n#-}\n'
    assert without_aliases(text) == 'op y<x<1>>, x<1>, "#a", #a.b, %0#1'


LINES = st.sampled_from(
    ["%0 = a %1", "%1 = a %0", "%2 = b %2", "f @x {", "f @y {", "  c %0", "}", "} {", "^bb0:", ""]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(LINES, max_size=30), st.lists(LINES, max_size=30))
def test_runs_cover_both_texts_and_only_lookalikes_are_paired(old_lines, new_lines):
    old, new = Listing("\n".join(old_lines)), Listing("\n".join(new_lines))
    i = j = 0
    for run in compare(old, new):
        assert (run.old, run.new) == (i, j)
        i, j = run.old_stop, run.new_stop
        if run.kind != "changed":
            left, right = old.lines[run.old : i], new.lines[run.new : j]
            assert re.sub(r"%\d| ", "", str(left)) == re.sub(r"%\d| ", "", str(right))
    assert (i, j) == (len(old.lines), len(new.lines))
