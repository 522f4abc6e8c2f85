"""Pipelines as values: steps, labels, stages, ranges, edits and ordering rules."""

import copy
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes import Pipeline, Step, passes
from support import ADD, FUNC, ROOT, program

FRONT = Pipeline(["a", "f.f(b,c{x=1})"], name="front")
BACK = Pipeline(["c", Pipeline(["d", "e"], name="last")], name="back")
WHOLE = Pipeline([FRONT, "mid", BACK], name="whole")


def mine(op):
    pass


def names(pipeline):
    return " ".join(step.name for step in pipeline)


def test_steps_and_labels():
    assert WHOLE.labels == ("a", "b", "c#1", "mid", "c#2", "d", "e")
    step = WHOLE[2]
    assert (step.name, step.options, step.nesting, step.stages) == (
        "c",
        {"x": "1"},
        ("f.f",),
        ("front",),
    )
    assert WHOLE[-1].stages == ("back", "last")
    assert WHOLE["c#1"] is step
    assert names(WHOLE[1:3]) == "b c"
    assert all(target in WHOLE for target in ("c", "c#2", "a#1", "c{y=2}", "last", step, -7))
    assert not any(target in WHOLE for target in ("z", "c#3", "c#0", "whole", mine, 7))
    with pytest.raises(IndexError):
        WHOLE[7]


def test_values_are_immutable():
    for value, name in ((WHOLE, "name"), (WHOLE[0], "nesting")):
        with pytest.raises(AttributeError, match="immutable"):
            setattr(value, name, None)
    with pytest.raises(TypeError):
        WHOLE[2].options["x"] = "2"


def test_equality():
    assert Pipeline.parse(str(WHOLE)) == WHOLE == copy.deepcopy(WHOLE)
    assert Pipeline([mine]) == Pipeline([mine]) != Pipeline(["mine"])
    assert Step("a") != Step("a", opt_level=1)
    assert Pipeline("a") != Pipeline("a", anchor="f.f")


def test_addition():
    assert (FRONT + BACK)[0].stages == ("front",)
    assert names("z" + FRONT + [mine, "y"] + mine) == "z a b c mine y mine"
    assert str(Pipeline.parse("f.f(a)") + Pipeline.parse("f.f(b)")) == "f.f(a,b)"
    assert str(Pipeline.parse("f.f(a)") + Pipeline.parse("g.g(b)")) == "any(f.f(a),g.g(b))"
    assert (
        str(Pipeline.parse("f.f(a)") + Pipeline.parse("builtin.module(b)"))
        == "builtin.module(f.f(a),b)"
    )


def test_a_step_is_one_pass():
    assert Step("f.f(a)", op_name="g.g").nesting == ("g.g", "f.f")
    with pytest.raises(mp.PipelineError, match="a Step is one pass, but 'a,b' has 2"):
        Step("a,b")


def test_repr_builds_the_pipeline():
    pipeline = WHOLE + Step(mine, op_name="f.f", opt_level=1) + mp.until_fixpoint(["a", mine], 3)
    rebuilt = eval(repr(pipeline), {name: getattr(mp, name) for name in dir(mp)} | {"mine": mine})
    assert rebuilt == pipeline
    assert [step.stages for step in rebuilt] == [step.stages for step in pipeline]


def test_html_escapes_names():
    page = Pipeline([Pipeline("a{x='<i>'}", name="<b>")])._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ({}, "a b c mid c d e"),
        ({"from_": "b", "to": "c#2"}, "b c mid c"),
        ({"from": "mid"}, "mid c d e"),
        ({"after": "front", "before": "last"}, "mid c"),
        ({"from_": "back", "to": "back"}, "c d e"),
        ({"to": 0}, "a"),
        ({"after": -1}, ""),
        ({"after": "a", "before": "b"}, ""),
    ],
)
def test_ranges(ends, expected):
    assert names(WHOLE.slice(**ends)) == expected


