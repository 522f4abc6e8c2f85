"""Putting steps under an operation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ..errors import pipeline_error, quoted
from ..step import Step, print_nested
from ..syntax.text import MAX_DEPTH, is_name
from .actions import Fixpoint, Group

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


def needs_module(step: Step) -> bool:
    """Whether the step has declared that it runs on a module."""
    return step._soft and step.nesting[0] == MODULE


def settle(step: Step, parent: str) -> Step:
    """Decides a soft nest, now that the step is known to be scheduled on `parent`."""
    if step._soft:
        if needs_module(step) and parent != MODULE:
            what = step.stages[0] if step._stages else step.name
            raise pipeline_error(
                f"{what!r} runs on {MODULE!r}, not on {parent!r}",
                step._place,
                f"move it out of the {parent}(...) nest",
            )
        inside = step.nesting[0] == parent
        step = step._with(nesting=step.nesting[1:] if inside else step.nesting, _soft=False)
    if isinstance(step._action, Fixpoint):
        runs_on = step.nesting[-1] if step.nesting else parent
        if runs_on != "any":
            body = tuple(settle(inner, runs_on) for inner in step._action.steps)
            step = step._with(_action=replace(step._action, steps=body))
    return step


def _check_depth(steps: Sequence[Step], more: int) -> None:
    if any(len(step.nesting) + more > MAX_DEPTH for step in steps):
        raise pipeline_error(f"the pipeline is nested deeper than the limit of {MAX_DEPTH}")


def nest_along(steps: Sequence[Step], path: tuple[str, ...], *, soft: bool = False) -> list[Step]:
    """Puts steps under several operations at once, outermost first. None of them is `any`."""
    _check_depth(steps, len(path))
    settled = (settle(step, path[-1]) for step in steps)
    return [step._with(nesting=path + step.nesting, _soft=soft) for step in settled]


def nest(steps: Sequence[Step], op_name: str, *, soft: bool = False) -> list[Step]:
    """Puts steps under `op_name`. A soft nest goes away if the pipeline runs on that operation."""
    if op_name != "any":
        return nest_along(steps, (op_name,), soft=soft)

    _check_depth(steps, 1)
    nested = []
    for native, run in groupby(steps, lambda s: not s._action or isinstance(s._action, Group)):
        members = list(run)
        if native and len(members) > 1 and not any(member._soft for member in members):
            members = [_group(members)]
        for step in members:
            # A pass that is restricted to one operation narrows `any` down to that one.
            nesting = step.nesting if step._soft else ("any", *step.nesting)
            nested.append(step._with(nesting=nesting, _soft=False))
    return nested


def _group(members: Sequence[Step]) -> Step:
    names = print_nested(
        (() if member._action else member.nesting, member.name) for member in members
    )
    return Step._make(
        f"any({names})",
        _action=Group(tuple(members)),
        _stages=common_prefix(member._stages for member in members),
        _place=members[0]._place,
        opt_level=min(member.opt_level for member in members),
    )
