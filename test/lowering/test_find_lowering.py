"""`find_lowering` where the known order is enough, and its refusals."""

import subprocess

import numpy as np
import pytest
from lowered import dialects, floats, lowered_by, main

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.lowering import finding
from support import host, ir, needs_execution_engine, needs_host, needs_passes, sample

pytestmark = [pytest.mark.usefixtures("context"), needs_passes("convert-linalg-to-loops")]

T = "tensor<4x4xf32>"


def scalar():
    return main("(%x: i32) -> i32", "%0 = arith.muli %x, %x : i32 return %0 : i32")


def on_tensors():
    return main(
        f"(%x: {T}) -> {T}",
        f"""
        %0 = arith.addf %x, %x : {T}
        %1 = linalg.matmul ins(%0, %x : {T}, {T}) outs(%x : {T}) -> {T}
        return %1 : {T}""",
    )


def on_buffers():
    return main(
        "(%x: memref<8xf32>, %y: memref<8xf32>)",
        """
        affine.for %i = 0 to 8 {
          %v = affine.load %x[7 - %i] : memref<8xf32>
          %w = arith.mulf %v, %v : f32
          affine.store %w, %y[%i] : memref<8xf32>
        }
        return""",
    )


@needs_execution_engine
@pytest.mark.parametrize("make", [scalar, on_tensors, on_buffers])
def test_every_step_changes_the_ir(make, monkeypatch):
    module = make()
    source = str(module)
    monkeypatch.delattr(subprocess, "Popen")
    found = mp.find_lowering(module)
    assert str(module) == source
    assert mp.Pipeline.parse(str(found)).labels == found.labels
    for index in range(len(found)):
        passes.pipeline(module, found, from_=index, to=index)
        assert str(module) != source, found.labels[index]
        source = str(module)
    assert dialects(module) == {"llvm"}
    assert len(mp.find_lowering(module)) == 0


@needs_execution_engine
def test_scalars_need_few_steps():
    assert len(mp.find_lowering(scalar())) <= 3


@needs_execution_engine
@pytest.mark.parametrize(
    ("target", "has", "lacks"),
    [
        ("linalg", "linalg", "memref"),
        ("affine", "affine", "linalg"),
        ("scf", "scf", "linalg"),
        ("cf", "cf", "scf"),
        (["linalg", "memref", "arith"], "linalg", "tensor"),
        ("scf, memref,arith", "scf", "linalg"),
    ],
)
def test_a_target_on_the_way(target, has, lacks):
    module, x = lowered_by(on_tensors(), target), floats(4, 4)
    assert has in dialects(module) and lacks not in dialects(module)
    np.testing.assert_allclose(mp.jit(module, opt_level=0).main(x), 2 * x @ x + x, atol=1e-5)


@needs_passes("tosa-to-linalg")
def test_tosa_to_linalg():
    module = main(f"(%x: {T}) -> {T}", f"%0 = tosa.tanh %x : ({T}) -> {T} return %0 : {T}")
    found = dialects(lowered_by(module, "linalg"))
    assert "linalg" in found and not found & {"tosa", "memref"}


@needs_execution_engine
def test_a_sparse_argument():
    assert dialects(lowered_by(sample("up_sparse_spmv.mlir"))) == {"llvm"}


@needs_passes("convert-func-to-emitc")
@pytest.mark.parametrize("make", [scalar, on_buffers, on_tensors])
def test_emitc(make):
    if make is not scalar and host.is_before_22:
        pytest.skip("this MLIR cannot pass arrays to a function of EmitC")
    assert dialects(lowered_by(make(), "emitc")) == {"emitc"}


@needs_passes("convert-to-emitc", "tosa-to-linalg")
def test_a_model_to_emitc():
    assert dialects(lowered_by(sample("up_tosa_mlp.mlir"), "emitc")) == {"emitc"}


@needs_passes("convert-arith-to-spirv")
@pytest.mark.parametrize("make", [scalar, on_buffers])
def test_spirv(make):
    assert dialects(lowered_by(make(), "spirv")) == {"spirv"}


def test_a_misspelled_target():
    with pytest.raises(mp.PipelineError, match=r"(?s)'lvm' is no dialect.*did you mean 'llvm'"):
        mp.find_lowering(scalar(), "lvm")


def test_wrong_arguments():
    with pytest.raises(TypeError, match="a dialect's name"):
        mp.find_lowering(scalar(), 3)
    with pytest.raises(ValueError, match="the target is empty"):
        mp.find_lowering(scalar(), [])
    with pytest.raises(ValueError, match="positive number"):
        mp.find_lowering(scalar(), timeout=0)
    with pytest.raises(mp.PipelineError, match=r"for a module, and this is a 'func\.func'"):
        mp.find_lowering(mp.find(scalar(), "func.func")[0])


def test_an_empty_module():
    assert len(mp.find_lowering(ir.Module.parse(""))) == 0


NARROWED = {
    "cannot hold 5000000000": ("index", "%0 = index.constant 5000000000"),
    "cannot hold 10000000000": (
        "index",
        "%a = arith.constant 100000 : index %0 = arith.muli %a, %a : index",
    ),
    "cannot hold every i64": ("index", "%0 = arith.index_cast %x : i64 to index"),
    "SPIR-V has no i4": ("i4", "%0 = arith.trunci %x : i64 to i4"),
}


@needs_passes("convert-arith-to-spirv")
@pytest.mark.parametrize("reason", NARROWED)
def test_spirv_refuses_what_it_would_narrow(reason):
    kind, line = NARROWED[reason]
    with pytest.raises(mp.PipelineError, match=f"cannot lower .*{reason}"):
        mp.find_lowering(main(f"(%x: i64) -> {kind}", f"{line} return %0 : {kind}"), "spirv")


@needs_passes("convert-arith-to-spirv")
def test_spirv_refuses_a_type_that_the_device_lacks():
    module = main("(%x: i8) -> i8", "%0 = arith.addi %x, %x : i8 return %0 : i8")
    device = "#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>"
    module.operation.attributes["spirv.target_env"] = ir.Attribute.parse(device)
    with pytest.raises(mp.PipelineError, match="i8 needs the capability Int8"):
        mp.find_lowering(module, "spirv")


@needs_host("torch_mlir")
@pytest.mark.parametrize("name", ["stablehlo_layer.mlir", "torch_mlp.mlir", "up_tosa_mlp.mlir"])
def test_a_known_recipe_needs_no_search(name, monkeypatch):
    monkeypatch.delattr(finding, "Sandbox")
    assert dialects(lowered_by(sample(name))) == {"llvm"}
