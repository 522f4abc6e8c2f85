"""The public `Step`."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from .errors import pipeline_error, quoted
from .items import Item, as_items, fixpoint, steps_of
from .registered.records import STORED_AS, Records, dump_steps, load_steps
from .showing.as_code import metadata_code
from .steps.data import Rule, StepBase, StepData, as_rules, check_opt_level

_views: weakref.WeakValueDictionary[int, Step] = weakref.WeakValueDictionary()
"""By the `id` of their data, so that a pipeline hands out the step that it was given."""


class Step(StepBase):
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
    nesting: tuple[str, ...]
    opt_level: int
    requires: tuple[Rule, ...]
    followed_by: tuple[Rule, ...]

    def __init__(
        self,
        item: Item,
        *,
        op_name: str = "",
        opt_level: int = 0,
        requires: Rule | Iterable[Rule] = (),
        followed_by: Rule | Iterable[Rule] = (),
    ) -> None:
        steps = steps_of([item], op_name)
        if len(steps) != 1:
            raise pipeline_error(f"a Step is one pass, but {quoted(item)} has {len(steps)}")
        (step,) = steps
        self._hold(
            step.replace(
                opt_level=check_opt_level(opt_level) or step.opt_level,
                requires=step.requires + as_rules(requires),
                followed_by=step.followed_by + as_rules(followed_by),
            )
        )

    def _hold(self, data: StepData) -> Step:
        vars(self).update({name: getattr(data, name) for name in Step.__annotations__}, _data=data)
        return _views.setdefault(id(data), self)

    @property
    def stages(self) -> tuple[str, ...]:
        """The names of the stages that the step is in, outermost first."""
        return self._data.stage_names

    @property
    def options(self) -> Mapping[str, str]:
        """The options that were set, as text without quotes. A bare flag is `true`."""
        return MappingProxyType(self._data.option_values)

    def __str__(self) -> str:
        return str(self._data)

    def __repr__(self) -> str:
        return f"Step({str(self)!r}{metadata_code(self._data)})"

    def __eq__(self, other: object) -> bool:
        """Whether both run the same pass in the same way. Stages are not compared."""
        return self._data == other._data if isinstance(other, Step) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._data)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_step, dump_steps([self._data])


def public_step(data: StepData) -> Step:
    """The `Step` that holds `data`."""
    return _views.get(id(data)) or object.__new__(Step)._hold(data)


def load_step(version: int, records: Records) -> Step:
    """Rebuilds a pickled step."""
    return public_step(load_steps(version, records)[0])


load_step.__module__ = STORED_AS


def until_fixpoint(items: Item | Iterable[Item], max_iterations: int = 10) -> Step:
    """A step that repeats `items` until a round leaves the IR as it was.

    It warns if round number `max_iterations` still changed the IR. In pipeline text it is
    `until-fixpoint{max-iterations=10 pipeline={cse,canonicalize}}`.
    """
    return public_step(fixpoint(steps_of(as_items(items)), max_iterations))
