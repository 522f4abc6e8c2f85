"""Keeping the host from looking, again and again, for a dialect's Python module.

Before it hands out an op view, or a value or a type of a dialect, the host imports that dialect's
module. It remembers only a success. So for a dialect without one, as IRDL's are, each `op.result`
searches the import path, and takes some seventy times as long.
"""

from __future__ import annotations

import functools
import importlib.util
import sys
import types
from collections.abc import Iterable
from typing import Any


def settle_dialects(extension: Any, names: Iterable[str]) -> None:
    """Has the host count the dialects of these operations as imported, if they have no module."""
    for name in names:
        if "." in name:
            _settle(extension, name.partition(".")[0])


@functools.cache
def _settle(extension: Any, dialect: str) -> None:
    paths = [f"{prefix}.{dialect}" for prefix in extension.globals.dialect_search_modules]
    if paths and not any(map(_exists, paths)):
        sys.modules[paths[0]] = types.ModuleType(paths[0])
        try:
            extension.globals._check_dialect_module_loaded(dialect)
        finally:
            sys.modules.pop(paths[0], None)


def _exists(path: str) -> bool:
    try:
        return path in sys.modules or importlib.util.find_spec(path) is not None
    except ImportError:  # Its package is missing.
        return False
