"""Choosing what programs are made from, so that the pipeline has something to do in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...ir.defined.table import dialects_in
from ...ir.walk import op_counts
from ...lowering.goal import dialect_of
from ...model.errors import did_you_mean, quoted
from ...model.steps.data import StepData, all_steps
from ...rewriting.greedy.pairs import as_pattern
from ...trials.packed import Packed
from .generating.hints import Hints
from .generating.programs import DIALECTS, Target
from .patterns import body_of
from .sources import Sources


def sources_for(
    context: Any,
    steps: Iterable[StepData],
    examples: Sequence[Any],
    dialects: Sequence[str],
    seed: int,
) -> Sources:
    """With no `dialects`, they are those of the patterns or the examples, or else all."""
    defined = dialects_in(context)
    known = [name for name in DIALECTS if _has_dialect(context, name)] + list(defined)
    for name in dialects:
        if name not in known and not _has_dialect(context, name):
            advice = did_you_mean(name, known) or f"there are {', '.join(known)}"
            raise ValueError(f"the host has no dialect {quoted(name)}; {advice}")

    bodies = [body for step in all_steps(steps) if (body := body_of(step)) is not None]
    is_ours = [type(body).__module__.startswith("mlir_passes.") for body in bodies]
    with_patterns = [body for body, ours in zip(bodies, is_ours, strict=True) if ours]
    patterns = [as_pattern(p) for body in with_patterns for p in getattr(body, "patterns", ())]
    targets = tuple(Target(p.roots, p.operands, Hints.of([p.function])) for p in patterns)
    if not dialects and examples:
        used = {dialect_of(name) for each in examples for name in op_counts(each)}
        used -= {"builtin", "func"}
        dialects = sorted(used) if used <= set(known) else ()
    elif not dialects:
        named = {dialect_of(name) for each in patterns for name in each.names}
        dialects = known if not named or "*" in named else sorted(named)

    code = [body for body, ours in zip(bodies, is_ours, strict=True) if not ours]
    code += [op.view for d in dialects if d in defined for op in defined[d].operations.values()]
    return Sources(seed, tuple(dialects), targets, Hints.of(code), tuple(map(Packed.of, examples)))


def _has_dialect(context: Any, name: str) -> bool:
    try:
        context.get_dialect_descriptor(name)
    except ValueError:
        return False
    return True
