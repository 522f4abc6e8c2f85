"""The host's Python rewrite patterns, which came with MLIR 22."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable
from typing import Any

from ..model.ir import Operation
from .host import Host


def rewrite_module(host: Host) -> Any:
    """`<package>.rewrite`, or `None` if the host has no Python patterns."""
    for name in (f"{host.package}.rewrite", f"{host.package}._mlir_libs._mlir.rewrite"):
        try:
            module = importlib.import_module(name)
        except ImportError:
            continue
        if hasattr(module, "RewritePatternSet"):
            return module
    return None


def apply_greedily(
    host: Host, op: Operation, patterns: Iterable[tuple[str, Callable[[Any, Any], object]]]
) -> bool:
    """Runs the greedy driver under `op`, and returns whether it converged."""
    rewrite = rewrite_module(host)
    pattern_set = rewrite.RewritePatternSet(op.context)
    for root, function in patterns:
        pattern_set.add(root, function)
    try:
        rewrite.apply_patterns_and_fold_greedily(op, pattern_set.freeze())
    except RuntimeError as error:
        if "converge" not in str(error):
            raise
        return False
    return True
