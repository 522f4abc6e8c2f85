"""`jit` against `interpret`, on each operation on vectors and tensors, and on the folders."""

import contextlib
import re

import numpy as np
import pytest
from upstream_programs import programs

import mlir_passes as mp
from support import IS_DEFAULT_HOST, host, ir, needs_execution_engine

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]


def disagreements(chosen, level):
    random, found = np.random.default_rng(level), []
    constants = [each.arguments(random) for each in chosen]
    text = ""
    for n, each in enumerate(chosen):
        text += each.text(f"given{n}") + each.text(f"folded{n}", constants[n])
    if host.is_before_22:
        text = re.sub(r"(to_tensor .*) to tensor.*", r"\1", text)
    module = ir.Module.parse(text)
    compiled, interpreted = mp.jit(module, opt_level=level), mp.interpret(module)
    for n, each in enumerate(chosen):
        calls = [(f"given{n}", each.arguments(random)) for _ in range(5)]
        for name, arguments in (f"folded{n}", constants[n]), *calls:
            with contextlib.suppress(mp.UndefinedBehavior), np.errstate(all="ignore"):
                right = np.asarray(interpreted[name](*arguments), float)
                if not np.array_equal(np.asarray(compiled[name](*arguments), float), right, True):
                    found.append(f"{each} of {arguments}")
    return found


def each_operation():
    """The first program for each operation. `test/stress/compare_lowering.py` runs them all."""
    first = {}
    for each in programs():
        first.setdefault(tuple(re.findall(r"(?:vector|tensor|linalg|arith)\.\w+", each.body)), each)
    return list(first.values())


@pytest.mark.parametrize("level", [0, 2])
def test_each_operation(level):
    chosen = each_operation()
    share = 1 if IS_DEFAULT_HOST and not level else 4
    assert not disagreements(chosen[level::share], level)
