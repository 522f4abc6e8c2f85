"""The data of a step, and its text."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from ..errors import TextSpan, quoted
from ..syntax.options import Option, unquote, with_options
from .actions import PythonPass, Registered

FIXPOINT = "until-fixpoint"

Rule = str | Callable[..., object]
"""A pass or a stage that an ordering rule names."""


class Stage:
    """One occurrence of a named pipeline inside another. Two with the same name are distinct."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Immutable:
    """Refuses assignment. Subclasses fill `vars(self)` when they are made."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is immutable: cannot set {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is immutable: cannot delete {name!r}")


def as_rules(rules: Rule | Iterable[Rule]) -> tuple[Rule, ...]:
    """Reads `requires` or `followed_by`, where a bare name or callable is one rule."""
    listed = [rules] if isinstance(rules, str) or callable(rules) else list(rules)
    for rule in listed:
        if not isinstance(rule, str) and not callable(rule):
            raise TypeError(f"an ordering rule names a pass or a stage, got {quoted(rule)}")
    return tuple(str(r).partition("{")[0] if isinstance(r, str) else r for r in listed)


def check_opt_level(opt_level: int) -> int:
    """Returns a valid optimisation level."""
    if not isinstance(opt_level, int):
        raise TypeError(f"opt_level must be an int, got {quoted(opt_level)}")
    return opt_level


@dataclass(frozen=True)
class Group:
    """Runs several native passes in one `any` nest, which visits only what they all accept."""

    steps: tuple[StepData, ...]


@dataclass(frozen=True)
class Fixpoint:
    """Repeats steps until the IR stops changing."""

    steps: tuple[StepData, ...]
    max_iterations: int

    @functools.cached_property
    def depth(self) -> int:
        """How many fixpoints are inside one another, counting this one."""
        inner = (step.action for step in self.steps)
        return 1 + max((each.depth for each in inner if isinstance(each, Fixpoint)), default=0)


Action = PythonPass | Registered | Group | Fixpoint


@dataclass(eq=False)
class StepData:
    """One pass of a pipeline, with where and when it runs. It never changes: see `replace`."""

    name: str
    action: Action | None = None
    """`None` for a native pass, or a pipeline that the host registered."""
    options: tuple[Option, ...] = ()
    nesting: tuple[str, ...] = ()
    soft: bool = False
    """The outermost nest only says what the pass runs on, and goes if the pipeline runs on that."""
    stages: tuple[Stage, ...] = ()
    opt_level: int = 0
    requires: tuple[Rule, ...] = ()
    followed_by: tuple[Rule, ...] = ()
    met: tuple[Rule, ...] = ()
    """The rules that steps outside the slice that this step was cut with have satisfied."""
    place: TextSpan | None = None

    def replace(self, **fields: Any) -> StepData:
        """`dataclasses.replace`, in a fifth of the time."""
        step = object.__new__(StepData)
        vars(step).update(vars(self), **fields)
        return step

    @property
    def inner(self) -> tuple[StepData, ...]:
        """The steps directly inside an `any` nest or a fixpoint."""
        return self.action.steps if isinstance(self.action, Group | Fixpoint) else ()

    def with_inner(self, steps: Iterable[StepData]) -> StepData:
        """The same `any` nest or fixpoint, around other steps."""
        assert isinstance(self.action, Group | Fixpoint)
        return self.replace(action=dataclasses.replace(self.action, steps=tuple(steps)))

    @property
    def stage_names(self) -> tuple[str, ...]:
        """The names of the stages that the step is in, outermost first."""
        return tuple(stage.name for stage in self.stages)

    @property
    def option_values(self) -> dict[str, str]:
        """The options that were set, as text without quotes. A bare flag is `true`."""
        if isinstance(self.action, Fixpoint):
            count = str(self.action.max_iterations)
            return {"max-iterations": count, "pipeline": print_steps(self.inner)}
        values: dict[str, list[str]] = {}
        for key, value in self._printed_options():
            values.setdefault(key, []).append("true" if value is None else unquote(value))
        return {key: ",".join(parts) for key, parts in values.items()}

    def _printed_options(self) -> Iterable[Option]:
        if isinstance(self.action, Registered):
            return self.options
        return (option.tidied() for option in self.options)

    def text(self) -> str:
        """The pass and its options, without the nesting."""
        if isinstance(self.action, Group):
            return print_steps(self.inner)
        if isinstance(self.action, Fixpoint):
            count, body = self.option_values.values()
            return f"{FIXPOINT}{{max-iterations={count} pipeline={{{body}}}}}"
        return with_options(self.name, self._printed_options()) if self.options else self.name

    def __str__(self) -> str:
        return print_steps([self])

    def _identity(self) -> tuple[object, ...]:
        rules = self.opt_level, self.requires, self.followed_by
        return self.text(), self.nesting, self.action, rules

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StepData) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.text(), self.nesting))


class StepBase(Immutable):
    """What lets the code below the public `Step` recognise one."""

    _data: StepData


class PipelineBase(Immutable):
    """What lets the code below the public `Pipeline` recognise one."""

    name: str | None
    anchor: str
    _steps: tuple[StepData, ...]


def all_steps(steps: Iterable[StepData]) -> Iterator[StepData]:
    """Each step, followed by those that are inside it at any depth."""
    for step in steps:
        yield step
        if step.action:
            yield from all_steps(step.inner)


def print_nested(leaves: Iterable[tuple[tuple[str, ...], str]]) -> str:
    """Joins (nesting, text) pairs into a list of elements.

    Neighbours share their nests, except `any`: it visits only what all its passes accept.
    """
    parts: list[str] = []
    opened: tuple[str, ...] = ()
    for nesting, text in leaves:
        shared = 0
        for old, new in zip(opened, nesting, strict=False):
            if old != new or old == "any":
                break
            shared += 1
        separator = ")" * (len(opened) - shared) + "," if parts else ""
        parts.append(separator + "".join(f"{name}(" for name in nesting[shared:]) + text)
        opened = nesting
    return "".join(parts) + ")" * len(opened)


def print_steps(steps: Iterable[StepData]) -> str:
    """The text of these steps, as a list of elements."""
    return print_nested((step.nesting, step.text()) for step in steps)


def unconditional(step: StepData) -> StepData:
    """The step without its level and its ordering rules, for where those have been applied."""
    return step.replace(opt_level=0, requires=(), followed_by=())
