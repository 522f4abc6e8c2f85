"""The meanings that users have given to operations, for the interpreter and the prover."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from ..model.errors import quoted
from ..model.registered.registry import table
from .defined.table import definition_named
from .walk import as_name, matches

Meaning = Callable[..., Any]
_F = TypeVar("_F", bound=Meaning)

meanings: dict[str, Meaning] = table("semantics")
"""By an operation's name, or a prefix and `*`."""

region_runner: ContextVar[Meaning | None] = ContextVar("region_runner", default=None)
"""While the interpreter calls a meaning: `run(region, *values)`, for what a terminator is given."""


def semantics(*roots: str | type) -> Callable[[_F], _F]:
    """Gives operations a meaning, for `interpret` and the checks that rest on it.

    The function takes the op view and the operands' values, and returns the results': `None`, one
    or a tuple. Values are NumPy scalars and arrays, of the dtypes that `jit` uses, and they wrap
    without a warning. `roots` are what `find` takes.
    """
    if not roots or not all(isinstance(root, str | type) for root in roots):
        raise TypeError('semantics needs the operations, as in @semantics("toy.transpose")')
    names = [as_name(root) for root in roots]

    def register(function: _F) -> _F:
        if not callable(function):
            raise TypeError(f"@semantics needs a function, got {quoted(function)}")
        meanings.update(dict.fromkeys(names, function))
        return function

    return register


def meaning_of(name: str) -> Meaning | None:
    """The user's function for this operation, or its `evaluate`. The most specific root wins."""
    if name in meanings:
        return meanings[name]
    if (definition := definition_named(name)) and hasattr(definition.view, "evaluate"):
        return definition.view.evaluate  # type: ignore[no-any-return]
    roots = [root for root in meanings if matches(name, [root])]
    return meanings[max(roots, key=len)] if roots else None
