"""`compare`, against what NumPy makes of the same roundings."""

import math

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from command import cli, on_one_host, refusal
from support import HOST, ir, needs_execution_engine

pytestmark = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func")

CANCELLING = """\
func.func @f(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %big = arith.constant dense<64.0> : tensor<64xf32>
  %up = arith.addf %x, %big : tensor<64xf32>
  %down = arith.subf %up, %big : tensor<64xf32>
  %square = arith.mulf %up, %up : tensor<64xf32>
  %fourth = arith.mulf %square, %square : tensor<64xf32>
  %less = arith.subf %fourth, %up : tensor<64xf32>
  return %down, %less : tensor<64xf32>, tensor<64xf32>
}"""
X = np.linspace(-1, 1, 64, dtype=np.float32)


def to(name):
    return mp.conversion_pass(types=lambda t: ir.Type.parse(name) if str(t) == "f32" else None)


def test_the_errors_are_numpys(context):
    module = ir.Module.parse(CANCELLING)
    table = mp.compare(module, to("bf16"), X)
    big = ml_dtypes.bfloat16(64)
    want = ((X + 64) - 64).astype(float)
    got = ((X.astype(ml_dtypes.bfloat16) + big) - big).astype(float)
    first = table.results[0]
    assert first.name == "result 1" and first.max_error == abs(got - want).max()
    assert first.relative_error == pytest.approx(np.linalg.norm(got - want) / np.linalg.norm(want))
    assert first.cosine == pytest.approx(got @ want / np.linalg.norm(got) / np.linalg.norm(want))
    assert (table.operations[0].name, table.operations[0].location) == ("arith.subf", "-:4:11")
    assert table.first_non_finite is None and table.records == table.results + table.operations
    assert "arith.subf at -:4:11" in str(table) and "<table" in table._repr_html_()
    assert "bf16" not in str(module)


def test_the_first_infinity_is_placed(context):
    table = mp.compare(ir.Module.parse(CANCELLING), to("f16"))
    assert table.first_non_finite.location == "-:6:13"
    assert math.isinf(table.results[1].max_error)
    assert "the first NaN or infinity comes from arith.mulf at -:6:13" in str(table)


def test_operations_without_locations_go_by_their_printed_lines(context):
    lines = CANCELLING.split("\n")
    text = "\n".join(f"{line} loc(unknown)" if " = " in line else line for line in lines)
    module = ir.Module.parse(text)
    worst = mp.compare(module, to("bf16"), X).operations[0]
    assert "arith.subf %0, %cst" in str(module).split("\n")[int(worst.location.split(":")[1]) - 1]


def test_a_pipeline_that_loses_nothing(context):
    table = mp.compare(ir.Module.parse(CANCELLING), "cse", X)
    assert {(each.max_error, each.cosine) for each in table.records} == {(0, 1)}


@needs_execution_engine
def test_compiled_code_shows_only_its_results(context):
    table = mp.compare(ir.Module.parse(CANCELLING), [to("bf16"), "lower-to-llvm"], X)
    assert table.results[0].max_error > 0.1


@on_one_host
def test_the_command(tmp_path):
    (tmp_path / "in.mlir").write_text(CANCELLING)
    (tmp_path / "half.py").write_text(
        "import mlir_passes as mp\n"
        "half = mp.conversion_pass(types=lambda t: t.parse('f16') if str(t) == 'f32' else None)\n"
        "mp.register_pipeline(mp.Pipeline([half], name='half'))\n"
    )
    words = "compare", "in.mlir", "--load=half.py", "--half"
    assert "from arith.mulf at in.mlir:6:13" in cli(*words, "--input=64xf32=0.3", cwd=tmp_path).out
    assert "must be tensor<64xf32>" in refusal(cli(*words, "--input=2xf32=1", cwd=tmp_path))