@pytest.mark.parametrize("target", [*WHOLE.labels, "front", "back", "last", 3])
def test_to_then_after_is_the_whole(target):
    assert WHOLE.slice(to=target) + WHOLE.slice(after=target) == WHOLE
    assert WHOLE.slice(before=target) + WHOLE.slice(from_=target) == WHOLE


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ({"to": "c"}, "'c' occurs 2 times in the pipeline\nchoose one of: c#1, c#2"),
        (
            {"to": "mdi"},
            "did you mean 'mid'.\nthe steps are: a, b, c#1, mid.*\nthe stages are: front",
        ),
        ({"to": 9}, r"no step 9 \(it has 7\)"),
        ({"from_": "b", "to": "a"}, "ends at 'a', before it starts at 'b'"),
        ({"after": "b", "before": "b"}, "ends at 'b', before it starts"),
        ({"from_": "a", "after": "a"}, "from_ or after, not both"),
        ({"to": "a", "before": "a"}, "to or before, not both"),
    ],
)
def test_bad_ranges(ends, message):
    with pytest.raises(mp.PipelineError, match=message):
        WHOLE.slice(**ends)


def test_bad_range_keywords():
    with pytest.raises(TypeError, match="unexpected keyword argument 'until'"):
        WHOLE.slice(until="a")
    with pytest.raises(TypeError, match="both 'from' and 'from_'"):
        WHOLE.slice(from_="a", **{"from": "a"})
    with pytest.raises(TypeError, match="a target is"):
        WHOLE.slice(to=True)


def test_a_stage_used_twice_has_two_occurrences():
    twice = Pipeline([FRONT, FRONT])
    with pytest.raises(mp.PipelineError, match="front#1, front#2"):
        twice.slice(to="front")
    assert len(twice.slice(to="front#1")) == 3
    assert names(pickle.loads(pickle.dumps(twice)).insert_after("front", "z")) == "a b c z a b c z"


def test_a_name_that_is_a_stage_and_a_pass():
    both = Pipeline([Pipeline("x,y", name="x")])
    with pytest.raises(mp.PipelineError, match="both a stage and a pass"):
        both.slice(to="x")
    assert names(both.slice(to="x#1")) == "x"


def test_a_range_of_a_run(module):
    seen = []
    pipeline = [mine, "cse", lambda op: seen.append(mp.op_counts(op)[ADD])]
    assert passes.pipeline(module, pipeline, before=passes.CSE) is module
    assert mp.op_counts(module)[ADD] == 6
    passes.pipeline(module, pipeline, **{"from": passes.CSE})
    assert seen == [3]


def test_edits_apply_to_every_occurrence_in_order():
    assert names(WHOLE.insert_before("c", "x", "y")) == "a b x y c mid x y c d e"
    assert names(WHOLE.insert_after("c#2", "x,y", mine)) == "a b c mid c x y mine d e"
    assert names(WHOLE.replace("c{x=9}", "x")) == "a b x mid x d e"
    assert names(WHOLE.remove("c", "last", 0)) == "b mid"
    assert names((WHOLE + mine).replace(mine, "x")) == "a b c mid c d e x"
    assert names(WHOLE) == "a b c mid c d e"


def test_a_bound_method_is_a_target():
    seen = []
    assert names(Pipeline([seen.append, "a"]).remove(seen.append)) == "a"


def test_inserted_items_run_on_the_whole_operation():
    edited = FRONT.insert_after("b", "x", Step("y", op_name="g.g"))
    assert str(edited) == "any(a,f.f(b),x,g.g(y),f.f(c{x=1}))"


def test_a_replacement_takes_over_the_nesting():
    assert str(FRONT.replace("b", "x", "y")) == "any(a,f.f(x,y,c{x=1}))"
    assert str(FRONT.replace("b", "f.f(x)")) == "any(a,f.f(x,c{x=1}))"
    assert str(FRONT.replace("b", "g.g(x)")) == "any(a,g.g(x),f.f(c{x=1}))"
    assert (
        str(Pipeline(["m.m(f.f(a))"]).replace("a", Step("x", op_name="f.f"))) == "any(m.m(f.f(x)))"
    )


