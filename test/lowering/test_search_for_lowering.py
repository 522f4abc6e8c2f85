"""`find_lowering` where it has to search, and its command."""

import os
import re
import sys
import time

import numpy as np
import pytest
from calc_passes import apples, pears
from lowered import dialects, floats, lowered_by, main

import mlir_passes as mp
from command import cli, on_one_host, opt, refusal
from support import HOST, INPUTS, ir, needs_execution_engine, needs_host, run_script, sample

pytestmark = pytest.mark.usefixtures("context")


def own_dialect(context):
    context.allow_unregistered_dialects = True
    return main(
        "(%x: f32) -> f32",
        """
        %0 = "calc.fourth"(%x) : (f32) -> f32 loc("model.py":3:5)
        %1 = math.exp %0 : f32
        return %1 : f32""",
    )


def register(**functions):
    """As closures, which have to be sent to the other process."""

    def closure(function):
        return lambda op: function(op)

    for name, function in functions.items():
        mp.python_pass(name=name)(closure(function))


@needs_execution_engine
def test_a_users_passes_are_put_in_order(context):
    register(apples=apples, pears=pears, idle=lambda op: None)
    module = own_dialect(context)
    found = mp.find_lowering(module)
    assert found.labels[:2] == ("pears", "apples") and "idle" not in found.labels
    assert mp.jit(module, found).main(1.1) == pytest.approx(np.exp(1.1**4))


@on_one_host
def test_a_crash_a_hang_or_an_exception_only_drops_its_pass(context):
    def erase_all(op):
        mp.find(op, "func.func")[0].erase()

    register(
        a_crash=lambda op: os.abort(),
        a_hang=lambda op: time.sleep(1000),
        a_mistake=lambda op: 1 / 0,
        a_removal=erase_all,
        apples=apples,
        pears=pears,
    )
    found = mp.find_lowering(own_dialect(context), "arith,math", timeout=24)
    assert found.labels == ("pears", "apples")


@needs_execution_engine
def test_a_refusal_says_what_is_left_and_how_far_it_got(context):
    register(pears=pears)
    with pytest.raises(mp.PipelineError) as raised:
        mp.find_lowering(own_dialect(context))
    assert "calc.square at model.py:3:5" in str(raised.value)
    assert "the nearest pipeline is:\n  builtin.module(pears," in str(raised.value)


@on_one_host
def test_a_refusal_says_why_a_users_pass_failed(context):
    register(a_mistake=lambda op: 1 / 0)
    with pytest.raises(mp.PipelineError, match=r"'a_mistake' failed: .*division by zero"):
        mp.find_lowering(own_dialect(context), "arith,math")


@needs_host("torch_mlir")
def test_a_refusal_says_why_a_recipe_failed():
    kind = "!torch.vtensor<[2],si64>"
    body = f"""
        %two = torch.constant.int 2
        %0 = torch.aten.pow.Tensor_Scalar %x, %two : {kind}, !torch.int -> {kind}
        return %0 : {kind}"""
    with pytest.raises(mp.PipelineError, match=r"pipeline' failed: -:4:14: error: unimplemented"):
        mp.find_lowering(main(f"(%x: {kind}) -> {kind}", body))


@on_one_host
def test_a_refusal_names_the_operation_that_a_pass_failed_on():
    kind, names = "tensor<4xf32>", 'domain_name = "a", operator_name = "b"'
    body = f"""
        %0 = tosa.custom %x {{{names}, implementation_attrs = ""}} : ({kind}) -> {kind}
        %1 = tosa.exp %0 : ({kind}) -> {kind}
        return %1 : {kind}"""
    with pytest.raises(mp.PipelineError, match=r"left:\n  tosa.custom at -:3:14\nthe nearest"):
        mp.find_lowering(main(f"(%x: {kind}) -> {kind}", body))


@on_one_host
def test_the_time_out(context):
    register(**{f"slow{number}": lambda op: time.sleep(1000) for number in range(9)})
    with pytest.raises(mp.PipelineError, match=r"(?s)calc.fourth.*stopped after 1 s"):
        mp.find_lowering(own_dialect(context), timeout=1)


