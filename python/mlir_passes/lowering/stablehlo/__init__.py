"""The operations of StableHLO that its own conversion to linalg leaves, or gets wrong."""

from __future__ import annotations

from typing import Any

from ..building.text import rewrite
from . import algebra, control_flow, dynamic, fourier, indexing, simple, sorting, windows


def expand_stablehlo_ops(op: Any) -> None:
    """Rewrites control flow, sorting, scattering, FFTs, solvers and dynamic shapes as loops."""
    modules = algebra, control_flow, dynamic, fourier, indexing, simple, sorting, windows
    rewrite(op, *(each for module in modules for each in module.PATTERNS))