def test_edits_and_stages():
    assert WHOLE.insert_after("e", "x")["x"].stages == ("back", "last")
    assert WHOLE.insert_after("last", "x")["x"].stages == ("back",)
    assert WHOLE.insert_before("front", "x")["x"].stages == ()
    assert names(WHOLE.replace("last", "x", "y").slice("last", "last")) == "x y"
    assert WHOLE.insert_after("a", Pipeline("x", name="new"))["x"].stages == ("front", "new")
    assert WHOLE.remove("a").name == "whole"


@pytest.mark.parametrize("edit", ["insert_before", "insert_after", "replace", "remove"])
def test_a_missing_target_is_an_error(edit):
    with pytest.raises(mp.PipelineError, match="no step 'mine'\nthe steps are: a, b, c#1"):
        getattr(WHOLE, edit)(mine, "a")


def test_an_edit_needs_items():
    with pytest.raises(TypeError, match="at least one item"):
        WHOLE.insert_after("a")


def test_configure_and_then_edit_run_afresh_each_time(context):
    log = []

    class Vendor(mp.PassManager):
        def configure(self, pipeline, op):
            log.append(("configure", op.name))
            return pipeline.insert_after("cse", mine)

    def edit(pipeline, op):
        log.append(pipeline.labels)
        return pipeline.replace(mine, lambda op: log.append("ran"))

    pm = Vendor.parse("builtin.module(cse)")
    with mp.PassContext(edit=edit):
        pm.run(program())
        pm.run(program())
    pm.run(program())
    once = [("configure", "builtin.module"), ("cse", "mine"), "ran"]
    assert log == [*once, *once, once[0]]
    assert str(pm) == "builtin.module(cse)"


def test_a_range_may_end_at_what_an_edit_inserted(module):
    with mp.PassContext(edit=lambda pipeline, op: pipeline.insert_before("cse", mine)):
        passes.pipeline(module, "cse", to=mine)
    assert mp.op_counts(module)[ADD] == 6


def test_an_edit_must_return_the_pipeline(module):
    with (
        mp.PassContext(edit=lambda p, op: None),
        pytest.raises(TypeError, match="return a Pipeline"),
    ):
        passes.pipeline(module, "cse")


def test_a_managers_pipeline_is_settable(module):
    pm = mp.PassManager("builtin.module").add("canonicalize")
    pm.pipeline = pm.pipeline.replace("canonicalize", f"{FUNC}(cse)")
    assert str(pm.add(mine)) == f"builtin.module({FUNC}(cse),mine)"
    pm.pipeline = f"{FUNC}(cse)"
    pm.run(module)
    assert mp.op_counts(module)[ADD] == 3
    with pytest.raises(mp.PipelineError, match="unknown pass"):
        pm.pipeline = "nope"


def test_one_error_lists_every_broken_rule(module):
    pipeline = [
        "cse",
        Step(mine, requires=["canonicalize", "cs"], followed_by=[passes.CSE, print]),
        passes.CANONICALIZE,
    ]
    with pytest.raises(mp.PipelineError) as caught:
        passes.pipeline(module, pipeline)
    assert str(caught.value).splitlines() == [
        "the pipeline breaks 4 ordering rules:",
        "  'mine' requires 'canonicalize' before it, which is misplaced: it only comes later",
        "  'mine' requires 'cs' before it, which is missing from the pipeline "
        "(did you mean 'cse'?)",
        "  'mine' must be followed by 'cse', which is misplaced: it only comes earlier",
        "  'mine' must be followed by 'print', which is missing from the pipeline",
    ]
    assert mp.op_counts(module)[ADD] == 6


