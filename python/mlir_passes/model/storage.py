"""The pickled form of pipelines and steps.

Stored pickles name `load_pipeline` and `load_step` in this module, and hold only plain data and the
user's callables. So the classes may change freely, but these two functions must stay, and must keep
reading every format version.
"""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable
from typing import Any

from .errors import pipeline_error
from .pipeline import Pipeline
from .registered import registry
from .step import Stage, Step
from .steps.actions import Fixpoint, Group, PythonPass, Registered
from .syntax.options import Option

FORMAT = 1


def _dump_action(step: Step, stages: dict[Stage, int]) -> tuple[Any, ...]:
    match step._action:
        case PythonPass(run, argument, description, parallel, reentrant):
            return "python", run, argument, description, parallel, reentrant
        case Registered(module):
            return "registered", module
        case Group(steps):
            return "group", _dump(steps, stages)
        case Fixpoint(steps, max_iterations):
            return "fixpoint", _dump(steps, stages), max_iterations
    return ("native",)


def _dump(steps: Iterable[Step], stages: dict[Stage, int]) -> list[dict[str, Any]]:
    return [
        {
            "name": step.name,
            "action": _dump_action(step, stages),
            "options": [tuple(option) for option in step._options],
            "nesting": step.nesting,
            "soft": step._soft,
            "stages": [(stages.setdefault(s, len(stages)), s.name) for s in step._stages],
            "opt_level": step.opt_level,
            "requires": step.requires,
            "followed_by": step.followed_by,
            "met": step._met,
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


def _load(records: list[dict[str, Any]], stages: dict[int, Stage]) -> list[Step]:
    return [
        Step._make(
            record["name"],
            _action=_load_action(record, stages),
            _options=tuple(Option(*option) for option in record["options"]),
            nesting=record["nesting"],
            _soft=record["soft"],
            _stages=tuple(stages.setdefault(key, Stage(name)) for key, name in record["stages"]),
            opt_level=record["opt_level"],
            requires=record["requires"],
            followed_by=record["followed_by"],
            _met=record["met"],
        )
        for record in records
    ]


def _load_versioned(version: int, records: list[dict[str, Any]]) -> list[Step]:
    if version > FORMAT:
        raise pipeline_error(
            f"this pickle has format {version}, and this release reads up to {FORMAT}; "
            "upgrade mlir-passes"
        )
    return _load(records, {})


def reduce_step(step: Step) -> tuple[Any, ...]:
    """`Step.__reduce__`."""
    return load_step, (FORMAT, _dump([step], {}))


def load_step(version: int, records: list[dict[str, Any]]) -> Step:
    """Rebuilds a pickled step."""
    return _load_versioned(version, records)[0]


def reduce_pipeline(pipeline: Pipeline) -> tuple[Any, ...]:
    """`Pipeline.__reduce__`."""
    return load_pipeline, (FORMAT, _dump(pipeline, {}), pipeline.name, pipeline.anchor)


def load_pipeline(
    version: int, records: list[dict[str, Any]], name: str | None, anchor: str
) -> Pipeline:
    """Rebuilds a pickled pipeline."""
    return Pipeline(_load_versioned(version, records), name=name, anchor=anchor)
