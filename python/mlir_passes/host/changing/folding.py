"""MLIR's greedy driver, which also folds and removes dead code. It may run inside a native run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...model.ir import Context, Operation
from ..host import Host


def has_python_patterns(host: Host) -> bool:
    """They came with MLIR 22."""
    return hasattr(_rewrite(host), "RewritePatternSet")


def _rewrite(host: Host) -> Any:
    return getattr(host.extension, "rewrite", None)


def greedy_driver(
    host: Host, context: Context, pairs: Iterable[tuple[str, Callable[[Any, Any], bool]]]
) -> Callable[[Operation], bool]:
    """A function that runs it under an operation, and returns whether it converged."""
    rewrite = _rewrite(host)
    patterns = rewrite.RewritePatternSet(context)
    for root, function in pairs:
        patterns.add(root, function)
    frozen = patterns.freeze()

    def run(op: Operation) -> bool:
        try:
            rewrite.apply_patterns_and_fold_greedily(op, frozen)
        except RuntimeError as error:
            if "converge" not in str(error):
                raise
            return False
        return True

    return run


def folder(host: Host, context: Context) -> Callable[[Operation], object]:
    """A function that runs it with no patterns."""
    if has_python_patterns(host):
        return greedy_driver(host, context, ())
    # The older driver takes only a module, and only patterns in PDL.
    manager = host.passmanager.PassManager("any", context)
    manager.add("canonicalize{enable-patterns=none top-down=false}")
    manager.enable_verifier(False)
    run: Callable[[Operation], object] = manager.run
    return run
