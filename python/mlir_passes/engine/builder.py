"""`add` and `nest`: collecting a manager's steps as a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from ..model.errors import quoted
from ..model.items import Item, steps_of
from ..model.pipeline import Pipeline
from ..model.step import Step
from ..model.steps.actions import PythonPass, name_of
from ..model.steps.nesting import check_anchor, nest

if TYPE_CHECKING:
    from .manager import PassManager


class Builder:
    """What a manager and its nested managers share: `add` and `nest`."""

    def __init__(self, owner: PassManager | None, path: tuple[str, ...]) -> None:
        self._owner = owner
        self._path = path
        self._entries: list[Step | Nest] = []

    @property
    def _top(self) -> PassManager:
        return self._owner or self  # type: ignore[return-value]

    def add(
        self,
        run: Item | None = None,
        name: str | None = None,
        argument: str | None = "",
        description: str | None = "",
        op_name: str | None = "",
        *,
        parallel: bool = False,
        reentrant: bool = False,
        pipeline: str | None = None,
    ) -> Self:
        """Adds passes, and returns this manager.

        Args:
            run: A callable, pipeline text, a pass ID, a `Step` or a `Pipeline`. A callable gets
                `(op, pass_)` if it has two required positional parameters or `*args`, else `(op)`.
            name: The name of a callable; by default its `__name__`.
            argument: What MLIR's IR printing calls it.
            description: A line about it.
            op_name: The operation to nest under, unless this manager runs on that one.
            parallel: Call it on as many threads as the context allows. That pays only if the body
                releases the GIL.
            reentrant: Call it between native runs, so that it may run pipelines and load dialects.
            pipeline: The host's name for `run`, when that is text.
        """
        if run is None:
            run, pipeline = pipeline, None
        if run is None or pipeline is not None:
            got = "None" if run is None else "both `run` and `pipeline`"
            raise TypeError(f"add() takes one callable, text, pass ID, Step or Pipeline, got {got}")
        for text in (name, argument, description):
            if not isinstance(text, str | None):
                raise TypeError(f"name, argument and description are strings, got {quoted(text)}")
        if callable(run) and not isinstance(run, str):
            action = PythonPass(run, argument or "", description or "", parallel, reentrant)
            run = Step._make(name or name_of(run), _action=action)
        elif name or argument or description or parallel or reentrant:
            raise TypeError(
                "name, argument, description, parallel and reentrant describe a callable, "
                f"so they cannot be given with {quoted(run)}"
            )
        steps = steps_of([run], op_name or "")
        self._top._admit(steps, self._path)
        self._entries += steps
        return self

    def nest(self, op_name: str) -> NestedPassManager:
        """A manager for the `op_name` operations directly inside this one's. `"any"` is allowed.

        Its passes run at this point of the pipeline, whenever they are added.
        """
        nested = NestedPassManager(self._top, (*self._path, check_anchor(op_name)))
        self._top._check_anchor(op_name)
        self._entries.append((op_name, nested._entries))
        return nested


Nest = tuple[str, "list[Step | Nest]"]


def flatten(entries: list[Step | Nest]) -> list[Step]:
    """The steps of a tree. An `any` nest can only be joined once it has all its passes."""
    steps = []
    for entry in entries:
        steps += [entry] if isinstance(entry, Step) else nest(flatten(entry[1]), entry[0])
    return steps


class NestedPassManager(Builder):
    """What `PassManager.nest` returns."""

    def __str__(self) -> str:
        return str(Pipeline(flatten(self._entries), anchor=self._path[-1]))
