"""How soon a model gives its first result through `interpret`, and through `jit`.

Parsing does not count. `jit` wins once it has compiled a small model, as the second row shows.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Row, compare, ratio
from mlir import ir

import mlir_passes as mp

sys.path.append(str(Path(__file__).parent.parent / "test"))

import models


def rows(name: str, model: models.Model, rounds: int, at_least: float) -> Iterator[Row]:
    module, programs = ir.Module.parse(model.text), {}

    def first_result(make: Callable[[Any], Any]) -> Callable[[None], None]:
        def run(_: None) -> None:
            programs[make] = make(module)
            np.testing.assert_allclose(programs[make].forward(model.input), model.output, atol=1e-3)

        return run

    times = compare(first_result(mp.jit), first_result(mp.interpret), rounds=rounds)
    yield ratio(f"First result of {name}: `jit` / `interpret`", *times, at_least=at_least)
    calls = (
        lambda _, f=program.forward: f(model.input)
        for program in map(programs.get, (mp.jit, mp.interpret))
    )
    yield ratio("A later call of it: `jit` / `interpret`", *compare(*calls, rounds=rounds))


def measure() -> Iterator[Row]:
    with ir.Context():
        yield from rows("a transformer of 800 operations", models.transformer(), 3, 5)
        large = models.transformer(6, tokens=128, width=384, heads=12)
        yield from rows("an encoder of MiniLM's sizes", large, 1, 1)
