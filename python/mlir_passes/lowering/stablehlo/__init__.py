"""The operations of StableHLO that its own conversion to linalg leaves, or gets wrong."""

from __future__ import annotations

from typing import Any

from ..building.text import rewrite
from ..faults import stablehlo as faults
from . import (
    accumulators,
    algebra,
    calls,
    control_flow,
    dynamic,
    fourier,
    indexing,
    padding,
    simple,
    sliding,
    sorting,
    windows,
)

_MODULES = (
    *(faults, accumulators, algebra, control_flow, dynamic, fourier, indexing, padding),
    *(simple, sliding, sorting, windows),
)


def expand_stablehlo_ops(op: Any) -> None:
    """Rewrites control flow, sorting, scattering, FFTs, solvers and dynamic shapes as loops."""
    rewrite(op, *calls.PATTERNS)  # The other patterns look into the regions.
    rewrite(op, *calls.PATTERNS, *(each for module in _MODULES for each in module.PATTERNS))
