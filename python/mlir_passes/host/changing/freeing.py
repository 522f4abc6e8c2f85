"""Invalidating the handles of what native code has freed, of which no host tells."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from ... import _native
from ..backends.base import is_valid
from ..host import Host
from .links import address, links_of
from .mutators import hook

_TAKING_VALUES = [
    *(f"Value.{name}" for name in ("__str__", "dump", "get_name", "location", "maybe_downcast")),
    *(f"Value.{name}" for name in ("owner", "replace_all_uses_with", "set_type", "type", "uses")),
    *("OpResult.__str__", "OpResult.owner", "BlockArgument.__str__", "OpOperandList.__setitem__"),
    *("Value.replace_all_uses_except", "Value.context", "Operation.replace_uses_of_with"),
    *(f"BlockArgument.{name}" for name in ("arg_number", "owner", "set_location", "set_type")),
    "OpResult.result_number",
    *("Operation.create", "OpView.__init__", "OpView.build_generic"),
]


def handles_in(host: Host, op: Any) -> list[Any]:
    """The handles in use that we have given out, of `op` or of what it holds."""
    return _native.handles_at(links_of(host).addresses(op)) if _native.any_tracked() else []


class _Record(NamedTuple):
    """An operation as it was. A new one may come to have its address, but hardly all the rest."""

    handle: Any
    address: int
    values: list[int]
    name: str
    location: Any
    constant: Any


def _record(op: Any) -> _Record:
    values = list(op.results)
    for index in range(len(op.regions)):
        values += [argument for block in op.regions[index].blocks for argument in block.arguments]
    is_constant = not len(op.operands) and "value" in op.attributes
    constant = op.attributes["value"] if is_constant else None
    return _Record(op, address(op), list(map(address, values)), op.name, op.location, constant)


class Snapshot:
    """The operations under `root` whose handles are in use, from just before native code runs.

    Leaving its `with` block, or `invalidate_freed`, invalidates the handles of those that are gone.
    """

    def __init__(self, host: Host, root: Any, *, with_root: bool = False) -> None:
        self._host, self._root = host, root
        handles = [each for each in handles_in(host, root) if with_root or each != root]
        self._records = list(map(_record, [*handles, root] if with_root else handles))
        host.invalidate_inside(root)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.invalidate_freed()

    def invalidate_freed(self) -> None:
        """Call it when the native code has returned."""
        if self._records and is_valid(self._root):
            present = set(links_of(self._host).addresses(self._root))
            self._records = [
                each
                for each in self._records
                if each.address not in present or self._is_another(each)
            ]
        self.invalidate_all()

    def invalidate_all(self) -> None:
        """Call it when the root has been freed."""
        while self._records:
            record = self._records.pop()
            self._host.invalidate([record.handle])
            _native.note_freed(record.handle, record.address, record.values, _check(self._host))

    def _is_another(self, old: _Record) -> bool:
        if self._host.is_before_22 or not is_valid(old.handle):
            return False
        new = _record(old.handle)
        stripped = self._host.ir.Location.unknown(old.handle.context)
        is_alike = new.name == old.name and new.constant == old.constant
        return not (is_alike and new.location in (old.location, stripped))


def _clone(original: Callable[..., Any], op: Any, /, *args: Any, **kwargs: Any) -> Any:
    address(op)  # It raises for an invalid handle, which the host's `clone` overlooks.
    return original(op, *args, **kwargs)


@functools.cache
def _check(host: Host) -> Callable[[Any], None]:
    """A function that refuses a freed value. From now on, methods that take values call it."""
    owner_of = host.ir.Value.owner.fget
    for path in _TAKING_VALUES:
        hook(host, path)
    hook(host, "_OperationBase.clone", watcher=_clone)
    for name in ("OpOperandList", "OpResultList", "OpSuccessors"):
        # These notice an invalid operation, but then let their exception end the process.
        kind = getattr(host.extension.ir, name)
        if isinstance(vars(kind).get("__getitem__"), types.WrapperDescriptorType | None):
            kind.__getitem__ = _native.catching_subscript(kind)
            hook(host, f"{name}.__getitem__")

    def check(value: Any) -> None:
        # This follows no pointer of the value's. It leads to the handle that the value came from.
        try:
            owner = owner_of(value)
            if is_valid(owner.owner if isinstance(owner, host.ir.Block) else owner.operation):
                return
        except RuntimeError:
            pass
        raise RuntimeError(
            "this value has been invalidated, since its operation was erased; "
            "find or build it again, instead of keeping it"
        )

    return check
