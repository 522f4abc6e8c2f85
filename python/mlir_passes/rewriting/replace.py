"""Replacing an operation."""

from __future__ import annotations

from typing import Any

from ..engine.guard import located
from ..host import Host, host_of
from ..host.changing.handles import watch
from ..host.changing.links import enclosing, links_of, source_of
from ..host.changing.mutators import get_guard
from ..model.errors import quoted
from ..model.ir import IR, Operation, Replacement


def as_values(host: Host, new: Any) -> list[Any]:
    """A value, an operation's results, or a sequence of either, as a list of values."""
    ir = host.ir
    if isinstance(new, ir.Value):
        return [new]
    if isinstance(new, (ir.Operation, ir.OpView)):
        return list(new.operation.results)
    if isinstance(new, str | ir.Attribute) or not hasattr(new, "__len__"):
        is_constant = isinstance(new, ir.Attribute | int | float)
        raise TypeError(
            f"expected a value, an operation or a sequence of values, got {quoted(new)}"
            + "; build a constant operation from it" * is_constant
        )
    return [value for each in new for value in as_values(host, each)]


def replace(op: IR, new: Replacement) -> None:
    """Replaces the uses of `op`'s results, and erases it. A mistake raises before anything changes.

    Args:
        op: An operation or an op view.
        new: A value, an operation that stands for its results, or a sequence of values.
    """
    host = host_of(op)
    old, guard = host.operation(op), get_guard()
    if guard is None:
        watch(host)
    elif guard.host is host and guard.shortcuts and guard.shortcuts.replace(guard, old, new):
        return
    values = as_values(host, new)
    if len(values) != len(old.results):
        raise ValueError(
            f"cannot replace the {len(old.results)} result(s) of {located(old)} "
            f"by {len(values)} value(s)"
        )
    check_sources(host, old, [source_of(host, value) for value in values])
    for result, value in zip(old.results, values, strict=True):
        result.replace_all_uses_with(value)
    old.erase()


def check_sources(host: Host, old: Operation, sources: list[Operation]) -> None:
    """Raises unless these operations, which define what replaces `old`, outlast it in its IR."""
    links = links_of(host)
    root = links.roots(old)[0]
    for source in sources:
        if source == old or (len(old.regions) and old in enclosing(source)):
            raise ValueError(
                f"cannot replace {located(old)} by itself, or by what it holds; "
                "build a new operation, or change this one in place"
            )
        if links.roots(source)[0] != root:
            raise _apart(old, source)


def _apart(old: Any, source: Any) -> ValueError:
    """The error for a replacement that is not in the same IR."""
    what = f"cannot replace {located(old)} by {located(source)}"
    if (guard := get_guard()) and (guard.is_erased(old) or guard.is_erased(source)):
        return ValueError(f"{what}: the {'first' if guard.is_erased(old) else 'second'} was erased")
    return ValueError(
        f"{what}, which was never inserted, or is in another module; "
        "build it inside `with ir.InsertionPoint(op):`"
    )
