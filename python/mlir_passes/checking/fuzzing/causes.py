"""Shrinking a program that went wrong, and telling whether its cause is already known.

An exception or a failed assertion is known by its place, and a pattern's fault by the pattern. For
the rest, a cause is the operations of the shrunk program: a program shows a new one if it still
fails without those.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...debug.searching.cutting.draft import Draft
from ...debug.searching.cutting.shrinker import Shrinker
from ...debug.searching.cutting.survey import Survey
from ...host import host_of
from ...host.internals.stderr_capture import failed_assertion, scratch_file
from ...host.worker.jobs import run_forked
from ...ir.defined.verifier import is_valid
from ...ir.walk import find, op_counts
from ...trials.isolation import Death, Emit
from ...trials.packed import Packed
from .examining import Examiner, Symptom
from .patterns import Place, patterns_of

SECONDS_OF_A_KNOWN_HANG = 0.25
_MOST_TRIALS = 600
_MOST_TRIALS_OF_A_HANG = 30
_SCAFFOLDING = "constant", ".func", "return", "yield", ".module", "tensor.empty"


class Cause(NamedTuple):
    """A bug, with the smallest program that has shown it."""

    symptom: Symptom
    program: Packed
    operations: frozenset[str]
    pattern: Place | None

    def is_like(self, other: Cause) -> bool:
        """Whether the two are taken for one bug."""
        if self.symptom.key != other.symptom.key or self.pattern != other.pattern:
            return False
        if self.pattern is not None or self.symptom.has_a_place:
            return True
        ours, theirs = self.operations, other.operations
        if self.symptom.kind != "miscompile" and ours & theirs:
            return True
        return ours <= theirs or theirs <= ours


class _Enough(Exception):
    """Ends the shrinking."""


class Triage:
    """The work on one program, in the other process. `is_fatal` says to fork for each trial."""

    def __init__(self, examiner: Examiner, symptom: Symptom, *, is_fatal: bool) -> None:
        if symptom.kind == "hang":
            examiner = replace(examiner, seconds=SECONDS_OF_A_KNOWN_HANG)
        compares = symptom.kind == "miscompile"
        self._examiner = replace(examiner, compares=compares, solves=symptom.needs_solver)
        self._symptom, self._is_fatal = symptom, is_fatal
        self._pattern: Place | None = None

    def repeats(self, module: Any) -> bool:
        """Whether the program goes wrong again, in a process that has run no other."""
        found = self._symptom_of(module, self._examiner)
        if found is not None and not self._symptom.assertion:
            self._symptom = self._symptom._replace(assertion=found.assertion)
        return self._is_the_same(found)

    def unexplained(self, module: Any, known: Sequence[Cause]) -> Any | None:
        """The program, cut so that it fails for no known cause. `None` if that cannot be done."""
        known = [each for each in known if each.symptom.key == self._symptom.key]
        if known and self._symptom.has_a_place:
            return None
        self._pattern = self._culprit(module)
        for each in known:
            if module is not None and each.pattern == self._pattern:
                module = None if self._pattern else self._without(module, each.operations)
        return module

    def shrink(self, module: Any, emit: Emit, *, cuts: bool) -> None:
        """Emits the `Cause` with this program, and if it `cuts`, with ever smaller ones."""
        most = _MOST_TRIALS_OF_A_HANG if self._symptom.kind == "hang" else _MOST_TRIALS
        trials = iter(range(most))

        def report(op: Any) -> None:
            emit(Cause(self._symptom, Packed.of(op), _operations(op), self._pattern))

        def still_wrong(candidate: Any) -> bool:
            if next(trials, None) is None:
                raise _Enough
            if shows := self._shows(candidate):
                report(candidate)
            return shows

        report(module)
        if cuts:
            with contextlib.suppress(_Enough):
                Shrinker(module, still_wrong, lambda size: None).run()

    def _shows(self, module: Any, examiner: Examiner | None = None) -> bool:
        return self._is_the_same(self._symptom_of(module, examiner or self._examiner))

    def _symptom_of(self, module: Any, examiner: Examiner) -> Symptom | None:
        if not self._is_fatal:
            return examiner.examine(module, lambda step: None).symptom
        steps: list[Any] = [None]
        with scratch_file() as errors:

            def examine(emit: Emit) -> Symptom | None:
                if self._symptom.kind == "crash":  # What hangs might write without end.
                    os.dup2(errors.fileno(), 2)
                return examiner.examine(module, emit).symptom

            found: Symptom | Death | None = run_forked(examine, steps.append)
            if not isinstance(found, Death):
                return found
            return Symptom.of(found, steps[-1], failed_assertion(errors)) if steps[-1] else None

    def _is_the_same(self, found: Symptom | None) -> bool:
        """If it is, its words take the place of the earlier ones."""
        if found is None or found.key != self._symptom.key:
            return False
        self._symptom = found
        return True

    def _culprit(self, module: Any) -> Place | None:
        """The pattern that goes wrong by itself, which from now on is the only one of its step."""
        index = self._symptom.step.index
        for position in range(len(patterns_of(self._examiner.pipeline.steps[index]))):
            alone = self._examiner.alone((index, position))
            if self._shows(module, alone):
                self._examiner = alone
                return index, position
        return None

    def _without(self, module: Any, names: frozenset[str]) -> Any | None:
        """The program without one of these kinds of operation, if it then still fails."""
        if not names <= set(op_counts(module)):
            return module
        for name in sorted(names):
            copy = host_of(module).clone(module)
            draft = Draft(copy, Survey.of(module), open_ends=True)
            for op in reversed(find(copy, name)):
                draft.drop(op)
            draft.finish()
            if is_valid(copy) and not find(copy, name) and self._shows(copy):
                return copy
        return None


def _operations(module: Any) -> frozenset[str]:
    return frozenset(name for name in op_counts(module) if not name.endswith(_SCAFFOLDING))
