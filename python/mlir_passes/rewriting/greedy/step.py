"""The step that `pattern_pass` makes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...engine.body import PassBody
from ...engine.guard import guard_of
from ...engine.planning.checks import check_operations
from ...engine.replay.references import home_of
from ...engine.running.calls import ExternalPass
from ...host import Host
from ...ir.defined.table import pure_names
from ...ir.walk import as_name
from ...model.errors import pipeline_error, quoted
from ...model.ir import Context, Operation
from ...model.step import Step
from ...model.steps.actions import check_runs_when_called, name_of
from ..pattern import Pattern
from .driver import apply_patterns
from .pairs import Pair, as_pattern


@dataclass(frozen=True)
class Patterns(PassBody):
    """The body of a pattern pass. Stored pickles name this class, and all or two of its fields."""

    name: str
    patterns: tuple[Pattern | Pair, ...]
    fold: bool = True
    pure: tuple[str, ...] = ()
    max_rewrites: int | None = None

    def __call__(self, op: Operation, pass_: ExternalPass) -> None:
        patterns = list(map(as_pattern, self.patterns))
        pure = (*self.pure, *pure_names(op.context)) if self.fold else self.pure
        options: dict[str, Any] = {"fold": self.fold, "pure": pure, "pass_": pass_}
        with guard_of(op, self.name):
            apply_patterns(op, patterns, max_rewrites=self.max_rewrites, **options)

    def check(self, host: Host, context: Context, root: Operation | None) -> None:
        """Refuses an operation that the context does not know."""
        names = [*self.pure, *(name for each in self.patterns for name in as_pattern(each).names)]
        check_operations(host, context, root, names, f"pass {self.name!r} has a pattern for")


def _checked(each: Any) -> Pattern | Pair:
    if isinstance(each, Pattern):
        if not each.takes(1):
            raise TypeError(f"in a pattern_pass, pattern {each.name!r} must take (op)")
        return each
    root, function = each if isinstance(each, tuple | list) and len(each) == 2 else (None, None)
    root = getattr(root, "OPERATION_NAME", root)
    if not isinstance(root, str) or not callable(function):
        raise TypeError(
            "expected a pair (operation name, function), or a function decorated with @pattern; "
            f"got {quoted(each)}"
        )
    check_runs_when_called(function)
    return root, function


def pattern_pass(
    patterns: Iterable[Pattern | tuple[Any, Callable[[Any, Any], object]]]
    | Mapping[Any, Callable[[Any, Any], object]]
    | Pattern,
    name: str | None = None,
    *,
    op_name: str = "",
    fold: bool = True,
    pure: str | type | Iterable[str | type] = (),
    max_rewrites: int | None = None,
) -> Step:
    """A pass that applies patterns until nothing changes, to new operations too.

    Args:
        patterns: `@pattern`s, or pairs of an operation's name or op view class and a function
            `(op, rewriter)`, which as in the host returns `True` if it does not apply.
        name: The name of the pass; by default that of the first function.
        op_name: The operation to nest the pass under.
        fold: Whether to run MLIR's folding and removal of dead code too.
        pure: Operations, as `find` takes them, to remove if their results are unused.
        max_rewrites: After how many rewrites to stop with a warning, on each operation that the
            pass runs on. The default grows with the IR.
    """
    if not isinstance(name, str | None):
        raise TypeError(f"the name of a pass is a str, got {quoted(name)}")
    if not isinstance(max_rewrites, int | None):
        raise TypeError(f"`max_rewrites` is an int or None, got {quoted(max_rewrites)}")
    if max_rewrites is not None and max_rewrites < 0:
        raise ValueError(f"`max_rewrites` cannot be negative, got {max_rewrites}")
    given = patterns.items() if isinstance(patterns, Mapping) else patterns
    listed = tuple(map(_checked, [given] if callable(given) else given))
    if not listed:
        raise pipeline_error("pattern_pass needs at least one pattern")
    names = tuple(map(as_name, [pure] if isinstance(pure, str | type) else pure))
    first = listed[0].function if isinstance(listed[0], Pattern) else listed[0][1]
    name = name or name_of(first)
    return Patterns(name, listed, fold, names, max_rewrites).step(name, home_of(first), op_name)
