"""The reader of `expected-...` comments, and its regular expressions."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from command import on_one_host, opt
from mlir_passes.testing.expected import read_expectations

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

# The grammar in its plainest form, which backtracks.
GRAMMAR = re.compile(
    r"expected-(error|note|remark|warning)(-re)? *"
    r"(@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}$"
)
WORDS = [*" @{}x\r", "expected-", "expected-error", "note", "-re", "+1", "above", "{{", "}}"]
REGEX_WORDS = [*"a()[]^$.*+?|\\-{},1:&~", "[:digit:]", "[[:<:]]", "{2}", "{1,3}", "\\1", "é"]


def read(text):
    return read_expectations(text.encode().split(b"\n"))


def regex(pattern):
    (expectation,) = read("// expected-error-re {{{{" + pattern + "}}}}")
    return expectation


def test_each_form_finds_its_line():
    found = read(
        "op // expected-error {{a}}\n"
        "plain\n"
        "// expected-note @above {{b}}\n"
        "// expected-remark@below{{c}}\n"
        "// expected-warning @+2 {{d}}  \r\n"
        "plain\n"
        "// expected-error @-5 {{e {{f}} }}\n"
        "// expected-error @unknown {{}}\n"
        "// expected-error @below {{dangling}}"
    )
    assert [(each.severity, each.target, each.text) for each in found] == [
        ("error", 1, "a"),
        ("note", 2, "b"),
        ("remark", 6, "c"),
        ("warning", 7, "d"),
        ("error", 2, "e {{f}} "),
        ("error", None, ""),
        ("error", 9, "dangling"),
    ]


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("[[:digit:]]+x", "12x", ":x"),
        (r"\d", "d", "1"),
        (r"[\n]", "\\", "\n"),
        ("[]a]", "]", "b"),
        ("[^]a-c]", "d", "]b"),
        ("[a-]", "-", "b"),
        ("a.b", "a\nb", "ab"),
        ("a$", "ba", "a\n"),
        ("^(ab|c){2}$", "abc", "ab"),
        ("a{x", "a{x", "ax"),
        ("[[:<:]]in[[:>:]]", "is in it", "pin"),
    ],
)
def test_regular_expressions_are_posix(pattern, hit, miss):
    assert regex(pattern).matches(hit)
    assert not regex(pattern).matches(miss)


def test_text_outside_the_inner_braces_is_literal():
    (expectation,) = read("// expected-error-re {{a.b ({{x|y}})}}")
    assert [expectation.matches(text) for text in ("a.b (y)", "a-b (y)")] == [True, False]


@pytest.mark.parametrize(
    "pattern",
    ["", "(a", "a)", "[a", "*a", "a*?", "a|", "(?:a)", "[z-a]", "[[:no:]]", "a{3,1} ", r"\7"],
)
def test_a_bad_regular_expression_is_a_problem(pattern):
    assert regex(pattern).problem.startswith("invalid regex: ")


def test_other_problems():
    assert "no end" in read("expected-error-re {{a {{b}}")[0].problem
    assert "too large" in read("expected-error @+" + "9" * 5000 + " {{a}}")[0].problem
    assert "longer than" in regex("a" * 30_000).problem
    assert "too deeply" in regex("(" * 5000 + ")" * 5000).problem


@on_one_host
def test_a_search_that_would_take_for_ever_is_refused():
    text = "a" * 60 + ".op // expected-error-re {{{{(a*)*z}}}}\n"
    done = opt("--verify-diagnostics", text=text)
    assert done.status == 1
    assert done.err.count("<stdin>:1:68: error: the regex took over 1 s on a message of") == 1
    assert "not produced" not in done.err


@seeded
@given(st.lists(st.sampled_from(WORDS), max_size=12), st.sampled_from(["", "{{x}}", "}} "]))
def test_agrees_with_the_plain_grammar(words, end):
    line = "".join(words) + end
    match = GRAMMAR.search(line.rstrip())
    expected = [(match[1], match[5], match.start() + 1)] if match else []
    assert [(each.severity, each.text, each.column) for each in read(line)] == expected


@seeded
@given(st.lists(st.sampled_from(REGEX_WORDS), max_size=10).map("".join))
def test_any_regular_expression_compiles_or_is_a_problem(pattern):
    expectation = regex(pattern)
    assert (expectation.pattern is None) == (expectation.problem is not None)


@seeded
@given(st.binary(max_size=30).filter(lambda data: b"\n" not in data))
def test_any_bytes_are_read(data):
    assert len(read_expectations([b"expected-note-re {{" + data + b"}}"])) == 1


@pytest.mark.parametrize("unit", ["expected-error ", " ", "expected-error @+1", "{ "])
def test_long_lines_that_nearly_match(unit):
    assert read("expected-error" + unit * 200_000 + "}}") == []
