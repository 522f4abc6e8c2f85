"""Making a pass of rewrite patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..engine.body import PassBody
from ..engine.planning.checks import has_dialect, is_registered
from ..engine.replay.references import home_of
from ..engine.running.calls import ExternalPass
from ..host import Host, host_of
from ..host.rewrite import apply_greedily, rewrite_module
from ..model.errors import add_note, did_you_mean, pipeline_error, quoted, warn
from ..model.step import Step
from ..model.steps.actions import name_of

Pattern = Callable[[Any, Any], object]


@dataclass(frozen=True)
class Patterns(PassBody):
    """The body of a pattern pass. It is a class so that it pickles."""

    name: str
    patterns: tuple[tuple[str, Pattern], ...]

    def __call__(self, op: Any, pass_: ExternalPass) -> None:
        host = host_of(op)
        raised: list[BaseException] = []

        def guard(root: str, pattern: Pattern) -> Pattern:
            # An exception must not unwind through the driver, so it only ends the matching.
            def guarded(matched: Any, rewriter: Any) -> bool:
                if raised:
                    return True
                try:
                    with matched.operation.location, rewriter.ip:
                        return bool(pattern(matched, rewriter))
                except BaseException as error:
                    add_note(error, f"in pattern {name_of(pattern)!r}, on {root}")
                    raised.append(error)
                    return True

            return guarded

        converged = apply_greedily(host, op, [(r, guard(r, f)) for r, f in self.patterns])
        if raised:
            raise raised.pop()
        if not converged:
            warn(
                f"the patterns of {self.name!r} did not converge; "
                "a pattern that does not apply must return True"
            )

    def check(self, host: Host, context: Any, op: Any) -> None:
        """Refuses a host without patterns, and a root that the context does not know."""
        if rewrite_module(host) is None:
            raise pipeline_error(
                f"pass {self.name!r} needs Python rewrite patterns, which {host.package} lacks",
                None,
                "they came with MLIR 22; here, write a pass that loops over find(op, name)",
            )
        for root, _ in self.patterns:
            known = has_dialect(context, root) or not context.allow_unregistered_dialects
            if known and not is_registered(context, root):
                what = f"pass {self.name!r} has a pattern for the unknown operation {root!r}"
                present = host.backend.op_counts(op) if op is not None else {}
                raise pipeline_error(what, None, did_you_mean(root, present))


Patterns.__module__ = "mlir_passes.engine.patterns"  # Where stored pickles look for it.


def pattern_pass(
    patterns: Iterable[tuple[Any, Pattern]] | Mapping[Any, Pattern],
    name: str | None = None,
    *,
    op_name: str = "",
) -> Step:
    """A pass that applies rewrite patterns with MLIR's greedy driver, which also folds.

    Args:
        patterns: Pairs of an operation's name or op view class, and a function `(op, rewriter)`.
            As in the host, the function returns `True` if it does not apply. While it runs, the
            operation's location and the rewriter's insertion point are current.
        name: The name of the pass; by default that of the first function.
        op_name: The operation to nest the pass under.
    """
    if not isinstance(name, str | None):
        raise TypeError(f"the name of a pass is a str, got {quoted(name)}")
    pairs = []
    for pair in patterns.items() if isinstance(patterns, Mapping) else patterns:
        root, function = pair if isinstance(pair, tuple | list) and len(pair) == 2 else (None, None)
        root = getattr(root, "OPERATION_NAME", root)
        if not isinstance(root, str) or not callable(function):
            raise TypeError(f"expected a pair (operation name, function), got {quoted(pair)}")
        pairs.append((root, function))
    if not pairs:
        raise pipeline_error("pattern_pass needs at least one pattern")
    name = name or name_of(pairs[0][1])
    return Patterns(name, tuple(pairs)).step(name, home_of(pairs[0][1]), op_name)
