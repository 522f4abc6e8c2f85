"""Making operations and modules."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ....host.changing.handles import track
from ....host.changing.links import address
from ....host.changing.mutators import call_with_guard
from ..guard import Guard
from .checks import Method, check_insertion_point, check_not_erased, check_usable, guarded_op


def build(guard: Guard, original: Method, /, *args: Any, **kwargs: Any) -> Any:
    """Any call that makes an operation and inserts it at `ip`, or else at the current point."""
    if point := _insertion_point(guard, args, kwargs):
        check_insertion_point(guard, point)
    for cursor in guard.cursors:
        cursor.look_ahead()
    made = original(*args, **kwargs)
    adopt(guard, args[0] if made is None else made)
    return made


def _insertion_point(guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    kind, point = guard.ir.InsertionPoint, kwargs.get("ip")
    if "ip" not in kwargs:
        point = next((each for each in args if each is False or isinstance(each, kind)), None)
    if point is None:
        with suppress(ValueError):
            return kind.current
    return point if isinstance(point, kind) else None


def adopt(guard: Guard, made: Any) -> None:
    """Checks and notes an operation that has just been made."""
    op = made.operation
    if op.context is not guard.context:
        return
    roots = guard.links.roots(op)
    if roots != [guard.outermost]:
        if roots[0] == address(op):
            guard.hold(op, "built")
        if guard.opened and guard.opened.address in roots:
            used = [*op.operands, *op.successors]
            guard.bury(op)
            for each in used:
                check_usable(guard, each)
        guard.note(op)
    if len(op.successors):
        guard.may_have_strays = True
    if roots[0] == guard.outermost:
        track([op], guard.owner)
    if guard.listener:
        guard.listener.built.append(op)


def clone(guard: Guard, original: Method, op: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The copy uses whatever `op` uses from outside itself."""
    if source := guarded_op(guard, op):
        check_not_erased(guard, source, "clone")
        guard.note(source)
        point = _insertion_point(guard, args, kwargs)
        if point and point.ref_operation is None and guard.has_inner_uses(source):
            # The host may refuse the end of a block, and would then free the copy.
            copy = build(guard, original, op, ip=False)
            call_with_guard(guard, point.insert, copy)
            return copy
    return build(guard, original, op, *args, **kwargs)


def parse(guard: Guard, original: Method, /, *args: Any, **kwargs: Any) -> Any:
    """A parsed operation is detached."""
    made = original(*args, **kwargs)
    adopt(guard, made)
    return made


def integer(guard: Guard, original: Method, /, type: Any, value: Any) -> Any:
    """`IntegerAttr.get`, which aborts on another type, as that of a pattern's result may be."""
    ir = guard.ir
    if isinstance(type, ir.Type) and not isinstance(
        type.maybe_downcast(), ir.IntegerType | ir.IndexType
    ):
        raise guard.error(
            f"cannot make an IntegerAttr of type {type}",
            "use a FloatAttr for a float, and a DenseElementsAttr for a tensor or a vector",
        )
    return original(type, value)


def make_module(guard: Guard, original: Method, /, *args: Any, **kwargs: Any) -> Any:
    """Keeps the module, which the handles of its contents do not."""
    module = original(*args, **kwargs)
    if module.context is guard.context:
        guard.hold(module, "module")
    return module
