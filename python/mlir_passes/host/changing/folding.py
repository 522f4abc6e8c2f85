"""MLIR's folding and removal of dead code, which is its greedy driver with no patterns."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress

from ...model.ir import Context, Operation
from ..bindings import EXTENSION
from ..host import Host


def folder(host: Host, context: Context) -> Callable[[Operation], None]:
    """A function that folds all under a valid operation. It may be called inside a native run."""
    rewrite = getattr(sys.modules[host.package + EXTENSION], "rewrite", None)
    if not hasattr(rewrite, "RewritePatternSet"):
        return _canonicalizer(host, context)
    assert rewrite is not None
    nothing = rewrite.RewritePatternSet(context).freeze()

    def fold(op: Operation) -> None:
        with suppress(RuntimeError):  # It did not converge, which `canonicalize` accepts too.
            rewrite.apply_patterns_and_fold_greedily(op, nothing)

    return fold


def _canonicalizer(host: Host, context: Context) -> Callable[[Operation], None]:
    """Before MLIR 22, the driver takes only a module. A pass can have all patterns filtered out."""
    manager = host.passmanager.PassManager("any", context)
    manager.add("canonicalize{enable-patterns=none top-down=false}")
    manager.enable_verifier(False)
    run: Callable[[Operation], None] = manager.run
    return run
