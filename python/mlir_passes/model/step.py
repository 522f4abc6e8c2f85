"""One pass of a pipeline, with where and when it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from .errors import Place, pipeline_error, quoted
from .steps.actions import FIXPOINT, Action, Fixpoint, Group, Registered
from .syntax.options import Option, unquote, with_options

if TYPE_CHECKING:
    from .items import Item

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


class Step(Immutable):
    """One pass with its metadata.

    Args:
        item: A pass ID, the text of one pass, a callable or a `Step`.
        op_name: The operation to nest the pass under, unless the pipeline runs on it.
        opt_level: The step is skipped in a `PassContext` of a lower level.
        requires: Passes or stages that must come earlier in the pipeline.
        followed_by: Passes or stages that must come later. Nothing is ever reordered.

    Attributes:
        name: The name of the pass.
        nesting: The operations that lead from the pipeline's own down to the pass's.
    """

    __module__ = "mlir_passes"

    name: str
    nesting: tuple[str, ...] = ()
    opt_level: int = 0
    requires: tuple[Rule, ...] = ()
    followed_by: tuple[Rule, ...] = ()

    _action: Action | None = None
    """`None` for a native pass, or a pipeline that the host registered."""
    _options: tuple[Option, ...] = ()
    _stages: tuple[Stage, ...] = ()
    _soft: bool = False
    """The outermost nest only says what the pass runs on, and goes if the pipeline runs on that."""
    _met: tuple[Rule, ...] = ()
    """The rules that steps outside the slice that this step was cut with have satisfied."""
    _place: Place | None = None

    def __init__(
        self,
        item: Item,
        *,
        op_name: str = "",
        opt_level: int = 0,
        requires: Rule | Iterable[Rule] = (),
        followed_by: Rule | Iterable[Rule] = (),
    ) -> None:
        from .items import steps_of

        steps = steps_of([item], op_name)
        if len(steps) != 1:
            raise pipeline_error(f"a Step is one pass, but {quoted(item)} has {len(steps)}")
        (step,) = steps
        vars(self).update(
            vars(step),
            opt_level=check_opt_level(opt_level) or step.opt_level,
            requires=step.requires + as_rules(requires),
            followed_by=step.followed_by + as_rules(followed_by),
        )

    @staticmethod
    def _make(name: str, **fields: Any) -> Step:
        step = object.__new__(Step)
        vars(step).update(fields, name=name)
        return step

    def _with(self, **fields: Any) -> Step:
        step = object.__new__(Step)
        vars(step).update(vars(self), **fields)
        return step

    @property
    def stages(self) -> tuple[str, ...]:
        """The names of the stages that the step is in, outermost first."""
        return tuple(stage.name for stage in self._stages)

    @property
    def options(self) -> Mapping[str, str]:
        """The options that were set, as text without quotes. A bare flag is `true`."""
        if isinstance(self._action, Fixpoint):
            count, body = str(self._action.max_iterations), print_steps(self._action.steps)
            return MappingProxyType({"max-iterations": count, "pipeline": body})
        values: dict[str, list[str]] = {}
        for key, value in self._printed_options():
            values.setdefault(key, []).append("true" if value is None else unquote(value))
        return MappingProxyType({key: ",".join(parts) for key, parts in values.items()})

    def _printed_options(self) -> Iterable[Option]:
        if isinstance(self._action, Registered):
            return self._options
        return (option.tidied() for option in self._options)

    def _text(self) -> str:
        """The pass and its options, without the nesting."""
        if isinstance(self._action, Group):
            return print_steps(self._action.steps)
        if isinstance(self._action, Fixpoint):
            count, body = self.options.values()
            return f"{FIXPOINT}{{max-iterations={count} pipeline={{{body}}}}}"
        return with_options(self.name, self._printed_options()) if self._options else self.name

    def __str__(self) -> str:
        return print_steps([self])

    def _metadata_code(self) -> str:
        metadata = {key: getattr(self, key) for key in ("opt_level", "requires", "followed_by")}
        return "".join(f", {key}={value!r}" for key, value in metadata.items() if value)

    def __repr__(self) -> str:
        return f"Step({str(self)!r}{self._metadata_code()})"

    def _identity(self) -> tuple[object, ...]:
        rules = self.opt_level, self.requires, self.followed_by
        return self._text(), self.nesting, self._action, rules

    def __eq__(self, other: object) -> bool:
        """Whether both run the same pass in the same way. Stages are not compared."""
        if not isinstance(other, Step):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self._text(), self.nesting))

    def __reduce__(self) -> tuple[Any, ...]:
        from .storage import reduce_step

        return reduce_step(self)


def print_nested(leaves: Iterable[tuple[tuple[str, ...], str]]) -> str:
    """Joins (nesting, text) pairs into a list of elements.

    Neighbours share their nests, except `any`: it visits only what all its passes accept.
    """
    parts: list[str] = []
    opened: tuple[str, ...] = ()
    for nesting, text in leaves:
        if parts and nesting == opened and "any" not in nesting:
            parts += ",", text
            continue
        shared = 0
        for old, new in zip(opened, nesting, strict=False):
            if old != new or old == "any":
                break
            shared += 1
        separator = ")" * (len(opened) - shared) + "," if parts else ""
        parts.append(separator + "".join(f"{name}(" for name in nesting[shared:]) + text)
        opened = nesting
    return "".join(parts) + ")" * len(opened)


def print_steps(steps: Iterable[Step]) -> str:
    """The text of these steps, as a list of elements."""
    return print_nested((step.nesting, step._text()) for step in steps)
