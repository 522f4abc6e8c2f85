"""Warning of a nest under which nothing ran, where that is probably a mistake."""

from __future__ import annotations

from ...model.errors import warn
from ...model.ir import Operation
from ...model.steps.data import print_nested
from ...model.steps.nesting import MODULE
from .calls import describe
from .state import Run

Nesting = tuple[str, ...]


def idle_nests(run: Run, nests: set[Nesting]) -> set[Nesting]:
    """Those of `nests` that select nothing, although the nest around them does."""
    selects = run.host.backend.selects
    return {n for n in nests if not selects(run.root, n) and selects(run.root, n[:-1])}


def warn_of_idle_nests(run: Run, idle: set[Nesting], nests: set[Nesting], anchor: str) -> None:
    """Called after the run, with the nests that were `idle` before it, and all of them."""
    for nesting in sorted(idle_nests(run, idle)):
        outer, name = (run.root.name, *nesting)[-2:]
        if name in (MODULE, outer):
            advice = f"To run passes on {outer!r} itself, leave the wrapper out"
            if nesting == (anchor,):
                advice = f"This pipeline is for a {anchor!r}: give it one"
            warn(
                f"nothing ran under {name}(...): it nests, and there is no {name!r} "
                f"inside {outer!r}. {advice}"
            )
        elif (deeper := _in_inner_module(run, nesting)) and deeper not in nests:
            holders: list[Operation] = []
            run.host.backend.visit(run.root, deeper[:-1], holders.append)
            holder = next(op for op in holders if run.host.backend.selects(op, [name]))
            warn(
                f"nothing ran under {name}(...): there is no {name!r} directly inside {outer!r}, "
                f"but there is in the inner {describe(holder)}. "
                f"To reach it, write {print_nested([(deeper, '...')])}"
            )


def _in_inner_module(run: Run, nesting: Nesting) -> Nesting | None:
    """The nesting that finds the same kind of operation further in, through modules alone."""
    path = (*nesting[:-1], MODULE)
    while run.host.backend.selects(run.root, path):
        if run.host.backend.selects(run.root, (*path, nesting[-1])):
            return (*path, nesting[-1])
        path += (MODULE,)
    return None
