"""Inputs that once broke a parser, found by `stress/fuzz.py` or by growing an awkward input."""

import pickle

import pytest

import mlir_passes as mp
from mlir_passes.model.steps.data import StepData
from mlir_passes.testing.expected import read_expectations
from stress import fuzz_targets

SEEDS = [(target, seed) for target, seeds in fuzz_targets.TARGETS.items() for seed in seeds]


@pytest.mark.parametrize(("target", "seed"), SEEDS, ids=[target.__name__ for target, _ in SEEDS])
def test_the_seeds_pass_their_targets(target, seed):
    fuzz_targets.register()
    target(seed.encode())


@pytest.mark.parametrize("text", ["builti\a.module(cse)", "a.b(c\u00a0(cse),cse)", "cse\u200b"])
def test_a_name_with_an_unprintable_character(text):
    with pytest.raises(
        mp.PipelineError, match=r"\\[xu].* holds an unprintable character\n.*\n *\^"
    ):
        mp.Pipeline.parse(text)


@pytest.mark.parametrize("sign", ["", "-"])
def test_a_count_that_python_cannot_print(sign):
    with pytest.raises(mp.PipelineError, match="expected an int"):
        mp.Pipeline.parse(f"until-fixpoint{{pipeline=cse max-iterations={sign}0x{'f' * 5000}}}")


def test_stray_parentheses_do_not_hide_depth():
    text = "cse"
    for _ in range(24):
        body = "any(x," * 24 + "y{k=" + ")" * 24 + "}," + text + ")" * 24
        text = f"until-fixpoint{{pipeline={{{body}}}}}"
    with pytest.raises(mp.PipelineError, match="deeper than the limit of 100"):
        mp.Pipeline.parse(text)


def test_fixpoints_nest_only_as_deeply_as_their_text_can():
    step = "cse"
    for _ in range(50):
        step = mp.until_fixpoint(step)
    assert mp.Pipeline.parse(str(step))[0] == pickle.loads(pickle.dumps(step)) == step
    with pytest.raises(mp.PipelineError, match="fixpoints are nested deeper than the limit of 50"):
        mp.until_fixpoint(step)
    with pytest.raises(mp.PipelineError, match="fixpoints are nested deeper"):
        mp.Pipeline.parse("until-fixpoint{pipeline=" * 99 + "cse" + "}" * 99)


def test_a_deep_nest_does_not_copy_its_steps_at_each_level(monkeypatch):
    copies, copy = [], StepData.replace
    monkeypatch.setattr(
        StepData, "replace", lambda step, **new: copies.append(1) or copy(step, **new)
    )
    pipeline = mp.Pipeline("a.b(" * 99 + "cse," * 100 + ")" * 99)
    assert [step.nesting for step in pipeline] == [("a.b",) * 99] * 100
    assert len(copies) <= 200


def test_a_long_value_is_not_repeated_in_its_error(context):
    with pytest.raises(mp.PipelineError, match="max-iterations") as caught:
        mp.PassManager().add(f"canonicalize{{max-iterations={'z' * 20_000}}}")
    assert len(str(caught.value)) < 2000


def test_a_regular_expression_that_python_compiles_in_quadratic_time():
    start = b"a" * 100_000
    (expectation,) = read_expectations([b"expected-error-re {{{{%sb|%sc}}}}" % (start, start)])
    assert "longer than" in expectation.problem


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_quoted_line_break_that_was_converted_several_times(count):
    ending = "\r" * count + "\n"
    assert str(mp.Pipeline.parse(f"x{{a='b{ending}c'}}")) == str(mp.Pipeline.parse("x{a='b\nc'}"))


def test_trailing_commas_of_a_value_whose_brace_closes_inside_quotes():
    assert str(mp.Pipeline.parse("x{a={'}'b, ,}")) == str(mp.Pipeline.parse("x{a={'}'b}"))


@pytest.mark.parametrize(
    "text",
    [lambda n: "a.b(" * n + "x" + ")" * n + ",y", lambda n: "x{k=" + "(" * n + "}"],
    ids=["nests", "options"],
)
def test_the_anchor_that_printing_adds_counts_towards_the_depth(text):
    deepest = mp.Pipeline.parse(text(99))
    assert mp.Pipeline.parse(str(deepest)) == deepest
    with pytest.raises(mp.PipelineError, match="deeper than the limit of 100"):
        mp.Pipeline.parse(text(100))
