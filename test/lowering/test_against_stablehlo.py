"""`jit` against StableHLO's own interpreter, on each operation that it knows."""

import importlib

import numpy as np
import pytest
from stablehlo_programs import elementwise_programs, shaped_programs, type_of

import mlir_passes as mp
from mlir_passes.ir.arrays import from_array, to_array
from support import ir, needs_host

pytestmark = [needs_host("torch_mlir"), pytest.mark.usefixtures("context")]

TOLERANCES = {"bfloat16": 1e-2, "float16": 2e-3, "float64": 1e-14, "complex64": 1e-5}


def interpreted(program):
    stablehlo = importlib.import_module("torch_mlir._mlir_libs._stablehlo")
    arguments = [from_array(each, ir.Type.parse(type_of(each))) for each in program.arguments]
    return to_array(stablehlo.eval_module(ir.Module.parse(program.text), arguments)[0])


def agrees(program, got, right):
    if got.dtype.kind in "iub":
        return np.array_equal(got, right)
    tolerance = 0 if program.is_exact else TOLERANCES.get(got.dtype.name, 1e-6)
    got, right = got.astype(complex), right.astype(complex)
    return np.allclose(got, right, rtol=tolerance, atol=tolerance * 1e-31, equal_nan=True)


def disagreements(programs, level):
    """The labels of those for which `jit` gives another result."""
    texts = (each.text.replace("@main", f"@f{number}") for number, each in enumerate(programs))
    compiled = mp.jit(ir.Module.parse("".join(texts)), opt_level=level)
    with np.errstate(all="ignore"):
        return [
            each.label
            for number, each in enumerate(programs)
            if not agrees(each, compiled[f"f{number}"](*each.arguments), interpreted(each))
        ]


def each_operation(programs, count):
    """So many programs for each operation. `test/stress/compare_lowering.py` runs all."""
    by_name = {}
    for each in programs:
        by_name.setdefault(each.label.split()[0], []).append(each)
    return [each for some in by_name.values() for each in some[:: -(-len(some) // count)]]


@pytest.mark.parametrize(("level", "count"), [(0, 3), (2, 1)])
def test_each_operation(level, count):
    programs = [*elementwise_programs(), *shaped_programs(["f32", "ui8"])]
    assert not disagreements(each_operation(programs, count), level)
