"""How a pipeline looks at a prompt and in a notebook."""

from __future__ import annotations

import html
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ..step import Step
from .actions import Fixpoint, Group, PythonPass, Registered

if TYPE_CHECKING:
    from ..pipeline import Pipeline


def _nested(code: str, nesting: tuple[str, ...]) -> str:
    for op_name in reversed(nesting):
        code = f"Step({code}, op_name={op_name!r})"
    return code


def _step_code(step: Step) -> str:
    code = repr(str(step))
    if isinstance(step._action, PythonPass) and step.name.isidentifier():
        code = _nested(step.name, step.nesting)
    elif isinstance(step._action, Fixpoint) and not step.nesting:
        body = ", ".join(map(_step_code, step._action.steps))
        code = f"until_fixpoint([{body}], {step._action.max_iterations})"
    elif isinstance(step._action, Group) and any(m._metadata_code() for m in step._action.steps):
        members = ", ".join(map(_step_code, step._action.steps))
        code = _nested(f"Pipeline([{members}])", step.nesting)
    # A registered pass brings its own metadata.
    extras = "" if isinstance(step._action, Registered) else step._metadata_code()
    return f"Step({code}{extras})" if extras else code


def _call(steps: Sequence[Step], depth: int, keywords: str) -> list[str]:
    lines = []
    for stage, run in groupby(steps, lambda step: step._stages[depth : depth + 1]):
        if stage:
            *head, last = _call(list(run), depth + 1, f", name={stage[0].name!r}")
            lines += [*head, f"{last},"]
        else:
            lines += [f"{_step_code(step)}," for step in run]
    short = f"Pipeline([{' '.join(lines).removesuffix(',')}]{keywords})"
    if len(short) + 4 * depth <= 80:
        return [short]
    return ["Pipeline([", *(f"    {line}" for line in lines), f"]{keywords})"]


def as_code(pipeline: Pipeline) -> str:
    """The expression that builds the pipeline, given that its Python passes are in scope."""
    keywords = "" if pipeline.name is None else f", name={pipeline.name!r}"
    keywords += "" if pipeline.anchor == "any" else f", anchor={pipeline.anchor!r}"
    return "\n".join(_call(pipeline._steps, 0, keywords))


def as_html(pipeline: Pipeline) -> str:
    """A table with a row for each step."""

    def row(tag: str, *cells: object) -> str:
        style = 'style="text-align:left"'
        return "<tr>{}</tr>".format(
            "".join(f"<{tag} {style}>{html.escape(str(cell))}</{tag}>" for cell in cells)
        )

    rows = [row("th", "#", "Stage", "Step", "Runs on", "Options")]
    for position, (label, step) in enumerate(zip(pipeline.labels, pipeline, strict=True)):
        options = " ".join(f"{key}={value}" for key, value in step.options.items())
        runs_on = " > ".join(step.nesting) or pipeline.anchor
        rows.append(row("td", position, " > ".join(step.stages), label, runs_on, options))
    caption = html.escape(f"{pipeline.name or 'Pipeline'}: {len(pipeline)} steps")
    return f"<table><caption>{caption}</caption>{''.join(rows)}</table>"
