"""The flags that say what runs: passes, a pipeline, and a range of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

from ...engine.context import PassContext
from ...engine.planning.kind import PlannedStep
from ...engine.planning.plan import check_pipeline, check_steps, plan_run
from ...engine.replay.references import CALLABLE, as_text, restore
from ...host import Host
from ...model.editing.index import Index
from ...model.editing.step_list import StepList
from ...model.errors import pipeline_error
from ...model.ir import Operation
from ...model.items import refreshed, steps_of
from ...model.pipeline import Pipeline, as_pipeline, as_step_list
from ...model.registered import registry
from ...model.step import Step
from ...model.steps.actions import PythonPass, Registered
from ...model.steps.data import FIXPOINT, all_steps, print_nested
from ...model.syntax.options import split_list
from ...model.syntax.text import is_name, parse_elements
from ...model.targets import Ends, Target
from ...rewriting.schedules import TRANSFORM, Schedule
from ..console.errors import CommandError
from ..console.flags import Arguments, Flag
from ..console.source import read_source, read_text, text_of
from .replay import KINDS

SCHEDULE_FLAG = Flag(
    TRANSFORM,
    "Apply a schedule in the transform dialect, at this place among the pass flags.",
    "text",
    "FILE",
    is_step=True,
)
PIPELINE_FLAGS = (
    SCHEDULE_FLAG,
    Flag(
        "pass-pipeline",
        "The whole pipeline, such as 'builtin.module(func.func(cse))', in place of pass flags.",
        "text",
        "TEXT",
        alias="p",
    ),
    Flag("pass-pipeline-file", "Read the pipeline from a file.", "text", "FILE"),
    Flag("run-reproducer", "Run the pipeline that is stored in the input."),
    Flag("from", "Start with this step or stage.", "text", "TARGET"),
    Flag("after", "Start after this step or stage.", "text", "TARGET"),
    Flag("to", "End with this step or stage.", "text", "TARGET"),
    Flag("before", "End before this step or stage.", "text", "TARGET"),
    Flag("disable", "Skip these steps or stages. Repeatable.", "list", "TARGET,..."),
)


class PassFlag(NamedTuple):
    """A pass with its options, or ``--transform`` with its file."""

    name: str
    value: str | None
    is_schedule: bool = False


class WrongAnchor(CommandError):
    """The pipeline is for another operation than the input's."""


@dataclass(frozen=True)
class PipelineRange:
    """A pipeline, and the part of it that is to run."""

    whole: StepList
    ends: Ends
    disabled: tuple[Target, ...]

    @property
    def has_python(self) -> bool:
        """Whether the range has a Python pass."""
        parts = all_steps(self.whole.steps[at] for at in self.whole.index.range(self.ends))
        return any(isinstance(part.action, PythonPass | Registered) for part in parts)

    def context(self, **settings: Any) -> PassContext:
        """The block to run in. A pass that was named by itself runs whatever its `opt_level`."""
        named = [
            position
            for position, step in enumerate(self.whole.steps)
            if not step.stages
            and any(part.opt_level and not part.stages for part in all_steps([step]))
        ]
        return PassContext(required_pass=named, disabled_pass=self.disabled, **settings)

    def steps(self, root: Operation) -> dict[int, PlannedStep]:
        """What a run on `root` inside `context` consists of, by position in the whole."""
        return plan_run(root, self.whole, self.ends).steps


def is_pass(host: Host, name: str) -> bool:
    """Whether `name` is a pass or a pipeline, native or from Python."""
    return is_name(name) and bool(name == FIXPOINT or registry.lookup(name) or host.kind_of(name))


