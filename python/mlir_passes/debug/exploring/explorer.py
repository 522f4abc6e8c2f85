"""Building and inspecting a pipeline one step at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from ...display import formats
from ...display.tables import Row, Table
from ...engine.planning.plan import check_pipeline
from ...host import catalogue
from ...host.changing.handles import handed_out
from ...model.editing.step_list import StepList, anchor_as_nest
from ...model.errors import PipelineError, quoted, warn
from ...model.ir import IR
from ...model.items import Item, steps_of
from ...model.pipeline import Pipeline, as_pipeline, as_step_list, public_pipeline
from ...model.registered import registry
from ...model.targets import Target
from ...trials.isolation import Isolation, Setup
from ..diff import Diff, difference
from ..suggestions import Suggestions
from .history import History
from .suggesting import try_passes

_HEADS = ("", "Step", "Result", ">Time", ">Ops", "Operations")


class Explorer:
    """A position in a pipeline, and a copy of the IR as it is there.

    Results are remembered. After an edit of `pipeline`, or a new definition of a `@python_pass`
    in it, only the steps from the first one that differs run again. The methods that move return
    the explorer, which a notebook shows along with the last step's diff.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        memory_budget: The bytes that checkpoints may take, by an estimate from their operation
            counts. Dropped ones are computed again. The input and the IR in use always stay.
    """

    __module__ = "mlir_passes"

    def __init__(
        self, op: IR, pipeline: Item | Iterable[Item] = (), *, memory_budget: int = 1 << 30
    ) -> None:
        self._history = History(op, 0)
        self._position = 0
        self._earlier: list[tuple[StepList, int]] = []
        self.memory_budget = memory_budget
        self._history.follow(as_step_list(pipeline))

    @property
    def position(self) -> int:
        """How many steps have been applied. It falls back when one of them is out of date."""
        self._history.follow()
        self._position = min(self._position, len(self._history.results))
        return self._position

    @property
    def pipeline(self) -> Pipeline:
        """All the steps, also those ahead. Its `repr` is the code that builds it.

        Setting it runs nothing, and goes back to the first step that differs if that lies behind.
        """
        return public_pipeline(self._history.pipeline)

    @pipeline.setter
    def pipeline(self, pipeline: Item | Iterable[Item]) -> None:
        earlier = self._history.pipeline, self._position
        self._history.follow(as_step_list(pipeline))
        self._earlier.append(earlier)

    @property
    def memory_budget(self) -> int:
        """The bytes that checkpoints may take. Settable."""
        return self._history.checkpoints.budget

    @memory_budget.setter
    def memory_budget(self, budget: int) -> None:
        if not isinstance(budget, int | float) or not budget >= 0:
            raise ValueError(f"memory_budget must be a number of bytes, got {quoted(budget)}")
        self._history.checkpoints.budget = budget
        self._history.trim(self._position)

    @property
    def module(self) -> Any:
        """A new copy of the IR at this position, to keep or change."""
        return handed_out(self._history.snapshot(self.position).copy())

    def diff(self) -> Diff:
        """What the last applied step changed, as a unified diff that ignores renumbering."""
        position = self.position
        if not position or not self._history.settle()[position - 1].changed:
            return Diff()
        before = self._history.snapshot(position - 1)
        return difference(before, self._history.snapshot(position))

    def step(self) -> Self:
        """Applies the next step. If that raises, the explorer stays where it was."""
        if self.position == len(self.pipeline):
            warn("the explorer is at the end of its pipeline; apply() adds a step")
            return self
        return self._move(self.position + 1)

    def back(self) -> Self:
        """Goes back by one step, which stays in the pipeline."""
        if self.position == 0:
            warn("the explorer is at the start of its pipeline")
            return self
        return self._move(self.position - 1)

    def run(self, to: Target | None = None) -> Self:
        """Applies the steps up to and including `to`, or all. It stops before one that raises."""
        self._history.follow()
        return self._move(
            len(self.pipeline) if to is None else self._history.pipeline.index.one(to).stop
        )

    def goto(self, target: Target | None) -> Self:
        """Moves, in either direction, to just after `target`. `None` stands for the input."""
        return self._move(0) if target is None else self.run(target)

    def _move(self, position: int) -> Self:
        for at in range(self.position, position):
            self._history.advance(at)
            self._position = at + 1
        self._position = position
        return self

    def apply(self, item: Item, *items: Item) -> Self:
        """Inserts passes into the pipeline at this position, and applies them.

        If one raises, the pipeline, the position and the IR are as they were.
        """
        position, attempt = self.position, self._history.fork()
        attempt.follow(self._with_inserted([item, *items]), position)
        stop = position + len(attempt.pipeline) - len(self.pipeline)
        for at in range(position, stop):
            attempt.advance(at)
        self._earlier.append((self._history.pipeline, position))
        self._history, self._position = attempt, stop
        return self

    def undo(self) -> Self:
        """Takes back the last `apply` or the last setting of `pipeline`."""
        if not self._earlier:
            warn("the explorer has nothing to undo")
            return self
        pipeline, position = self._earlier[-1]
        self._history.follow(pipeline)
        self._earlier.pop()
        return self._move(position)

    def _with_inserted(self, items: list[Item]) -> StepList:
        position, new = self.position, steps_of(map(as_pipeline, items))
        old = self._history.pipeline
        if old.anchor not in ("any", self._history.start.op.operation.name):
            old = anchor_as_nest(old)
        return old.inserted(position, new)

    def suggest(
        self,
        among: Iterable[str] | None = None,
        *,
        timeout: float | None = 10,
        setup: Setup | None = None,
    ) -> Suggestions:
        """The passes that would change the IR here, as a list of `(name, changes)`.

        Each runs in another process, with its default options. One that fails, crashes or hangs is
        left out. If `among` names it, the result shows why, and has that in its `failures`.

        Args:
            among: The pass IDs or texts to try. By default, every pass and pipeline of the host
                and those registered from Python.
            timeout: The seconds after which a pass counts as hung.
            setup: Called with the other process's context, to register dialects.
        """
        isolation = Isolation(timeout, setup)
        current = self._history.snapshot(self.position)
        if among is None:
            names = [
                *filter(self._may_come_next, registry.names()),
                *catalogue.entries(current.host),
            ]
        else:
            names = [among] if isinstance(among, str) else list(among)
            for name in names:
                if not isinstance(name, str):
                    raise TypeError(f"among takes pass IDs and pipeline text, got {quoted(name)}")
                check_pipeline(current.op.operation, self._with_inserted([name]))
        return try_passes(current, map(str, names), isolation, explain=among is not None)

    def _may_come_next(self, name: str) -> bool:
        try:
            self._with_inserted([name]).check_order()
        except PipelineError:
            return False
        return True

    def _table(self) -> Table:
        position, results = self.position, self._history.settle()
        cells = [["(input)", "", "", f"{self._history.start.size:,}"]]
        cells += ([label] for label in self.pipeline.labels)
        for line, (seconds, changed, size, changes, *_) in zip(cells[1:], results, strict=False):
            line += "changed" if changed else "unchanged", formats.duration(seconds)
            line += f"{size:,}", formats.describe_changes(changes)
        rows = [
            Row([">", *line], "bold")
            if at == position
            else Row(["", *line], "dim" if at > position else "")
            for at, line in enumerate(cells)
        ]
        return Table(_HEADS, rows)

    def __rich__(self) -> Table:
        return self._table()

    def __repr__(self) -> str:
        return str(self._table())

    def _repr_html_(self) -> str:
        current = self._history.snapshot(self.position)
        if current.size > formats.NOTEBOOK_OPS:
            below = "<p>The IR is large: <code>diff()</code> and <code>module</code> show it.</p>"
        else:
            below = formats.html_details("IR", formats.html_ir(current.short_text().splitlines()))
            below = (self.diff()._repr_html_() if self.position else "") + below
        return self._table().html() + below
