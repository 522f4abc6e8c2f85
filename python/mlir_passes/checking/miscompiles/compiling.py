"""Compiling IR from anywhere in a pipeline, time and again."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from ...engine.instrument import PassInstrument
from ...engine.run import run_pipeline
from ...execution.compiled.jit import compile_module
from ...execution.compiled.lower import Signatures
from ...execution.executable import Executable
from ...host import host_of
from ...lowering.finding import look_for
from ...lowering.goal import Goal
from ...lowering.route import follow, foreign
from ...model.errors import Error
from ...model.pipeline import Pipeline
from ...model.steps.nesting import MODULE
from ...trials.isolation import Isolation
from . import probes


class Routes(NamedTuple):
    """How to lower what the known order does not. A search takes seconds, so its result is kept."""

    search: Isolation | None
    """`None` if there is to be none."""
    starts: tuple[Pipeline, ...] = ()
    """What earlier searches have put before the known order."""

    def lowering(self, module: Any, on_found: Callable[[Routes], object]) -> Pipeline:
        """As `find_lowering`."""
        goal = Goal.of("llvm")
        for start in (Pipeline(anchor=MODULE), *self.starts):
            with contextlib.suppress(Error):
                run_pipeline(copy := host_of(module).clone(module), start, private=True)
                if not foreign(goal.left_in(copy)):
                    steps, error = follow(copy, goal, lambda name: None)
                    if error is None and not goal.left_in(copy):
                        return start + steps
        if self.search is None:
            raise Error("it has no lowering like that of the whole program")
        found = look_for(module, goal, self.search).pipeline
        own = list(itertools.takewhile(lambda step: not step.stages, found))
        on_found(self._replace(starts=(*self.starts, Pipeline(own, anchor=MODULE))))
        return found


def compiled(
    module: Any, lowering: Pipeline, signatures: Signatures, probe: probes.Probe | None
) -> Executable:
    """Compiles `module`, which a probe changes."""
    if probe is None:
        return compile_module(module, lowering, signatures=signatures.known, checks_sizes=False)
    # Lowered this far, every allocation, access and division is an operation of its own.
    early = list(itertools.takewhile(lambda step: "llvm" not in step.stages, lowering))
    watcher = PassInstrument("signatures", run_after_pass=signatures.note)
    run_pipeline(module, early, instruments=[watcher], private=True)
    if probe.checks:
        probes.check_arithmetic(module)
        run_pipeline(module, "generate-runtime-verification", private=True)
    probes.mark_fresh_memory(module, probe.mark)
    return compile_module(module, opt_level=0, signatures=signatures.known, checks_sizes=False)
