"""MLIR's greedy driver, which folds and removes dead code. It may run inside a native run."""

from __future__ import annotations

from ...model.ir import Operation
from ..host import Host
from .freeing import Snapshot


def fold(host: Host, root: Operation) -> None:
    """Runs it under `root` with no patterns."""
    rewrite = getattr(host.extension, "rewrite", None)
    with Snapshot(host, root):
        if rewrite is None or not hasattr(rewrite, "RewritePatternSet"):
            # Before MLIR 22, the driver takes only a module, and only patterns in PDL.
            manager = host.passmanager.PassManager("any", root.context)
            manager.add("canonicalize{enable-patterns=none top-down=false}")
            manager.enable_verifier(False)
            manager.run(root)
            return
        patterns = rewrite.RewritePatternSet(root.context)
        try:
            rewrite.apply_patterns_and_fold_greedily(root, patterns.freeze())
        except RuntimeError as error:
            if "converge" not in str(error):
                raise
