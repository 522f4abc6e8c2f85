"""Keeping the host from looking, again and again, for a dialect's Python module.

Before it hands out an op view, or a value or a type of a dialect, the host imports that dialect's
module. It remembers only a success. So for a dialect without one, as IRDL's are, each `op.result`
searches the import path, and takes some seventy times as long.

A host cannot be made to forget such a success. So it is told only while a pass or a dialect of ours
needs it, and from then on we do its looking: once for each pass, and not for each operation.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
import types
from collections.abc import Iterable
from typing import Any

_settled: set[tuple[Any, str]] = set()


def settle_dialects(extension: Any, names: Iterable[str]) -> None:
    """Has the host count the dialects of these operations as imported, if they have no module."""
    prefixes = tuple(extension.globals.dialect_search_modules)
    for dialect in {name.partition(".")[0] for name in names if "." in name}:
        _settle(extension, dialect, prefixes, tuple(sys.path))


@functools.cache
def _settle(extension: Any, dialect: str, prefixes: tuple[str, ...], _: object) -> None:
    """It runs again when the places to search have changed."""
    paths = [f"{prefix}.{dialect}" for prefix in prefixes]
    if found := next(filter(_exists, paths), None):
        if (extension, dialect) in _settled:
            importlib.import_module(found)
    elif paths:
        _settled.add((extension, dialect))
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
