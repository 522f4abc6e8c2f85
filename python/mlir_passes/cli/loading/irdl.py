"""Loading IRDL dialects from ``--irdl-file`` and ``setup_context``. A second definition aborts."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...engine.planning.checks import has_dialect
from ...host import Host
from ...host.opt_tool.contexts import irdl_loader
from ...ir.symbols import name_of
from ...ir.walk import find
from ...model.ir import IR
from ..console.errors import CommandError


class Definitions:
    """Who has defined what in one new context. A dialect may be defined in several parts."""

    def __init__(self, host: Host, context: Any) -> None:
        self._host = host
        self._context = context
        self._by: dict[tuple[str, ...], str] = {}

    def add(self, module: IR, who: str) -> None:
        """Raises if MLIR would abort on loading `module`."""
        for dialect in find(module, "irdl.dialect"):
            name = name_of(dialect)
            if (name,) not in self._by and has_dialect(self._context, name):
                raise CommandError(f"{who} defines '{name}', which is a dialect already")
            self._by[name,] = who
            for part in find(dialect, "irdl.operation", "irdl.type", "irdl.attribute"):
                key = name, part.name, name_of(part)
                if key in self._by:
                    raise CommandError(
                        f"the dialect '{name}' is loaded twice, by {self._by[key]} and by {who}; "
                        "leave one of them out"
                    )
                self._by[key] = who

    @contextmanager
    def checking(self, who: str) -> Iterator[None]:
        """In the block, the host's `load_dialects` calls `add`, whichever module imported it."""
        load = irdl_loader(self._host)
        if load is None:
            yield
            return

        def checked(module: Any) -> None:
            if getattr(module, "context", None) is self._context:
                self.add(module, who)
            load(module)

        _rebind(load, checked)
        try:
            yield
        finally:
            _rebind(checked, load)


def _rebind(old: Callable[[Any], None], new: Callable[[Any], None]) -> None:
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if names.get("load_dialects") is old:
            names["load_dialects"] = new
