"""An immutable, flat list of steps."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, overload

from .editing.ordering import cut, rejoin
from .editing.splicing import splice
from .errors import pipeline_error, quoted
from .items import Item, as_items, steps_of, steps_of_elements
from .registered import registry
from .step import Immutable, Step, print_steps
from .steps.nesting import MODULE, check_anchor, needs_module, settle
from .syntax.text import MAX_DEPTH, parse_elements
from .targets import Index, Target


class Pipeline(Immutable):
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

    name: str | None
    anchor: str
    _steps: tuple[Step, ...]
    _index: Index
    _checked: dict[Any, Any]
    """Room for the engine to remember what it has found out about this pipeline."""

    def __init__(
        self, items: Item | Iterable[Item] = (), *, name: str | None = None, anchor: str = "any"
    ) -> None:
        if name is not None and not (isinstance(name, str) and name):
            raise TypeError(f"a pipeline's name is a non-empty str or None, got {quoted(name)}")
        self._fill(rejoin(steps_of(as_items(items))), name, check_anchor(anchor))

    def _fill(self, steps: list[Step], name: str | None, anchor: str) -> Pipeline:
        if anchor == "any" and any(map(needs_module, steps)):
            anchor = MODULE
        if anchor != "any":
            steps = [settle(step, anchor) for step in steps]
        frozen = tuple(steps)
        vars(self).update(
            _steps=frozen, _index=Index(frozen), _checked={}, name=name, anchor=anchor
        )
        return self

    def _with(self, steps: list[Step]) -> Pipeline:
        return object.__new__(Pipeline)._fill(steps, self.name, self.anchor)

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
        return self._index.labels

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
        positions = self._index.range(range_start(from_, keyword), to, after, before)
        return self._with(cut(self._index, positions))

    def insert_before(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` before every occurrence of `target`.

        They run on the whole operation, unless they name a nesting of their own.
        """
        return self._with(splice(self._index, target, _some(items, "insert_before"), "before"))

    def insert_after(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` after every occurrence of `target`, as `insert_before` does."""
        return self._with(splice(self._index, target, _some(items, "insert_after"), "after"))

    def replace(self, target: Target, *items: Item) -> Pipeline:
        """Puts `items` in place of every occurrence of `target`, with its nesting and stages."""
        return self._with(splice(self._index, target, _some(items, "replace"), "over"))

    def remove(self, target: Target, *targets: Target) -> Pipeline:
        """Drops every occurrence of each target."""
        spans = [span for each in (target, *targets) for span in self._index.to_edit(each)]
        dropped = {position for span in spans for position in range(span.start, span.stop)}
        return self._with([step for i, step in enumerate(self._steps) if i not in dropped])

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __reversed__(self) -> Iterator[Step]:
        return reversed(self._steps)

    def __contains__(self, target: Target) -> bool:
        return bool(self._index.matches(target))

    @overload
    def __getitem__(self, key: builtins.slice) -> Pipeline: ...
    @overload
    def __getitem__(self, key: Target) -> Step: ...
    def __getitem__(self, key: Target | builtins.slice) -> Step | Pipeline:
        """The step at an index or with a label, or the pipeline for a slice of indices."""
        if isinstance(key, builtins.slice):
            return self._with(cut(self._index, range(len(self))[key]))
        if isinstance(key, int):
            return self._steps[key]
        span = self._index.one(key)
        if span.stage is not None:
            raise pipeline_error(f"{quoted(key)} is a stage; use slice({key!r}, {key!r})")
        return self._steps[span.start]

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

    def _elements_text(self) -> str:
        return print_steps(self._steps)

    def __str__(self) -> str:
        return f"{self.anchor}({self._elements_text()})"

    def __repr__(self) -> str:
        from .steps.as_code import as_code

        return as_code(self)

    def _repr_html_(self) -> str:
        from .steps.as_code import as_html

        return as_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        from .storage import reduce_pipeline

        return reduce_pipeline(self)


@lru_cache(maxsize=256)
def _parse(text: str, generation: int) -> Pipeline:
    elements = parse_elements(text)
    if len(elements) == 1 and (children := elements[0].children) is not None:
        return object.__new__(Pipeline)._fill(steps_of_elements(children), None, elements[0].name)
    pipeline = object.__new__(Pipeline)._fill(steps_of_elements(elements), None, "any")
    if text.count("(") + text.count("{") >= MAX_DEPTH:
        parse_elements(str(pipeline))  # Raises if the anchor that it prints is one level too many.
    return pipeline


def _some(items: tuple[Item, ...], method: str) -> tuple[Item, ...]:
    if not items:
        raise TypeError(f"{method}() needs at least one item after the target")
    return items


def range_start(from_: Target | None, keywords: dict[str, Target | None]) -> Target | None:
    """Reads `from_`, which may also be given as `**{"from": x}`."""
    for keyword, target in keywords.items():
        if keyword != "from":
            raise TypeError(
                f"unexpected keyword argument {keyword!r}; a range has from_, to, after and before"
            )
        if from_ is not None:
            raise TypeError("got both 'from' and 'from_'")
        from_ = target
    return from_


def as_pipeline(passes: Item | Iterable[Item]) -> Pipeline:
    """Reads an argument that is a pipeline, its text, its registered name, or a list of items."""
    if isinstance(passes, Pipeline):
        return passes
    if isinstance(passes, str):
        entry = registry.lookup(passes)
        return entry() if callable(entry) else Pipeline.parse(passes)
    return Pipeline(passes)
