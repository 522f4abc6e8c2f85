"""A pipeline as the code that builds it, and as a table."""

from __future__ import annotations

import html
from collections.abc import Sequence
from itertools import groupby

from ..editing.step_list import StepList
from ..steps.actions import PythonPass, Registered
from ..steps.data import Fixpoint, Group, StepData
from .markup import html_table


def metadata_code(step: StepData) -> str:
    """The keyword arguments that give a `Step` this one's level and rules."""
    metadata = {key: getattr(step, key) for key in ("opt_level", "requires", "followed_by")}
    return "".join(f", {key}={value!r}" for key, value in metadata.items() if value)


def _nested(code: str, nesting: tuple[str, ...]) -> str:
    for op_name in reversed(nesting):
        code = f"Step({code}, op_name={op_name!r})"
    return code


def _step_code(step: StepData) -> str:
    code = repr(str(step))
    if isinstance(step.action, PythonPass) and step.name.isidentifier():
        code = _nested(step.name, step.nesting)
    elif isinstance(step.action, Fixpoint) and not step.nesting:
        body = ", ".join(map(_step_code, step.inner))
        code = f"until_fixpoint([{body}], {step.action.max_iterations})"
    elif isinstance(step.action, Group) and any(map(metadata_code, step.inner)):
        members = ", ".join(map(_step_code, step.inner))
        code = _nested(f"Pipeline([{members}])", step.nesting)
    # A registered pass brings its own metadata.
    extras = "" if isinstance(step.action, Registered) else metadata_code(step)
    return f"Step({code}{extras})" if extras else code


def _call(steps: Sequence[StepData], depth: int, keywords: str) -> list[str]:
    lines = []
    for stage, run in groupby(steps, lambda step: step.stages[depth : depth + 1]):
        if stage:
            *head, last = _call(list(run), depth + 1, f", name={stage[0].name!r}")
            lines += [*head, f"{last},"]
        else:
            lines += [f"{_step_code(step)}," for step in run]
    short = f"Pipeline([{' '.join(lines).removesuffix(',')}]{keywords})"
    if len(short) + 4 * depth <= 80:
        return [short]
    return ["Pipeline([", *(f"    {line}" for line in lines), f"]{keywords})"]


def as_code(pipeline: StepList) -> str:
    """The expression that builds the pipeline, given that its Python passes are in scope."""
    keywords = "" if pipeline.name is None else f", name={pipeline.name!r}"
    keywords += "" if pipeline.anchor == "any" else f", anchor={pipeline.anchor!r}"
    return "\n".join(_call(pipeline.steps, 0, keywords))


def as_html(pipeline: StepList) -> str:
    """A table with a row for each step."""
    rows = []
    for position, (label, step) in enumerate(
        zip(pipeline.index.labels, pipeline.steps, strict=True)
    ):
        options = " ".join(f"{key}={value}" for key, value in step.option_values.items())
        runs_on = " > ".join(step.nesting) or pipeline.anchor
        cells = str(position), " > ".join(step.stage_names), label, runs_on, options
        rows.append(([*map(html.escape, cells)], ""))
    caption = f"{pipeline.name or 'Pipeline'}: {len(pipeline)} steps"
    return html_table(("#", "Stage", "Step", "Runs on", "Options"), rows, caption)
