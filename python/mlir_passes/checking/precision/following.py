"""Matching the values that two programs compute on the way, by their operations' locations."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine.guard import position
from ...host import host_of
from ...host.changing.links import address
from ...ir.queries import producer
from ...ir.structure import ancestors
from ...ir.text import parse, to_text
from ...ir.walk import find
from ...model.ir import IR
from ..numbers import Array, is_float
from .errors import Distance, ErrorRecord

_MOST_ROUNDS = 4096
"""Of an operation in a loop, only the first results are compared."""


def _computations(module: IR) -> list[Any]:
    """The operations with results. The body of a `linalg` operation is a part of that."""
    return [
        op
        for op in find(module, "*")
        if len(op.results) and not any(each.name.startswith("linalg.") for each in ancestors(op))
    ]


def _place(op: Any) -> str:
    return str(op.location)


def with_distinct_locations(module: IR) -> tuple[Any, dict[str, tuple[str, str]]]:
    """A copy in which no two operations share a location, and each one's name and old position.

    Without a position, an operation gets that of its line in the module's text.
    """
    host, old = host_of(module), _computations(module)
    if len(set(map(_place, old))) == len(old):
        copy = host.clone(module)
    else:
        copy = parse(to_text(module), module.operation.context)
    return copy, {
        _place(new): (op.name, (position(op) or position(new)).removeprefix(" at ") or _place(new))
        for op, new in zip(old, _computations(copy), strict=True)
    }


class Recorder:
    """The input's `watch`. It keeps the first result of the last operation at each location."""

    def __init__(self) -> None:
        self.values: dict[str, list[Array]] = defaultdict(list)
        self.last: dict[str, Any] = {}
        self._places: dict[int, str] = {}

    def start(self, module: IR) -> None:
        """Begins a call of the interpreter's copy."""
        self._module = module  # `last` refers into it.
        self.values.clear()
        self.last = {_place(op): op for op in _computations(module)}
        self._places = {address(op): place for place, op in self.last.items()}

    def __call__(self, op: Any, results: list[Any]) -> None:
        place = self._places.get(address(op))
        if place and results[0] is not None and len(self.values[place]) < _MOST_ROUNDS:
            self.values[place].append(results[0])


class Follower:
    """The result's `watch`. It measures each value against the input's at the same location."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._places: dict[int, str] = {}
        self._distances: dict[int, Distance] = defaultdict(Distance)
        self._spoilt: dict[int, None] = {}
        """In the order in which they first were."""

    def start(self, module: IR) -> None:
        """Begins a call of the interpreter's copy."""
        self._places = {address(op): _place(op) for op in _computations(module)}

    def __call__(self, op: Any, results: list[Any]) -> None:
        key, got = address(op), results[0]
        series = self._recorder.values.get(self._places.get(key, ""), ())
        if got is None or (distance := self._distances[key]).pairs >= len(series):
            return
        expected = series[distance.pairs]
        # Integers that stand for floats have a scale, which only their users know.
        if np.shape(expected) == np.shape(got) and is_float(expected.dtype) == is_float(got.dtype):
            distance.add(expected, got)
            if distance.is_spoilt:
                self._spoilt.setdefault(key)

    def records(
        self, sources: dict[str, tuple[str, str]]
    ) -> tuple[list[ErrorRecord], ErrorRecord | None]:
        """One for each operation that both programs have, and the first that spoils its value."""
        # A rewrite gives its root's location to all that it builds, and the result comes last.
        matched = {
            place: key
            for key, place in self._places.items()
            if place in sources
            and 0 < self._distances[key].pairs == len(self._recorder.values.get(place, ()))
        }
        errors = {place: self._distances[key].relative for place, key in matched.items()}
        records = {}
        for place, key in matched.items():
            given = max((errors[each] for each in self._inputs(place, errors)), default=0.0)
            growth = 0.0 if math.isinf(given) else errors[place] - given
            records[key] = self._distances[key].record(*sources[place], growth)
        first = next((records[key] for key in self._spoilt if key in records), None)
        return list(records.values()), first

    def _inputs(self, place: str, matched: dict[str, float]) -> Iterator[str]:
        """The nearest matched operations whose values flow into the one at `place`."""
        pending, seen = [self._recorder.last[place]], set()
        for op in pending:
            for view in filter(None, map(producer, op.operands)):
                if address(source := view.operation) not in seen:
                    seen.add(address(source))
                    if _place(source) != place and _place(source) in matched:
                        yield _place(source)
                    else:
                        pending.append(source)
