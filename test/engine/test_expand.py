"""`expand` and `until_fixpoint`."""

import pickle

import pytest

import mlir_passes as mp
from mlir_passes import Pipeline, passes
from support import (
    ADD,
    FUNC,
    MUL,
    host,
    ir,
    needs_host,
    needs_mlir_22,
    needs_passes,
    program,
    sample,
)

TORCH = "torch-backend-to-linalg-on-tensors-backend-pipeline"


def buffers():
    module = sample("iree_matmul.mlir")
    return passes.pipeline(module, [passes.ONE_SHOT_BUFFERIZE(bufferize_function_boundaries=True)])


@pytest.mark.parametrize(
    ("name", "make"),
    [
        pytest.param(
            "tosa-to-linalg-pipeline",
            lambda: sample("up_tosa_mlp.mlir"),
            marks=[needs_passes("tosa-to-linalg-pipeline"), needs_mlir_22],
        ),
        pytest.param(
            "buffer-deallocation-pipeline",
            buffers,
            marks=needs_passes("buffer-deallocation-pipeline"),
        ),
        pytest.param(TORCH, lambda: sample("torch_mlp.mlir"), marks=needs_host("torch_mlir")),
    ],
)
def test_cutting_at_every_step_gives_the_native_result(context, name, make):
    native, given = make(), make()
    host.passmanager.PassManager.parse(f"builtin.module({name})").run(native.operation)
    expanded = mp.expand(name, check_on=given)
    assert str(given) == str(make())
    assert len(expanded) > 5
    assert {step.stages for step in expanded} == {(name,)}
    for label in expanded.labels:
        module = passes.pipeline(make(), expanded, to=label)
        assert str(passes.pipeline(module, expanded, after=label)) == str(native)


@needs_passes("sparsifier")
def test_a_pipeline_that_loses_a_setting_is_refused(context):
    with pytest.raises(mp.PipelineError, match=r"cannot expand 'sparsifier'"):
        mp.expand("sparsifier", check_on=sample("up_sparse_spmv.mlir"))


@needs_mlir_22
@needs_passes("sparsifier")
def test_the_check_can_be_left_out(context):
    assert "sparsification-and-bufferization" in mp.expand("sparsifier", check_on=None)


@needs_host("iree.compiler")
@pytest.mark.parametrize("target", ["llvmcpu", "llvmgpu"])
@pytest.mark.parametrize("text", ["func.func({})", "builtin.module(func.func({}))", "{}"])
def test_irees_bufferization_pipelines_are_refused(context, target, text):
    pipeline = text.format(f"iree-codegen-{target}-bufferization-pipeline")
    with pytest.raises(mp.PipelineError, match="give different IR"):
        mp.expand(pipeline, check_on=sample("iree_bufferize.mlir"))


@needs_host("iree.compiler")
def test_the_pass_that_blocks_an_opaque_pipeline_is_named(context):
    with pytest.raises(mp.PipelineError, match="holds the pass 'iree-op-pipeline-adaptor'"):
        mp.expand("iree-dispatch-creation-pipeline", check_on=None)


@needs_passes("buffer-deallocation-pipeline")
def test_a_target_inside_a_hosts_pipeline_points_to_expand(context):
    pipeline = Pipeline(["canonicalize", passes.BUFFER_DEALLOCATION_PIPELINE])
    with pytest.raises(mp.PipelineError, match=r"use expand\(pipeline, check_on=module\)"):
        pipeline.insert_after("cse", print)
    seen = []
    edited = mp.expand(pipeline, check_on=buffers()).insert_after("cse", seen.append)
    passes.pipeline(buffers(), edited, to="buffer-deallocation-pipeline")
    assert len(seen) == 1


@needs_passes("buffer-deallocation-pipeline")
def test_a_sample_that_the_pipeline_fails_on(context):
    bad = ir.Module.parse(
        "func.func @f(%m: memref<f32>) { memref.dealloc %m : memref<f32> return }"
    )
    with pytest.raises(mp.PipelineError, match="the pipeline fails on check_on"):
        mp.expand("buffer-deallocation-pipeline", check_on=bad)


def test_expand_leaves_other_steps(module):
    pipeline = Pipeline(["cse", print], name="mine")
    assert mp.expand(pipeline, check_on=module) == pipeline


def erase_one_dead(op):
    for candidate in mp.find(op, MUL, ADD):
        if not any(candidate.result.uses):
            candidate.erase()
            return


def test_until_fixpoint_over_native_and_python_passes(module):
    rounds = []
    passes.pipeline(module, [mp.until_fixpoint([rounds.append, erase_one_dead, "canonicalize"])])
    assert len(rounds) == 2
    passes.pipeline(again := program(), [mp.until_fixpoint([rounds.append, erase_one_dead])])
    assert (len(rounds), mp.op_counts(again)[MUL]) == (2 + 4, 3)


def test_until_fixpoint_warns_at_the_cap(module):
    with pytest.warns(mp.PipelineWarning, match=r"erase_one_dead\) was still changing.*=2"):
        passes.pipeline(module, [mp.until_fixpoint(erase_one_dead, max_iterations=2)])
    with pytest.raises(mp.PipelineError, match="expected an int >= 1"):
        mp.until_fixpoint("cse", 0)


def test_until_fixpoint_tells_of_a_cycle(module):
    def toggle(op):
        if "my.on" in op.attributes:
            del op.attributes["my.on"]
        else:
            op.attributes["my.on"] = ir.UnitAttr.get()

    with pytest.warns(mp.PipelineWarning, match="goes round in a cycle"):
        passes.pipeline(module, [mp.until_fixpoint(toggle)])


def test_a_module_nest_in_a_fixpoint_warns(module):
    with pytest.warns(mp.PipelineWarning, match="nothing ran under builtin.module"):
        passes.pipeline(module, [mp.until_fixpoint("builtin.module(cse)")])


def test_until_fixpoint_nests_prints_and_pickles(module):
    @mp.python_pass(op_name=FUNC)
    def prune(op, *, label: str = ""):
        assert op.name == FUNC
        erase_one_dead(op)

    loop = mp.until_fixpoint([prune(label="a b"), mp.until_fixpoint("cse")], 4)
    for pipeline in (Pipeline([loop]), Pipeline([mp.Step(loop, op_name=FUNC)])):
        again = Pipeline.parse(str(pipeline))
        assert again == pipeline == pickle.loads(pickle.dumps(pipeline))
        assert mp.op_counts(passes.pipeline(program(), again))[MUL] == 3


def test_a_failure_in_a_fixpoint_names_the_inner_pass(module):
    def refuse(op, pass_):
        pass_.signal_pass_failure()

    with pytest.raises(mp.PassFailure) as caught:
        passes.pipeline(module, [mp.until_fixpoint(["cse", refuse])])
    assert caught.value.pass_name == "refuse"
    with mp.PassContext(disabled_pass="refuse"):
        passes.pipeline(module, [mp.until_fixpoint(["cse", refuse])])
