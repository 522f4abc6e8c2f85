"""Setting a context up from ``--irdl-file`` and ``setup_context``.

MLIR ends the process when an IRDL operation or type is defined twice, and nothing tells what a
``setup_context`` is about to define. So each is first tried in a child process.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...engine.planning.checks import has_dialect
from ...host import Host
from ...host.internals.forking import survives
from ...ir.symbols import name_of
from ...ir.walk import find
from ...model.ir import IR
from ..console.errors import CommandError


class Setup(NamedTuple):
    """One thing that is done to each new context."""

    who: str
    run: Callable[[Any], object]
    dialects: Sequence[str] = ()
    """Those that it defines, as far as is known."""


def new_dialects(context: Any, module: IR, who: str) -> list[str]:
    """The dialects that an IRDL module defines. Raises if the context has one already."""
    names = [name_of(dialect) for dialect in find(module, "irdl.dialect")]
    for name in names:
        if has_dialect(context, name):
            raise CommandError(f"{who} defines '{name}', which is a dialect already")
    return names


def check_setup(
    host: Host, context: Any, setup: Setup, earlier: Sequence[Setup], blank: Callable[[], Any]
) -> None:
    """Raises if `setup` would end the process. `blank` makes a context with nothing set up."""
    if not host.imported_native("_mlirDialectsIRDL") or _survives(lambda: context, setup):
        return
    if not _survives(blank, setup):
        raise CommandError(
            f"{setup.who} crashes {host.package}; if it loads an IRDL dialect, it must do so "
            "only once, and under a name that the host does not have"
        )
    other = next((each for each in earlier if not _survives(blank, each, setup)), earlier[0])
    what = f"the dialect '{other.dialects[0]}'" if len(other.dialects) == 1 else "a dialect"
    raise CommandError(
        f"{what} is loaded twice, by {other.who} and by {setup.who}; leave one of them out"
    )


def _survives(make_context: Callable[[], Any], *setups: Setup) -> bool:
    def attempt() -> None:
        context = make_context()
        with contextlib.suppress(Exception, SystemExit):  # The real call will raise it again.
            for each in setups:
                each.run(context)

    return survives(attempt)
