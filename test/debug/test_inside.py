"""`trace(..., inside=True)`: the passes that a host's registered pipeline hides."""

import json

import pytest

import mlir_passes as mp
from mlir_passes.display.diff.compare import Listing, compare
from support import (
    ADD,
    FAILING,
    FUNC,
    HOST,
    function,
    host,
    ir,
    needs_default_host,
    needs_host,
    needs_mlir_22,
    sample,
    source,
)

VENDOR_PIPELINES = {
    "mlir": ("up_sparse_spmv.mlir", "sparsifier"),
    "iree.compiler": ("iree_matmul.mlir", "iree-dispatch-creation-pipeline"),
    "torch_mlir": ("torch_mlp.mlir", "torch-backend-to-linalg-on-tensors-backend-pipeline"),
    "circt": ("circt_alu.mlir", "builtin.module(hw.module(synth-comb-lowering-pipeline))"),
    "jaxlib.mlir": ("jax_sdy.mlir", "sdy-propagation-pipeline"),
}


def native(module, pipeline):
    text = pipeline if pipeline.startswith("builtin") else f"builtin.module({pipeline})"
    host.passmanager.PassManager.parse(text).run(module.operation)
    return module


@needs_mlir_22
@needs_host(*VENDOR_PIPELINES)
def test_the_result_is_the_native_one_and_the_passes_lead_to_it(context, tmp_path):
    name, pipeline = VENDOR_PIPELINES[HOST]
    t = mp.trace(sample(name), pipeline, inside=True)
    *inner, whole = t.steps
    expected = native(sample(name), pipeline)
    assert t.error is None
    assert whole.ir == str(expected)
    assert len(inner) > 2
    assert any(step.changed for step in inner)
    assert all(t[step.label] is step for step in t)
    assert all(step.stages == (whole.label,) for step in inner)
    assert sum(step.seconds for step in inner) <= whole.seconds * 1.001
    assert inner[-1].op_counts == mp.op_counts(expected)
    runs = compare(Listing(inner[-1].ir), Listing(whole._after.short_text()))
    assert [run.kind for run in runs] == ["same"]

    t.save_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    outer, *slices = (event for event in events if event["ph"] == "X")
    assert len(slices) == len(inner)
    assert slices[-1]["ts"] + slices[-1]["dur"] <= outer["ts"] + outer["dur"]


@needs_host("iree.compiler")
def test_irees_dispatch_creation_has_about_sixty_passes(context):
    t = mp.trace(sample("iree_matmul.mlir"), "iree-dispatch-creation-pipeline", inside=True)
    assert 55 <= len(t.steps) <= 70
    step = t["iree-dispatch-creation-pipeline/iree-dispatch-creation-form-dispatch-regions"]
    assert step.op_counts["flow.dispatch.region"] == 1
    assert "flow.dispatch.region" in step.diff()


@needs_host("iree.compiler")
def test_each_part_of_a_pass_that_runs_others_has_its_own_time(context):
    pipeline = "iree-dispatch-creation-pipeline"
    t = mp.trace(sample("iree_matmul.mlir"), pipeline, inside=True)
    parts = [step for step in t if "fixed-point-iterator" in step.label]
    assert len(parts) > 1 and all(part.seconds > 0 for part in parts)


@needs_host("iree.compiler")
def test_a_pass_deep_in_the_ir_is_put_in_its_place(context):
    module = ir.Module.parse(f"flow.executable @e {{ builtin.module {{ {source(2)} }} }}")
    pipeline = "builtin.module(flow.executable(builtin.module(any(cse,canonicalize))))"
    nested = mp.trace(module, pipeline, inside=True)
    direct = mp.trace(module, "builtin.module(flow.executable(any(cse,canonicalize)))", inside=True)
    assert nested[0].ir.strip() == direct[0].ir.strip() == nested[-1].ir.strip()


@needs_default_host
def test_each_pass_has_the_ir_that_stopping_there_gives(context):
    module = sample("up_tosa_mlp.mlir")
    hidden = mp.trace(module, "tosa-to-linalg-pipeline", inside=True).steps[:-1]
    spelled = mp.trace(module, mp.expand("tosa-to-linalg-pipeline", check_on=module)).steps
    assert [s.label.partition("/")[2] for s in hidden] == [s.label for s in spelled]
    assert [s.ir.strip() for s in hidden] == [s._after.short_text().strip() for s in spelled]


@needs_mlir_22
def test_a_pass_on_many_functions_is_one_step(context):
    module = ir.Module.parse(source(20) + function('"an odd, name"'))
    t = mp.trace(module, "builtin.module(any(cse,canonicalize),cse)", inside=True)
    assert [step.label.rpartition("/")[2] for step in t][:2] == ["cse", "canonicalize"]
    assert len(t) == 4
    assert t[0].op_counts[ADD] == 21


@needs_mlir_22
def test_the_module_of_a_pass_inside(module):
    t = mp.trace(module, "builtin.module(any(cse,canonicalize))", inside=True)
    assert isinstance(t[0].module, ir.Module)
    assert str(t[0].module) == t[0].ir


@needs_default_host
def test_a_module_that_would_lack_its_constants_is_refused(context):
    weights = f"%0 = arith.constant dense<{list(range(100))}> : tensor<100xi32>"
    module = ir.Module.parse(source(1) + weights)
    t = mp.trace(module, "builtin.module(any(cse,canonicalize))", inside=True)
    with pytest.raises(ValueError, match="lacks its large constants"):
        t[0].module  # noqa: B018
    assert "__elided" not in str(t[-1].module)


@needs_mlir_22
def test_a_failure_inside_names_the_pass(module):
    t = mp.trace(module, f"builtin.module(any({FAILING},cse))", inside=True)
    assert isinstance(t.error, mp.PassFailure)
    failed = [step for step in t if step.failed]
    assert failed[0].label.partition("/")[2].startswith("canonicalize")
    assert failed[-1] is t[-1]


@needs_mlir_22
@pytest.mark.parametrize("name", ["a/b", "x" * 300])
def test_a_symbol_that_cannot_name_a_folder_warns(context, name):
    module = ir.Module.parse(function(f'"{name}"'))
    with pytest.warns(mp.PipelineWarning, match="cannot look inside"):
        (step,) = mp.trace(module, "builtin.module(any(cse,canonicalize))", inside=True)
    assert step.op_counts[ADD] == 1


@pytest.mark.skipif(host.has_tree_printing, reason="needs a host older than MLIR 22")
def test_an_old_host_says_that_it_cannot(module):
    with pytest.raises(NotImplementedError, match="looking inside a step needs"):
        mp.trace(module, f"{FUNC}(cse)", inside=True)
