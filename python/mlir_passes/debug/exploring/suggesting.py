"""Trying every pass on the IR, to see which would change it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...display import formats
from ...engine.run import run_pipeline
from ...host.internals import scratch
from ...ir.changes import fingerprint
from ...ir.walk import op_counts
from ...model.editing.step_list import StepList
from ...model.errors import Error, user_traceback, warn
from ...model.ir import IR
from ...model.pipeline import as_step_list
from ...model.registered import registry
from ...trials.isolation import Emit, Isolation, Sandbox
from ...trials.snapshot import ClonedSnapshot
from ...trials.trial import Rules
from ..suggestions import Suggestion, Suggestions


def try_passes(
    current: ClonedSnapshot, names: Iterable[str], isolation: Isolation, *, explain: bool
) -> Suggestions:
    """Those of `names` that succeed and change the IR, with the ones that shrink it most first.

    With `explain`, the result also says why the others failed.
    """
    found, failures = Suggestions(), {}
    with scratch.folder() as folder:
        task = _Try(folder, Rules.current()._replace(required=(), disabled=()))
        with Sandbox(current.op, task, (), isolation, quiet=True) as sandbox:
            for name in names:
                if name.partition("{")[0] in sandbox.left_behind:
                    warn(
                        f"{name!r} was not tried: it refers to an object that cannot be sent to "
                        "another process, such as an MLIR type. Make that inside the function"
                    )
                    continue
                outcome = sandbox.run(name, lambda event: None)
                if isinstance(outcome, Counter):
                    found.append(Suggestion(name, formats.op_changes(current.op_counts, outcome)))
                elif outcome is not None and explain:
                    failures[name] = str(outcome)
    found.failures = failures
    found.sort(key=_rank)
    return found


def _rank(suggestion: Suggestion) -> tuple[object, ...]:
    """Among passes with one effect, the user's own and the general clean-ups come first."""
    name, changes = suggestion
    effect = not changes, sum(changes.values()), list(changes.items())
    return *effect, registry.lookup(name) is None, name not in ("canonicalize", "cse"), len(name)


@dataclass
class _Try:
    """The work in the other process."""

    scratch: str
    rules: Rules

    def __call__(self, op: IR, name: str, emit: Emit) -> Counter[str] | str | None:
        """The new counts, or how the pass failed, or `None` if it changed nothing."""
        if registry.lookup(name.partition("{")[0]) is None:
            # Some native passes write files: Verilog, dumps, snapshots of locations.
            os.chdir(self.scratch)
            os.environ["TMPDIR"] = self.scratch
        before = fingerprint(op)
        try:
            pipeline = _without_rules(as_step_list(name))
            self.rules.call(lambda: run_pipeline(op, pipeline, private=True))
        except Error as error:
            return f"failed:\n{error}"
        except BaseException as error:  # A pass may even raise `SystemExit`.
            return f"raised an exception:\n{user_traceback(error)}"
        return op_counts(op) if fingerprint(op) != before else None


def _without_rules(pipeline: StepList) -> StepList:
    """The explorer has checked the ordering rules against the steps around this one."""
    return pipeline.with_steps(
        [step.replace(requires=(), followed_by=()) for step in pipeline.steps]
    )
