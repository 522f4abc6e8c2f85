"""The passes that keep a program from the faults of the host's passes that come after them."""

from __future__ import annotations

from typing import Any

from ...ir.structure import verifies
from ...ir.walk import find
from ...rewriting.pattern import Pattern
from ..building.text import rewrite, run
from . import (
    arithmetic,
    blocks,
    bufferization,
    control_flow,
    loops,
    padding,
    tosa,
    translation,
    vectors,
)

FOLDED = (*arithmetic.FOLDED, bufferization.identity_transpose)
"""Those that have to come before any step that folds, since such a step folds every dialect."""
EARLY = (
    *bufferization.PATTERNS,
    blocks.repeated_successor,
    blocks.argument_of_a_block,
    *padding.PATTERNS,
    *FOLDED,
    *vectors.PATTERNS,
)
LATE = (*control_flow.PATTERNS, *arithmetic.PATTERNS)


def roots_of(patterns: tuple[Pattern, ...]) -> str:
    """The operations that the patterns are for, as a row of the known order takes them."""
    return " ".join(root for each in patterns for root in each.roots)


def _rewrite_indices(op: Any, patterns: tuple[Pattern, ...]) -> None:
    """`rewrite`, for patterns that may change how an affine operation's index is computed."""
    if rewrite(op, *patterns) and find(op, "affine.*") and not verifies(op):
        run(op, "lower-affine")  # An index that a comparison has chosen is no symbol any more.


def avoid_tosa_faults(op: Any) -> None:
    """Rewrites or marks what TOSA's passes would get wrong. `mp-finish-tosa` must follow."""
    rewrite(op, *tosa.PATTERNS)
    _rewrite_indices(op, FOLDED)


def avoid_early_faults(op: Any) -> None:
    """Rewrites what bufferization, a folder or the lowering of vectors would get wrong."""
    _rewrite_indices(op, EARLY)


def avoid_loop_faults(op: Any) -> None:
    """Keeps bufferization from writing to constants, or to what a loop's next round reads."""
    if loops.has_loops_on_tensors(op):
        rewrite(op, *loops.PATTERNS)


def avoid_late_faults(op: Any) -> None:
    """Rewrites what the conversion to branches, or of arithmetic, would get wrong."""
    rewrite(op, *LATE)


def avoid_translation_faults(op: Any) -> None:
    """Rewrites what would be translated wrongly from the LLVM dialect, or compiled wrongly."""
    if patterns := translation.needed_patterns(op):
        rewrite(op, *patterns)
