"""The environment variables, and the quick look at them that every run takes."""

from __future__ import annotations

import os
from collections.abc import Sequence

BEFORE = "MLIR_PASSES_PRINT_BEFORE"
AFTER = "MLIR_PASSES_PRINT_AFTER"
CHANGED = "MLIR_PASSES_PRINT_CHANGED"
ELIDE = "MLIR_PASSES_PRINT_ELIDE"
DUMP_DIR = "MLIR_PASSES_DUMP_DIR"
TIMING = "MLIR_PASSES_TIMING"


def requested_instruments() -> Sequence[object]:
    """The instruments that the environment asks for now."""
    if not any(map(os.environ.get, (BEFORE, AFTER, CHANGED, DUMP_DIR, TIMING))):
        return ()
    from .environment import instruments

    return instruments()