def test_rules_are_checked_after_edits_and_on_the_whole_pipeline(module):
    seen = []
    ruled = Step(seen.append, requires="early", followed_by=mine)
    pipeline = Pipeline([Pipeline("cse", name="early"), ruled, mine])
    passes.pipeline(module, pipeline, from_=1, to=1)
    passes.pipeline(module, pipeline.slice(1, 1))
    with mp.PassContext(edit=lambda edited, op: edited + mine):
        passes.pipeline(module, pipeline.remove(mine))
    assert len(seen) == 3
    with pytest.raises(mp.PipelineError, match="missing"):
        passes.pipeline(module, pipeline.remove("cse"), from_=-1)


def test_rules_see_inside_a_step(module):
    inner = mp.until_fixpoint(["cse", Step(mine, requires="cse")])
    passes.pipeline(module, [inner, Step(len_of, requires=["cse", mine])])
    with pytest.raises(mp.PipelineError, match="'mine' in 'until-fixpoint' requires 'cse'"):
        passes.pipeline(module, [mp.until_fixpoint([Step(mine, requires="cse"), "cse"])])


def len_of(op):
    return len(op.regions)


def stored():
    """What release/945f4dc/pipeline.pickle holds."""
    call = Step(print, op_name="f.f", opt_level=1, requires="a", followed_by=["e", id])
    loop = mp.until_fixpoint(["a", "any(b,c)", "strided-copies-to-linalg"], 3)
    return Pipeline([FRONT, FRONT, call, loop, BACK, id], name="stored").slice(after=0)


def test_a_pickle_of_format_1_loads():
    loaded = pickle.loads((ROOT / "test/release/945f4dc/pipeline.pickle").read_bytes())
    assert loaded == stored()
    assert repr(loaded) == repr(stored())


def test_a_pickled_step_keeps_its_stages():
    assert pickle.loads(pickle.dumps(WHOLE[2])).stages == ("front",)


def test_a_rule_between_the_passes_of_one_any_nest(module):
    pm = mp.PassManager()
    pm.nest("any").add("cse").add(Step("canonicalize", requires="cse"))
    pm.run(module)
    assert (len(pm.pipeline), mp.op_counts(module)[ADD]) == (1, 3)


def test_slices_that_are_joined_again_have_their_rules_back(module):
    whole = Pipeline(["cse", Step(mine, requires="cse")])
    joined = whole.slice(to="cse") + whole.slice(after="cse")
    with pytest.raises(mp.PipelineError, match="requires 'cse'"):
        passes.pipeline(module, joined.remove("cse"))
    assert passes.pipeline(module, whole.slice(after="cse") + "canonicalize") is module


def test_an_edit_warns_of_what_it_cannot_reach():
    pipeline = Pipeline(["a", "any(a,b)", mp.until_fixpoint("a")])
    with pytest.warns(mp.PipelineWarning, match=r"'a' inside any\(a,b\), until-fixpoint"):
        assert pipeline.remove("a") == pipeline.remove("a#1") == pipeline[1:]


@dataclass
class Check:
    weights: object

    def __call__(self, op):
        pass


@pytest.mark.parametrize("weights", [lambda: 0, lambda: np.ones(3)])
def test_an_object_is_told_from_an_equal_one(weights):
    first, second = Check(weights()), Check(weights())
    assert names(Pipeline([first, "a", second]).remove(first)) == "a Check"
    assert Check(np.zeros(2)) not in Pipeline([Check(np.zeros(2))])
    assert Check(1) in pickle.loads(pickle.dumps(Pipeline([Check(1)])))


def test_reversing_breaks_a_rule(module):
    with pytest.raises(mp.PipelineError, match="misplaced"):
        passes.pipeline(module, Pipeline(["cse", Step(mine, requires="cse")])[::-1])


def test_repr_keeps_the_levels_inside_an_any_nest():
    pipeline = Pipeline([Step(Pipeline(["a", Step("b", opt_level=3)]), op_name="any")])
    assert eval(repr(pipeline), {"Pipeline": Pipeline, "Step": Step}) == pipeline