@needs_host("torch_mlir")
def test_stablehlo():
    module, a, b = sample("stablehlo_layer.mlir"), floats(4, 8), floats(8, 2)
    np.testing.assert_allclose(mp.jit(module).f(a, b), np.tanh(a @ b), atol=1e-5)


@needs_host("torch_mlir", "iree.compiler", "jaxlib.mlir")
def test_stablehlo_to_linalg():
    found = dialects(lowered_by(sample("stablehlo_layer.mlir"), "linalg"))
    assert "linalg" in found and "stablehlo" not in found


@needs_host("torch_mlir", "iree.compiler")
@pytest.mark.parametrize("target", ["linalg", "tosa", "stablehlo"])
def test_torch(target):
    if HOST == "iree.compiler" and target != "linalg":
        pytest.skip("IREE has only Torch's conversion to linalg")
    found = dialects(lowered_by(sample("torch_mlp.mlir"), target))
    assert target in found and "torch" not in found


@needs_host("circt")
def test_hardware_to_arith():
    assert dialects(lowered_by(sample("circt_alu.mlir"), "hw,arith")) == {"hw", "arith"}


@on_one_host
def test_the_command_prints_text_that_opt_runs():
    source = INPUTS / "up_tiled_matmul.mlir"
    found = cli("find-lowering", source, "--transform-interpreter")
    assert found.out.startswith("builtin.module(transform-interpreter,"), found.err
    lowered = opt(source, f"--pass-pipeline={found.out.strip()}")
    assert dialects(ir.Module.parse(lowered.out)) == {"llvm"}


@on_one_host
def test_the_command_with_a_target_and_a_users_pass(context, tmp_path):
    (tmp_path / "own.py").write_text(
        "import calc_passes, mlir_passes as mp\n"
        "mp.python_pass(calc_passes.pears); mp.python_pass(calc_passes.apples)"
    )
    found = cli(
        *("find-lowering", "--allow-unregistered-dialect", "--target", "arith,math"),
        *("--load", tmp_path / "own.py"),
        text=str(own_dialect(context)),
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert found.out == "builtin.module(pears,apples)\n", found.err


@on_one_host
def test_the_command_refuses_an_unknown_target():
    assert "did you mean 'emitc'" in refusal(cli("find-lowering", "--target=emic"))


@on_one_host
def test_a_refusal_leaves_out_what_only_shares_the_location():
    kind = "tensor<4xf80>"
    module = main(f"(%x: {kind}) -> {kind}", f"%0 = math.erf %x : {kind} return %0 : {kind}")
    with pytest.raises(mp.PipelineError, match=r"left:\n  math.erf at \S+\nthe nearest"):
        mp.find_lowering(module, timeout=1)


@needs_host("torch_mlir")
def test_a_refusal_names_only_the_operation_that_a_recipe_failed_on():
    kind = "!torch.vtensor<[2],f32>"
    body = f"""
        %0 = torch.aten.relu %x : {kind} -> {kind}
        %1 = torch.operator "torch.aten.novel"(%0) : ({kind}) -> {kind}
        return %1 : {kind}"""
    with pytest.raises(mp.PipelineError, match=r"left:\n  torch.operator at \S+\nthe") as raised:
        mp.find_lowering(main(f"(%x: {kind}) -> {kind}", body))
    assert not re.search("onnx|torchscript", str(raised.value))


@needs_host("torch_mlir")
def test_a_crash_in_torchs_passes_is_a_refusal():
    script = """
        kind = "!torch.vtensor<[4],f32>"
        with new_context():
            module = ir.Module.parse(f'''func.func @f(%x: {kind}) -> {kind} {{
              %0 = torch.aten.linalg_det %x : {kind} -> {kind}
              return %0 : {kind}
            }}''')
            try:
                mp.find_lowering(module, timeout=2)
            except mp.PipelineError as error:
                print(error)
    """
    assert re.search(r"(?s)torch.aten.linalg_det at .*crashed", run_script(script).stdout)
