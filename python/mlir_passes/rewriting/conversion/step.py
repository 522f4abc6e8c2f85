"""The step that `conversion_pass` makes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ...engine.body import PassBody
from ...engine.guard import check_links, guard_of
from ...engine.planning.checks import check_operations
from ...engine.replay.references import home_of
from ...engine.running.calls import ExternalPass
from ...host import Host
from ...host.changing.links import address
from ...host.internals.dialect_modules import settle_dialects
from ...ir.defined.table import pure_names
from ...ir.walk import as_name, find, op_counts
from ...model.errors import pipeline_error, quoted
from ...model.ir import Context, Operation
from ...model.step import Step
from ...model.steps.actions import name_of
from ..dead_code import remove_unused
from ..pattern import Pattern
from ..rewriter import Rewriter
from .applying import Applying
from .attributes import Attributes
from .retyping import Retyping
from .types import TypeMap
from .values import Values


@dataclass(frozen=True)
class Conversion(PassBody):
    """The body of a conversion pass. Stored pickles name this class and its fields."""

    name: str
    patterns: tuple[Pattern, ...]
    types: Callable[[Any], Any] | None
    illegal: tuple[str, ...]

    def __call__(self, op: Operation, pass_: ExternalPass) -> None:
        with guard_of(op, self.name) as guard:
            settle_dialects(guard.host.extension, op_counts(op))
            values = Values(guard, TypeMap(guard.ir, self.types))
            attributes = Attributes(values, op)
            retyping = Retyping(values, attributes)
            roots = [root for pattern in self.patterns for root in pattern.roots]
            # Until `apply`, the new operations only stand beside the old ones.
            with Rewriter(guard) as whole:
                try:
                    if self.patterns:
                        with Rewriter(guard, self.patterns, pass_) as rewriter:
                            Applying(rewriter, values, attributes, roots, self.illegal).run(op)
                        check_links(guard)
                    retyping.plan(op, self.illegal, roots)
                except Exception:
                    whole.take_back()
                    raise
                if values.refused:
                    _report(op, values.refused, pass_)
                    whole.take_back()
                    return
            retyping.apply()
            remove_unused(guard, op, pure_names(op.context))

    def check(self, host: Host, context: Context, root: Operation | None) -> None:
        """Refuses an operation that the context does not know."""
        names = [name for pattern in self.patterns for name in pattern.names]
        check_operations(host, context, root, names, f"pass {self.name!r} has a pattern for")
        check_operations(host, context, root, self.illegal, f"pass {self.name!r} forbids")


def _report(root: Operation, refused: dict[int, str], pass_: ExternalPass) -> None:
    """One error for each kind of operation, at the first of them."""
    kinds: dict[str, list[Any]] = {}
    for op in [root, *find(root, "*")]:
        if address(op) in refused:
            kinds.setdefault(op.name, []).append(op)
    for name, (first, *others) in kinds.items():
        more = f" (and {len(others)} more)" if others else ""
        pass_.signal_pass_failure(
            f"cannot convert {name!r}{more}: {refused[address(first)]}", at=first
        )


def conversion_pass(
    patterns: Iterable[Pattern] | Pattern = (),
    name: str | None = None,
    *,
    types: Callable[[Any], Any] | None = None,
    illegal: str | type | Iterable[str | type] = (),
    op_name: str = "",
) -> Step:
    """A pass that converts the types of a program, and replaces operations by patterns.

    Operations that no pattern replaces are retyped where they stand, with their constants.

    Args:
        patterns: `@pattern`s that take `(op, operands)`. `op` still has its old types, and
            `operands` are the converted values, with a tuple where one became several or none.
            A pattern returns a converted value, or such a tuple, for each result.
        name: The name of the pass; by default that of the first pattern, or else of `types`.
        types: Gives a type's new type, a list of types, or `None` to keep it. For a shaped type
            that it keeps, it is asked about the element type.
        illegal: Operations, as `find` takes them, that fail the pass if they are left.
        op_name: The operation to nest the pass under.
    """
    if not isinstance(name, str | None):
        raise TypeError(f"the name of a pass is a str, got {quoted(name)}")
    if types is not None and not callable(types):
        raise TypeError(f"`types` is a function of a type, got {quoted(types)}")
    listed = tuple(patterns) if isinstance(patterns, Iterable) else (patterns,)
    for each in listed:
        if not isinstance(each, Pattern):
            raise TypeError(f"expected a function decorated with @pattern, got {quoted(each)}")
        if not each.takes(2):
            raise TypeError(f"in a conversion, pattern {each.name!r} must take (op, operands)")
    names = tuple(map(as_name, [illegal] if isinstance(illegal, str | type) else illegal))
    first = listed[0].function if listed else types
    if first is None and not names:
        raise pipeline_error("conversion_pass needs patterns, `types` or `illegal`")
    name = name or (name_of(first) if first else "conversion")
    return Conversion(name, listed, types, names).step(name, home_of(first), op_name)
