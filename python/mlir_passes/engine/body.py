"""The base of a kind of pass that is built from values, as `pattern_pass` is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ..host import Host
from ..model.ir import Context, Operation
from ..model.step import Step, public_step
from ..model.steps.actions import PythonPass
from ..model.steps.data import StepData
from .running.calls import ExternalPass


class PassBody(ABC):
    """What a kind of pass does. A subclass that pickles is all that a new kind needs.

    Its step is a Python pass like any other, so ranges, edits, instruments, traces, isolation,
    `python_pass` and the command all take it.
    """

    reentrant: ClassVar[bool] = False
    """Whether it must run between native runs, to load dialects or to run pipelines."""

    kind: ClassVar[str] = ""
    """Set by a dataclass of strings. A reproducer holds those, and needs no module for the pass."""

    def check(self, host: Host, context: Context, root: Operation | None) -> None:  # noqa: B027
        """Raises `PipelineError` before any IR changes. `root` is `None` if there is none yet."""

    @abstractmethod
    def __call__(self, op: Operation, pass_: ExternalPass) -> None:
        """Runs on one operation."""

    def step(self, name: str, home: str, op_name: str = "") -> Step:
        """The step that runs this body. `home` is the user's module that a replay has to load."""
        # Registering and replaying ask where a pass is defined, as they would of a function.
        vars(self).update(__module__=home, __name__=name, __qualname__=name, __doc__=None)
        action = PythonPass(self, reentrant=self.reentrant)
        return Step(public_step(StepData(name, action)), op_name=op_name)
