"""`find`, `producer` and `constant` as users get them: typed, and wary of misspelled names.

The library's own passes use those of `ir/`, since they ask for operations that only some versions
of a dialect have.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeVar, overload

from ..host.changing.handles import hand_out
from ..ir import queries, walk
from ..ir.defined.table import dialects_in, operations_in
from ..model.errors import did_you_mean, warn
from ..model.ir import IR, Context, Operation, OpView, Value

if TYPE_CHECKING:
    from numpy.typing import NDArray

_View = TypeVar("_View")
Number = int | float | complex


class _Defined(Protocol):
    """An operation of a dialect that is written in Python."""

    _definition: ClassVar[Any]


class _Generated(Protocol):
    """An op view of the host's. A type checker may take its base for `Any`, which has all names."""

    _ODS_REGIONS: ClassVar[Any]


_Own = TypeVar("_Own", bound=_Defined)


@overload
def find(op: IR, name: type[_Generated], /, *names: str | type) -> list[Operation]: ...
@overload
def find(op: IR, name: type[_Own], /, *names: type[_Own]) -> list[_Own]: ...  # type: ignore[overload-overlap]
@overload
def find(op: IR, *names: str | type) -> list[Operation]: ...
def find(op: IR, *names: Any) -> list[Any]:
    """The operations strictly under `op` that have one of these names, in pre-order.

    An op view class stands for its name, `"arith.*"` for a dialect, and `"*"` for everything. The
    results are `ir.Operation`s; `.opview` gives the dialect's class. Asked only for the classes of
    a `Dialect`, it gives those. They keep their module alive, and raise once a pass has erased
    their operation.
    """
    found = walk.find(op, *names)
    if len(names) > 1 or not found:
        for name in map(walk.as_name, names):
            if _is_misspelled(op.operation.context, name) and all(o.name != name for o in found):
                advice = did_you_mean(name, walk.op_counts(op))
                warn(
                    f"the dialect of {name!r} has no such operation" + f"; {advice}" * bool(advice)
                )
    if all(hasattr(name, "_definition") for name in names):
        return [each.opview for each in found]
    return found


def _is_misspelled(context: Context, name: str) -> bool:
    if name[-1] == "*" or context.is_registered_operation(name):
        return False
    if name.partition(".")[0] in dialects_in(context):
        return name not in operations_in(context)
    try:
        context.get_dialect_descriptor(name.partition(".")[0])
    except ValueError:
        return False
    return not context.is_registered_operation(name)  # Its dialect may just have been loaded.


@overload
def producer(value: Value, name: type[_View], /) -> _View | None: ...  # type: ignore[overload-overlap]
@overload
def producer(value: Value, *names: str | type) -> OpView | None: ...
def producer(value: Value, *names: Any) -> object:
    """The op view that defines `value`, if it has one of these names; otherwise `None`.

    The names are those that `find` takes. With none, any operation will do.
    """
    view = queries.producer(value, *names)
    if view is not None:
        hand_out(view.operation)
    return view


@overload
def constant(value: object, *, splat: Literal[True]) -> Number | None: ...
@overload
def constant(value: object, *, splat: bool = False) -> Number | NDArray[Any] | None: ...
def constant(value: object, *, splat: bool = False) -> object:
    """The Python number or read-only NumPy array that a value or an attribute stands for.

    It is `None` if that is no constant, or if its data was elided. Signless integers are read as
    signed, and `i1` as `bool`. With `splat`, it is a Python number for a scalar and for a tensor or
    a vector whose elements are all the same, and `None` for anything else.
    """
    return queries.constant(value, splat=splat)
