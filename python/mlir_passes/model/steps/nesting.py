"""Putting steps under an operation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from ..errors import pipeline_error, quoted
from ..syntax.text import MAX_DEPTH, is_name
from .data import Fixpoint, Group, StepData, print_nested

MODULE = "builtin.module"

_T = TypeVar("_T")


def check_anchor(op_name: str) -> str:
    """Returns a name that is safe to write into pipeline text."""
    if not isinstance(op_name, str):
        raise TypeError(f"expected the name of an operation, got {quoted(op_name)}")
    if not is_name(op_name):
        raise pipeline_error(f"{quoted(op_name)} is not the name of an operation, nor 'any'")
    return str(op_name)


def common_prefix(paths: Iterable[tuple[_T, ...]]) -> tuple[_T, ...]:
    """The longest start that all paths share."""
    prefix = []
    for column in zip(*paths, strict=False):
        if any(part != column[0] for part in column):
            break
        prefix.append(column[0])
    return tuple(prefix)


def needs_module(step: StepData) -> bool:
    """Whether the step has declared that it runs on a module."""
    return step.soft and step.nesting[0] == MODULE


def settle(step: StepData, parent: str) -> StepData:
    """Decides a soft nest, now that the step is known to be scheduled on `parent`."""
    if step.soft:
        if needs_module(step) and parent != MODULE:
            what = step.stage_names[0] if step.stages else step.name
            raise pipeline_error(
                f"{what!r} runs on {MODULE!r}, not on {parent!r}",
                step.place,
                f"move it out of the {parent}(...) nest",
            )
        inside = step.nesting[0] == parent
        step = step.replace(nesting=step.nesting[1:] if inside else step.nesting, soft=False)
    if isinstance(step.action, Fixpoint):
        runs_on = step.nesting[-1] if step.nesting else parent
        if runs_on != "any":
            step = step.with_inner(settle(inner, runs_on) for inner in step.inner)
    return step


def _check_depth(steps: Sequence[StepData], more: int) -> None:
    if any(len(step.nesting) + more > MAX_DEPTH for step in steps):
        raise pipeline_error(f"the pipeline is nested deeper than the limit of {MAX_DEPTH}")


def _nest_under(
    steps: Sequence[StepData], path: tuple[str, ...], *, soft: bool = False
) -> list[StepData]:
    _check_depth(steps, len(path))
    settled = (settle(step, path[-1]) for step in steps)
    return [step.replace(nesting=path + step.nesting, soft=soft) for step in settled]


def nest(steps: Sequence[StepData], op_name: str, *, soft: bool = False) -> list[StepData]:
    """Puts steps under `op_name`. A soft nest goes away if the pipeline runs on that operation."""
    if op_name != "any":
        return _nest_under(steps, (op_name,), soft=soft)

    _check_depth(steps, 1)
    nested = []
    for native, run in groupby(steps, lambda s: not s.action or isinstance(s.action, Group)):
        members = list(run)
        if native and len(members) > 1 and not any(member.soft for member in members):
            members = [_group(members)]
        for step in members:
            # A pass that is restricted to one operation narrows `any` down to that one.
            nesting = step.nesting if step.soft else ("any", *step.nesting)
            nested.append(step.replace(nesting=nesting, soft=False))
    return nested


def _group(members: Sequence[StepData]) -> StepData:
    names = print_nested(
        (() if member.action else member.nesting, member.name) for member in members
    )
    return StepData(
        f"any({names})",
        action=Group(tuple(members)),
        stages=common_prefix(member.stages for member in members),
        place=members[0].place,
        opt_level=min(member.opt_level for member in members),
    )


def nest_along(
    steps: Sequence[StepData], path: tuple[str, ...], *, soft: bool = False
) -> list[StepData]:
    """Puts steps under several operations, outermost first. `soft` is about that one."""
    if not path:
        return list(steps)
    if "any" not in path:
        return _nest_under(steps, path, soft=soft)  # This copies each step only once.
    return nest(nest_along(steps, path[1:]), path[0], soft=soft)
