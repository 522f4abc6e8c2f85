"""The four questions that a lower room has for a higher one.

Each is answered by a function that is named here and loaded on first use, as a plug-in is. So no
answer depends on what happens to have been imported.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def _provider(module: str, name: str) -> Callable[..., Any]:
    def ask(*arguments: Any) -> Any:
        return getattr(importlib.import_module(f"mlir_passes.{module}"), name)(*arguments)

    return ask


native_kind: Callable[[str], str | None] = _provider("host.discovery", "kind_in_loaded_hosts")
"""Whether a loaded host has a "pass" or a "pipeline" of this name."""

builtin_entries: Callable[[], Mapping[str, Any]] = _provider("lowering.builtin", "entries")
"""The names of the library's own passes and pipelines, each with a function that loads it."""

requested_instruments: Callable[[], Sequence[Any]] = _provider("instruments.environment", "current")
"""The instruments that environment variables ask for."""

dialect_run: Callable[..., Any] = _provider("dialects.steps.run", "DialectRun")
"""The run for a context that has a dialect in Python."""
