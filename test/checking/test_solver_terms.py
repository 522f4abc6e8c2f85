"""The solver's meaning of each operation is the interpreter's."""

import numpy as np
import pytest
import solver_cases as cases

import mlir_passes as mp
from mlir_passes.checking.proving.running.machine import Refusal
from support import HOST, INPUTS, host, needs_default_host, needs_host

pytestmark = pytest.mark.usefixtures("context")

PROGRAMS = (INPUTS / "solver_programs.mlir").read_text().split("// -----")


@needs_default_host
@pytest.mark.parametrize(
    "texts",
    [
        [*cases.integer_cases("i5")],
        [*cases.index_cases()],
        [*cases.float_cases("f16")],
        [*cases.float_cases("bf16")][::3],
        [*cases.complex_cases()],
    ],
    ids=["integers", "index", "f16", "bf16", "complex"],
)
def test_scalars(texts):
    for text in texts:
        assert cases.check(text, 6), text


@needs_host("circt")
def test_comb():
    for text in cases.comb_cases():
        assert cases.check(text, 12), text


@pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func dialect")
@pytest.mark.parametrize("number", range(len(PROGRAMS)))
def test_programs(number):
    try:
        mp.parse(PROGRAMS[number])
    except host.ir.MLIRError:
        assert HOST != "mlir" or host.is_before_22
        pytest.skip(f"{HOST} lacks one of its operations")
    assert cases.check(PROGRAMS[number], 10, is_small=True)


def _with_semantics(meaning, operands, result):
    mp.semantics("user.op")(meaning)
    names = ", ".join(["%a", "%b"][: len(operands)])
    body = f'%r = "user.op"({names}) : ({", ".join(operands)}) -> {result}'
    return cases.function(operands, body, [result])


def _saturating(op, a, b):
    total = a.astype(np.int16) + b
    total += 0
    return 127 if total > 127 else max(total, -128)


@needs_default_host
@pytest.mark.parametrize(
    ("meaning", "operands", "result"),
    [
        (lambda op, a, b: (a & b) + ((a ^ b) >> 1), ["i8", "i8"], "i8"),
        (lambda op, a, b: (a // b) * 3 - a % b, ["i8", "i8"], "i8"),
        (lambda op, a, b: divmod(a, b)[1] + (a // b), ["ui8", "ui8"], "ui8"),
        (lambda op, a, b: (a << b) ^ (a >> b) | ~b, ["i16", "i16"], "i16"),
        (lambda op, a, b: (a + b) >> 1, ["i5", "i5"], "i5"),
        (lambda op, a, b: (a * b) >> 4, ["i8", "ui8"], "i32"),
        (lambda op, a, b: (a < b) ^ (a == -1) ^ (b >= 1 << 64), ["i64", "ui64"], "i1"),
        (lambda op, a, b: (a + b) * (a ^ ~b), ["i1", "i1"], "i1"),
        (lambda op, a, b: a + b, ["i8", "i1"], "i1"),
        (lambda op, a: abs(-a) ** 2 + np.int64(7), ["i8"], "i64"),
        (lambda op, a, b: a / b, ["i8", "i8"], "f32"),
        (lambda op, a, b: abs(a * 0.1 - b) / 3, ["f32", "f32"], "f32"),
        (lambda op, a, b: a + b, ["f16", "i16"], "f16"),
        (lambda op, a, b: a * b - a, ["bf16", "bf16"], "bf16"),
        (lambda op, a, b: (a <= b) and (a != 1), ["f32", "f32"], "i1"),
        (lambda op, a, b: -a + b, ["complex<f32>", "f32"], "complex<f32>"),
        (
            lambda op, a, b: a * b + np.arange(2, dtype=np.int8),
            ["tensor<2xi8>", "i8"],
            "tensor<2xi8>",
        ),
        (lambda op, a: a if isinstance(a, np.integer) else 0, ["i8"], "i8"),
        (lambda op, a: 300, ["i8"], "i8"),
        (_saturating, ["i8", "i8"], "i8"),
    ],
)
def test_operators_mean_what_they_do_in_numpy(context, meaning, operands, result):
    context.allow_unregistered_dialects = True
    assert cases.check(_with_semantics(meaning, operands, result), 16) == 16


def _catching(op, a):
    try:
        return int(a)
    except Exception:
        return 0


@needs_default_host
@pytest.mark.parametrize(
    ("meaning", "cause"),
    [
        (lambda op, a: int(a) + 1, "uses a value as a Python number"),
        (lambda op, a: np.int8(a), "uses a value as a"),
        (lambda op, a: np.sign(a), "uses np.sign on int8"),
        (lambda op, a: np.clip(a, 0, 1), "uses np.clip"),
        (lambda op, a: a.bit_count(), "uses .bit_count"),
        (lambda op, a: len(str(a)), "uses the text"),
        (lambda op, a: [1, 2][a], "uses a value as a Python number"),
        (lambda op, a: a + 1000, "raises OverflowError"),
        (lambda op, a: -a if (a < 0) is np.True_ else a, "uses `is`"),
        (lambda op, a: -a if type(a) is np.int8 else a, "uses type"),
        (lambda op, a: a if hasattr(a, "__len__") else -a, "uses hasattr"),
        (lambda op, a: -a if np.isscalar(a) else a, "uses type"),
        (_catching, "uses a value as a Python number"),
    ],
)
def test_more_than_operators_is_refused(context, meaning, cause):
    context.allow_unregistered_dialects = True
    with pytest.raises(Refusal, match=f"^'user.op' at .* has a @semantics that {cause}"):
        cases.check(_with_semantics(meaning, ["i8"], "i8"), 1)