class PipelineFlags:
    """Reads the flags once, and gives a `PipelineRange` for each input."""

    def __init__(self, arguments: Arguments, passes: Sequence[PassFlag]) -> None:
        self._passes = passes
        self._text: str | None = arguments["pass-pipeline"]
        path = arguments["pass-pipeline-file"]
        if path is not None and self._text is not None:
            raise CommandError("--pass-pipeline and --pass-pipeline-file exclude each other")
        if passes and (path is not None or self._text is not None):
            advice = f"move --{passes[0].name} into the pipeline"
            if any(flag.is_schedule for flag in passes):
                advice = "with --transform, give the passes as flags too"
            raise CommandError(
                f"'-pass-pipeline{'' if path is None else '-file'}' option can't be used with "
                f"individual pass options: {advice}"
            )
        self._from_file = None if path is None else _read_pipeline(path)
        names = ("from", "to", "after", "before")
        self._ends = Ends(*(_target(arguments[name]) for name in names))
        self._disabled = [
            _target(part) for value in arguments["disable"] for part in split_list(value)
        ]

    @cached_property
    def _items(self) -> list[str | Step]:
        # Not at once: a process that only needs a context must not read a schedule from a pipe.
        return [_item(flag) for flag in self._passes]

    def select(
        self, host: Host, root: Operation, stored: StepList | None, modules: Sequence[ModuleType]
    ) -> PipelineRange:
        """What to run on `root`. Pass flags follow a `stored` pipeline; the others replace it."""
        if self._text is not None:
            whole = as_step_list(_anchored(self._text, root.name))
        elif self._from_file is not None:
            whole = as_step_list(self._from_file)
        elif stored is not None or self._passes or (self._ends == Ends() and not self._disabled):
            whole = StepList(
                [*(stored.steps if stored else ()), *steps_of(self._items)], None, root.name
            )
        else:
            whole = as_step_list(PassContext.current().pipeline)
        if any(part.name == CALLABLE for part in all_steps(whole.steps)):
            whole = restore(whole, modules, KINDS)  # As `reduce` prints an unregistered pass.
        span = whole.index.range(self._ends)
        inner = Index([part for step in whole.steps for part in all_steps(step.inner)])
        for target in self._disabled:
            if not inner.matches(target):
                whole.index.all(target)  # Raises if there is no such step.
        # As in `mlir-opt`, a pass nests by itself only as a flag, and only under one operation.
        steps = [whole.steps[position] for position in span]
        if self._text is None:
            flags = {flag.name for flag in self._passes}
            flags = {n for n in flags if host.kind_of(n) == "pass" and not host.restriction(n)}
            steps = [step for step in steps if step.name in flags and not step.stages]
        check_steps(
            host, root.context, StepList(steps, None, root.name), root.name, root=root, strict=True
        )
        return PipelineRange(refreshed(whole), self._ends, tuple(self._disabled))


def _item(flag: PassFlag) -> str | Step:
    name, options, is_schedule = flag
    if is_schedule and options is not None:
        source = read_source(options)
        return Schedule(text_of(source), source.name).step(name, __name__)
    text = f"{name}{{{options}}}" if options else name
    if len(parse_elements(text)) != 1:
        raise CommandError(f"the braces in the options of --{name} do not balance: {options}")
    return text


def as_flag_text(root: Operation, pipeline: Pipeline) -> str:
    """Text for `--pass-pipeline`, which needs the nests that a pass given as a flag adds itself."""
    plan = check_pipeline(root, as_step_list(pipeline))
    steps = [(planned.nesting, as_text(planned.step)) for planned in plan.steps.values()]
    return f"{root.name}({print_nested(steps)})"


def _target(text: str | None) -> Any:
    return int(text) if text and re.fullmatch("-?[0-9]{1,9}", text) else text


def _read_pipeline(path: str) -> Pipeline:
    # Comment lines are emptied rather than dropped, so that errors have the right line.
    text = re.sub(r"(?m)^[ \t]*(?://|#).*", "", read_text(path))
    if not text.strip():
        raise CommandError(f"the pipeline file '{path}' is empty")
    try:
        return as_pipeline(text)
    except ValueError as error:
        raise CommandError(f"in '{path}': {error}") from None


def _anchored(text: str, op_name: str) -> Pipeline:
    elements = parse_elements(text)
    if len(elements) != 1 or elements[0].children is None:
        raise pipeline_error(
            "expected pass pipeline to be wrapped with the anchor operation type",
            None,
            f"write --pass-pipeline='{op_name}({text if len(text) < 200 else '...'})'",
        )
    if elements[0].name not in ("any", op_name):
        raise WrongAnchor(f"can't run '{elements[0].name}' pass manager on '{op_name}' op")
    return Pipeline.parse(text)
