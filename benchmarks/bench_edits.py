"""Edits, labels and printing, at 1,000 and at 10,000 steps. Linear growth is a ratio of 10."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from harness import Row, compare, ratio

from mlir_passes import Pipeline

_BLOCK = Pipeline(["func.func(cse,canonicalize{top-down=false})", "cse", "sccp"], name="block")

_USES: dict[str, Callable[[Pipeline], object]] = {
    "edits": lambda p: (
        p.insert_after("cse", "inline").replace("sccp", "cse").remove("canonicalize").slice(after=1)
    ),
    "labels": lambda p: p.labels,
    "printing and parsing": lambda p: Pipeline.parse(str(p)),
}


def measure() -> Iterator[Row]:
    def pair() -> list[Pipeline]:
        return [Pipeline([_BLOCK] * (steps // len(_BLOCK))) for steps in (1_000, 10_000)]

    for name, use in _USES.items():
        small, large = compare(lambda p, f=use: f(p[0]), lambda p, f=use: f(p[1]), setup=pair)
        yield ratio(f"{name}: 10,000 steps / 1,000", large, small, at_most=15)
