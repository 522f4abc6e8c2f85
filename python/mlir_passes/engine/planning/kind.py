"""What every kind of step implements, and what it is checked against."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from ...host.host import Host
from ...model.ir import Context, Operation
from ...model.steps.actions import PythonPass
from ...model.steps.data import StepData
from ...model.steps.nesting import MODULE, settle
from ..running.state import Run
from . import checks


@dataclass(eq=False)
class PlannedStep(ABC):
    """A step that is known to be runnable. There is a subclass for each kind of action."""

    step: StepData
    nesting: tuple[str, ...]
    """From the operation that is run on, and with the nest that a restricted pass adds itself."""
    text: str = ""
    """What the host parses, for a native step."""
    action: PythonPass | None = None
    """What is called, for a Python pass."""
    body: tuple[PlannedStep, ...] = ()
    """What a fixpoint repeats."""

    @classmethod
    @abstractmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        """Plans a step of a manager for the operation `parent`, or raises `PipelineError`."""

    def instance(self) -> PlannedStep:
        """The step for one run. All are made first, so that none fails after IR has changed."""
        return self

    @abstractmethod
    def run(self, run: Run) -> None:
        """Runs the step, or queues it to share a native run with its neighbours."""


@dataclass
class Site:
    """The context that steps are checked in. That loads dialects, so it is not for inside a run."""

    kinds: Mapping[type, type[PlannedStep]]
    """By the type of a step's action."""
    host: Host
    context: Context
    root: Operation | None
    strict: bool
    """Whether a pass that is restricted to another operation is an error."""
    adds_nests: bool = False
    """Whether there has been such a pass."""
    anchors: set[str] = field(default_factory=set)
    earlier: list[str] = field(default_factory=list)
    """The native steps so far, which may bring an anchor's dialect with them."""

    def check(self, steps: Iterable[StepData], parent: str) -> tuple[PlannedStep, ...]:
        """Plans the steps of a manager for the operation `parent`."""
        planned = []
        for step in steps:
            step = step if parent == "any" else settle(step, parent)
            for op_name in (parent, *step.nesting):
                self.check_anchor(op_name, step)
            planned.append(self.kinds[type(step.action)].check(self, step, parent))
        return tuple(planned)

    def check_anchor(self, op_name: str, step: StepData) -> None:
        """Refuses an anchor that no pass can run on."""
        if op_name == "any" or op_name in self.anchors:
            return
        if not checks.is_registered(self.context, op_name):
            while self.earlier:
                self.host.probes.try_scheduling(self.context, self.earlier.pop(), MODULE)
        checks.check_anchor(self.host, self.context, op_name, step, self.root)
        self.anchors.add(op_name)
