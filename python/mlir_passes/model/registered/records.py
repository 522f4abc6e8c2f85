"""The pickled form of steps: only plain data and the user's callables.

So the classes may change freely, but every format version must stay readable.
"""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable
from typing import Any

from ..errors import pipeline_error
from ..steps.actions import PythonPass, Registered
from ..steps.data import Fixpoint, Group, Stage, StepData
from ..syntax.options import Option
from . import registry

FORMAT = 1
STORED_AS = "mlir_passes.model.storage"
"""Where pickles look for the functions that load them."""
Records = list[dict[str, Any]]


def _dump_action(step: StepData, stages: dict[Stage, int]) -> tuple[Any, ...]:
    match step.action:
        case PythonPass(run, argument, description, parallel, reentrant):
            return "python", run, argument, description, parallel, reentrant
        case Registered(module):
            return "registered", module
        case Group(steps):
            return "group", _dump(steps, stages)
        case Fixpoint(steps, max_iterations):
            return "fixpoint", _dump(steps, stages), max_iterations
    return ("native",)


def _dump(steps: Iterable[StepData], stages: dict[Stage, int]) -> Records:
    return [
        {
            "name": step.name,
            "action": _dump_action(step, stages),
            "options": [tuple(option) for option in step.options],
            "nesting": step.nesting,
            "soft": step.soft,
            "stages": [(stages.setdefault(s, len(stages)), s.name) for s in step.stages],
            "opt_level": step.opt_level,
            "requires": step.requires,
            "followed_by": step.followed_by,
            "met": step.met,
        }
        for step in steps
    ]


def _load_action(record: dict[str, Any], stages: dict[int, Stage]) -> Any:
    match record["action"]:
        case ("python", *fields):
            return PythonPass(*fields)
        case ("registered", module):
            if registry.lookup(record["name"]) is None and module != "__main__":
                # If this fails, running the pipeline says which pass is not registered.
                with contextlib.suppress(ModuleNotFoundError):
                    importlib.import_module(module)
            return Registered(module)
        case ("group", steps):
            return Group(tuple(_load(steps, stages)))
        case ("fixpoint", steps, max_iterations):
            return Fixpoint(tuple(_load(steps, stages)), max_iterations)
    return None


def _load(records: Records, stages: dict[int, Stage]) -> list[StepData]:
    return [
        StepData(
            record["name"],
            action=_load_action(record, stages),
            options=tuple(Option(*option) for option in record["options"]),
            nesting=record["nesting"],
            soft=record["soft"],
            stages=tuple(stages.setdefault(key, Stage(name)) for key, name in record["stages"]),
            opt_level=record["opt_level"],
            requires=record["requires"],
            followed_by=record["followed_by"],
            met=record["met"],
        )
        for record in records
    ]


def dump_steps(steps: Iterable[StepData]) -> tuple[int, Records]:
    """The arguments of `load_steps`."""
    return FORMAT, _dump(steps, {})


def load_steps(version: int, records: Records) -> list[StepData]:
    """Rebuilds pickled steps."""
    if version > FORMAT:
        raise pipeline_error(
            f"this pickle has format {version}, and this release reads up to {FORMAT}; "
            "upgrade mlir-passes"
        )
    return _load(records, {})
