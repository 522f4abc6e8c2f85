"""The public `Pipeline`."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, overload

from .editing.ordering import rejoin
from .editing.splicing import Where, splice
from .editing.step_list import StepList
from .errors import did_you_mean, pipeline_error, quoted
from .items import Item, as_items, steps_of, steps_of_elements
from .providers import native_kind
from .registered import registry
from .registered.records import STORED_AS, Records, dump_steps, load_steps
from .showing.as_code import as_code, as_html
from .step import Step, public_step
from .steps.data import PipelineBase, StepData
from .steps.nesting import check_anchor
from .syntax.text import MAX_DEPTH, parse_elements
from .targets import Ends, Target, range_start


class Pipeline(PipelineBase):
    """An immutable list of steps. Slicing and editing return new pipelines.

    Args:
        items: Callables, pipeline text, pass IDs, `Step`s and `Pipeline`s.
        name: A named pipeline inside another is a stage.
        anchor: The operation that it runs on. If that is left open and an item runs on
            `builtin.module`, so does the pipeline.

    A *target* is a pass name or ID, a callable, a stage's name, a label or an index. Pipelines are
    equal if they run the same passes in the same way: their names and stages are not compared.
    """

    __module__ = "mlir_passes"

    _data: StepList

    def __init__(
        self, items: Item | Iterable[Item] = (), *, name: str | None = None, anchor: str = "any"
    ) -> None:
        if name is not None and not (isinstance(name, str) and name):
            raise TypeError(f"a pipeline's name is a non-empty str or None, got {quoted(name)}")
        self._hold(StepList(rejoin(steps_of(as_items(items))), name, check_anchor(anchor)))

    def _hold(self, data: StepList) -> Pipeline:
        vars(self).update(_data=data, _steps=data.steps, name=data.name, anchor=data.anchor)
        return self

    def _with(self, steps: list[StepData]) -> Pipeline:
        return public_pipeline(self._data.with_steps(steps))

    def _splice(
        self, target: Target, items: tuple[Item, ...], method: str, where: Where
    ) -> Pipeline:
        if not items:
            raise TypeError(f"{method}() needs at least one item after the target")
        return self._with(splice(self._data.index, target, steps_of(items), where))

    @staticmethod
    def parse(text: str) -> Pipeline:
        """Reads MLIR's pipeline syntax. One outer wrapper is the anchor; a bare list is allowed.

        The names and options of native passes are checked when the pipeline meets a host.
        """
        if not isinstance(text, str):
            raise TypeError(f"expected pipeline text, got {quoted(text)}")
        parse = _parse if len(text) <= 10_000 else _parse.__wrapped__
        return parse(str(text), registry.generation)

    @property
    def labels(self) -> tuple[str, ...]:
        """A name for each step: the pass's, or `cse#1`, `cse#2` where there are several."""
        return self._data.index.labels

    def slice(
        self,
        from_: Target | None = None,
        to: Target | None = None,
        *,
        after: Target | None = None,
        before: Target | None = None,
        **keyword: Target | None,
    ) -> Pipeline:
        """A range of steps. `from_` and `to` include their target; `after` and `before` exclude it.

        `**{"from": x}` is the same as `from_=x`.
        """
        positions = self._data.index.range(Ends(range_start(from_, keyword), to, after, before))
        return public_pipeline(self._data.part(positions))

    def insert_before(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` before every occurrence of `target`.

        They run on the whole operation, unless they name a nesting of their own.
        """
        return self._splice(target, items, "insert_before", "before")

    def insert_after(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` after every occurrence of `target`, as `insert_before` does."""
        return self._splice(target, items, "insert_after", "after")

    def replace(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` in place of every occurrence of `target`, with its nesting and stages."""
        return self._splice(target, items, "replace", "over")

    def remove(self, target: Target, *targets: Target) -> Pipeline:
        """Drops every occurrence of each target."""
        spans = [span for each in (target, *targets) for span in self._data.index.to_edit(each)]
        dropped = {position for span in spans for position in range(span.start, span.stop)}
        return self._with([step for i, step in enumerate(self._steps) if i not in dropped])

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        return map(public_step, self._steps)

    def __reversed__(self) -> Iterator[Step]:
        return map(public_step, reversed(self._steps))

    def __contains__(self, target: Target) -> bool:
        return bool(self._data.index.matches(target))

    @overload
    def __getitem__(self, key: builtins.slice) -> Pipeline: ...
    @overload
    def __getitem__(self, key: Target) -> Step: ...
    def __getitem__(self, key: Target | builtins.slice) -> Step | Pipeline:
        """The step at an index or with a label, or the pipeline for a slice of indices."""
        if isinstance(key, builtins.slice):
            return public_pipeline(self._data.part(range(len(self))[key]))
        if isinstance(key, int):
            return public_step(self._steps[key])
        span = self._data.index.one(key)
        if span.stage is not None:
            raise pipeline_error(f"{quoted(key)} is a stage; use slice({key!r}, {key!r})")
        return public_step(self._steps[span.start])

    def __add__(self, other: Item | list[Item] | tuple[Item, ...]) -> Pipeline:
        return self._join([self, *as_items(other)])

    def __radd__(self, other: Item | list[Item] | tuple[Item, ...]) -> Pipeline:
        return self._join([*as_items(other), self])

    def _join(self, items: list[Item]) -> Pipeline:
        same = all(item.anchor == self.anchor for item in items if isinstance(item, Pipeline))
        return Pipeline(items, anchor=self.anchor if same else "any")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pipeline):
            return NotImplemented
        return (self.anchor, self._steps) == (other.anchor, other._steps)

    def __hash__(self) -> int:
        return hash((self.anchor, self._steps))

    def __str__(self) -> str:
        return str(self._data)

    def __repr__(self) -> str:
        return as_code(self._data)

    def _repr_html_(self) -> str:
        return as_html(self._data)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_pipeline, (*dump_steps(self._steps), self.name, self.anchor)


