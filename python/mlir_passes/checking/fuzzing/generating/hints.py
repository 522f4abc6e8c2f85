"""The operations and numbers that the code of a Python pass mentions, and may be looking for."""

from __future__ import annotations

import functools
import inspect
import math
import re
from collections.abc import Iterable, Iterator
from types import CodeType, ModuleType
from typing import Any, NamedTuple

_MOST_FUNCTIONS = 40
_OPERATION = re.compile(r"[a-z_]\w*(\.\w+)+")


class Hints(NamedTuple):
    """Guesses. A name may be no operation's."""

    names: tuple[str, ...] = ()
    integers: tuple[int, ...] = ()
    floats: tuple[float, ...] = ()

    @classmethod
    def of(cls, functions: Iterable[Any]) -> Hints:
        """Reads these functions or classes, and those of the same module that they call."""
        found = list(_mentions(list(functions)))
        names = [getattr(each, "OPERATION_NAME", each) for each in found]
        return cls(
            tuple(sorted({n for n in names if isinstance(n, str) and _OPERATION.fullmatch(n)})),
            tuple(sorted({each for each in found if type(each) is int})),
            tuple(sorted({each for each in found if type(each) is float and math.isfinite(each)})),
        )


def _mentions(pending: list[Any]) -> Iterator[Any]:
    for position, each in enumerate(pending):
        if position == _MOST_FUNCTIONS:
            return
        if isinstance(each, functools.partial):
            yield from _flattened([*each.args, *each.keywords.values()])
            pending.append(each.func)
        elif code := getattr(each, "__code__", None):
            values = list(_flattened(_values_in(each, code)))
            yield from values
            callees = filter(inspect.isfunction, values)
            pending += [f for f in callees if f.__module__ == each.__module__ and f not in pending]
        else:
            members = vars(each if isinstance(each, type) else type(each)).values()
            pending += filter(inspect.isfunction, members)


def _values_in(function: Any, code: CodeType) -> Iterator[Any]:
    outer = list(inspect.getclosurevars(function).nonlocals.values())
    outer += [function.__globals__.get(name) for name in code.co_names]
    yield from (*outer, *(function.__defaults__ or ()))
    for module in (each for each in outer if isinstance(each, ModuleType)):
        yield from (vars(module).get(name) for name in code.co_names if name.endswith("Op"))
    for constant in code.co_consts:
        yield from _values_in(function, constant) if isinstance(constant, CodeType) else [constant]


def _flattened(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        is_collection = type(value) in (tuple, list, set, frozenset, dict) and len(value) < 100
        yield from value if is_collection else [value]
