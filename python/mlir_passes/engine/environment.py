"""The environment variables, each of which can be switched off."""

from __future__ import annotations

import os

from ..host.backends.base import any_variable_set

BEFORE = "MLIR_PASSES_PRINT_BEFORE"
AFTER = "MLIR_PASSES_PRINT_AFTER"
CHANGED = "MLIR_PASSES_PRINT_CHANGED"
ELIDE = "MLIR_PASSES_PRINT_ELIDE"
DUMP_DIR = "MLIR_PASSES_DUMP_DIR"
TIMING = "MLIR_PASSES_TIMING"
REPRODUCER_DIR = "MLIR_PASSES_REPRODUCER_DIR"

_REQUESTS = BEFORE, AFTER, CHANGED, DUMP_DIR, TIMING, REPRODUCER_DIR
_OFF = ("", "0", "false", "no", "off")


def has_requests() -> bool:
    """The quick look that every run takes: whether any variable may ask to observe it."""
    return any_variable_set(_REQUESTS)


def setting(variable: str) -> str:
    """A variable's value, or nothing if it is unset or switched off."""
    value = os.environ.get(variable, "").strip()
    return "" if value.lower() in _OFF else value


def folder_setting(variable: str) -> str:
    """The same for a folder. A `~` that no shell has expanded is the home folder."""
    value = setting(variable)
    return value and os.path.expanduser(value)