def public_pipeline(data: StepList) -> Pipeline:
    """A `Pipeline` that holds `data`."""
    return object.__new__(Pipeline)._hold(data)


def load_pipeline(version: int, records: Records, name: str | None, anchor: str) -> Pipeline:
    """Rebuilds a pickled pipeline."""
    return public_pipeline(StepList(rejoin(load_steps(version, records)), name, anchor))


load_pipeline.__module__ = STORED_AS


@lru_cache(maxsize=256)
def _parse(text: str, generation: int) -> Pipeline:
    elements = parse_elements(text)
    if len(elements) == 1 and (children := elements[0].children) is not None:
        return public_pipeline(StepList(steps_of_elements(children), None, elements[0].name))
    pipeline = StepList(steps_of_elements(elements))
    if text.count("(") + text.count("{") >= MAX_DEPTH:
        parse_elements(str(pipeline))  # Raises if the anchor that it prints is one level too many.
    return public_pipeline(pipeline)


def as_pipeline(passes: Item | Iterable[Item]) -> Pipeline:
    """Reads an argument that is a pipeline, its text, its registered name, or a list of items."""
    if isinstance(passes, str):
        entry = registry.lookup(passes)
        passes = entry() if callable(entry) else Pipeline.parse(passes)
    return passes if isinstance(passes, Pipeline) else Pipeline(passes)


def as_step_list(passes: Item | Iterable[Item]) -> StepList:
    """The data of `as_pipeline`."""
    return (passes if isinstance(passes, Pipeline) else as_pipeline(passes))._data


def register_pipeline(pipeline: Pipeline) -> Pipeline:
    """Makes a named pipeline usable in text, where it stands for a stage. Returns it.

    It replaces a pipeline that was registered under the same name.
    """
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a Pipeline, got {quoted(pipeline)}")
    registry.add_pipeline(pipeline)
    return pipeline


def get_pipeline(name: str) -> Pipeline:
    """The pipeline that was registered under `name`, such as the built-in `lower-to-llvm`."""
    if not isinstance(name, str):
        raise TypeError(f"expected the name of a pipeline, got {quoted(name)}")
    entry = registry.lookup(name)
    if callable(entry):
        return as_pipeline(entry())
    known = sorted(key for key in registry.names() if callable(registry.lookup(key)))
    native = native_kind(name) == "pipeline"
    raise pipeline_error(
        f"no pipeline is registered as {quoted(name)}",
        None,
        "it is one of the host's: use its name as a step, or expand() it" if native else "",
        did_you_mean(name, known),
        f"the registered pipelines are: {', '.join(known)}",
    )
