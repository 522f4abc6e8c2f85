"""Testing passes with lit, FileCheck and pytest."""

import importlib as _importlib
import typing as _typing

__all__ = ["check_lines", "configure_lit", "filecheck"]

if _typing.TYPE_CHECKING:
    from .assertions import check_lines, filecheck
    from .suite import configure_lit
else:
    # Every run of pytest or of `mlir-passes opt` imports this package, so names load on first use.
    _MODULES = {"check_lines": ".assertions", "filecheck": ".assertions", "configure_lit": ".suite"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_importlib.import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return list(__all__)
