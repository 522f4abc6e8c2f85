"""The steps that call Python."""

from __future__ import annotations

from dataclasses import replace
from typing import Self

from ...model.errors import add_note, pipeline_error
from ...model.registered import registry
from ...model.registered.definition import Definition
from ...model.steps.actions import PythonPass
from ...model.steps.data import StepData
from ...model.steps.nesting import MODULE
from ..body import PassBody
from ..running.state import Run
from . import checks
from .kind import PlannedStep, Site


class PythonStep(PlannedStep):
    """A callable, which may be a `PassBody`."""

    @classmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        assert isinstance(step.action, PythonPass)
        _check_body(site, step.action.run)
        return cls(step, step.nesting, action=step.action)

    def run(self, run: Run) -> None:
        if self.action and self.action.reentrant:
            run.between(self)
        else:
            # The record of a native pass's failure would read the root, which this may erase.
            run.queue(self, alone=run.root.name != MODULE and not run.settings.features)


class RegisteredStep(PythonStep):
    """Whichever pass is registered under the step's name."""

    @classmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        definition = definition_of(step)
        definition.signature.read(step.options, step.place)
        checks.warn_of_brackets(step, definition.signature.is_list)
        if kind := site.host.kind_of(step.name):
            raise pipeline_error(
                f"the Python pass {step.name!r} has the name of a native {kind} of "
                f"{site.host.package}; register it under another"
            )
        _check_body(site, definition.target)
        wanted, runs_on = definition.op_name, step.nesting[-1] if step.nesting else parent
        if wanted in ("", "any", runs_on) or (runs_on, step.nesting) == ("any", ()):
            return cls(step, step.nesting)
        # It was defined again, for another operation, after this step was made.
        if step.nesting or wanted == MODULE:
            raise pipeline_error(
                f"the Python pass {step.name!r} now runs on {wanted!r}, "
                f"but this pipeline has it on {runs_on!r}; build the pipeline again"
            )
        site.check_anchor(wanted, step)
        return cls(step, (wanted,))

    def instance(self) -> PlannedStep:
        try:
            return replace(self, action=definition_of(self.step).instantiate(self.step.options))
        except BaseException as error:
            add_note(error, f"while setting up pass {self.step.name!r}")
            raise


def _check_body(site: Site, run: object) -> None:
    if isinstance(run, PassBody):
        run.check(site.host, site.context, site.root)


def definition_of(step: StepData) -> Definition:
    """The pass that is now registered under a step's name."""
    definition = registry.lookup(step.name)
    if not isinstance(definition, Definition):
        raise pipeline_error(
            f"the Python pass {step.name!r} is not registered in this process",
            checks.name_place(step),
            "import or run the code that defines it first",
        )
    return definition
