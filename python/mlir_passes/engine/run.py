"""One run of a pipeline, from the user's arguments to the last step."""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from ..host import Host, host_of
from ..model.editing.ordering import check_ordering
from ..model.errors import quoted, warn
from ..model.pipeline import Pipeline
from ..model.steps.actions import name_of
from ..model.steps.nesting import MODULE, nest
from ..model.targets import Target
from .context import PassContext
from .environment import folder_setting
from .instrument import Hooks, PassInfo, as_instruments, enter_all, exit_all, inside_hook, own_clock
from .planning.binding import Bound, refreshed
from .planning.choosing import Choice, bind_chosen
from .running.calls import check_may_run
from .running.observed import observed_run
from .running.runner import Runner, Settings

REPRODUCER_VARIABLE = "MLIR_PASSES_REPRODUCER_DIR"

ambient_instruments: list[Callable[[], Sequence[Any]]] = []
"""Each is called once per run, for the instruments that the environment asks for."""


_EDITING = contextvars.ContextVar("editing", default=False)


class Ends(NamedTuple):
    """The ends of a range."""

    from_: Target | None = None
    to: Target | None = None
    after: Target | None = None
    before: Target | None = None


def is_editing() -> bool:
    """Whether `configure` or `edit` is among the callers."""
    return _EDITING.get()


def edited(edit: Callable[[Pipeline, Any], Pipeline], pipeline: Pipeline, op: Any) -> Pipeline:
    """Calls `configure` or `edit`."""
    if pipeline.anchor not in ("any", op.name):
        # It is about to nest, and what is inserted belongs on the whole operation.
        pipeline = Pipeline(nest(list(pipeline), pipeline.anchor), name=pipeline.name)
    was_editing = is_editing()
    # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
    try:
        _EDITING.set(True)
        result = edit(pipeline, op)
    finally:
        _EDITING.set(was_editing)
    if not isinstance(result, Pipeline):
        raise TypeError(
            f"{name_of(edit)} must return a Pipeline, got {quoted(result)}; "
            "an edit returns a new pipeline and leaves the old one as it is"
        )
    return result


def run_pipeline(
    op: Any,
    pipeline: Pipeline,
    *,
    ends: Ends = Ends(),  # noqa: B008
    instruments: Iterable[Any] = (),
    settings: Settings = Settings(),  # noqa: B008
    private: bool = False,
) -> None:
    """Runs a range of a pipeline on `op`, in place.

    A `private` run, like one that a hook or an edit starts, follows the current `PassContext` in
    which steps run, but gets neither its `edit` nor its instruments, nor anything from the
    environment.
    """
    host = host_of(op)
    root = host.operation(op)
    check_may_run(root)
    context = PassContext.current()
    own = as_instruments(instruments) if instruments != () else ()
    private = private or inside_hook() or is_editing()

    pipeline = refreshed(pipeline)
    if context.edit is not None and not private:
        pipeline = refreshed(edited(context.edit, pipeline, root))
    index = pipeline._index
    if "ordered" not in pipeline._checked:
        check_ordering(index)
        pipeline._checked["ordered"] = True
    span = index.range(*ends)
    selected, steps = bind_chosen(host, root, pipeline, span, context)
    runner = Runner(host, root, context, settings)
    runner.prepare(steps)

    folder = None
    shared: tuple[Any, ...] = ()
    if not private:
        folder = context.reproducer_dir or folder_setting(REPRODUCER_VARIABLE)
        shared = context._entered_instruments()
        own = own and tuple(each for each in own if not any(each is other for other in shared))
        for provider in ambient_instruments:
            own += tuple(provider())
    idle = _idle_nests(host, root, steps)

    if own or shared or folder:
        with ExitStack() as stack:
            if inside_hook():
                stack.enter_context(own_clock())
            if folder:
                from .replay.reproducer import reproducer

                stack.enter_context(reproducer(host, root, steps, settings.verify, folder))
            enter_all(own)
            stack.callback(exit_all, own)
            with observed_run(pipeline, list(selected)):
                _observe(runner, pipeline, steps, selected, own, private)
    else:
        runner.run(steps)

    for nesting in idle & _idle_nests(host, root, steps) if idle else ():
        outer = nesting[-2] if len(nesting) > 1 else root.name
        advice = f"To run passes on {outer!r} itself, leave the wrapper out"
        if nesting == (pipeline.anchor,):
            advice = f"This pipeline is for a {pipeline.anchor!r}: give it one"
        warn(
            f"nothing ran under {nesting[-1]}(...): it nests, and there is no {nesting[-1]!r} "
            f"inside {outer!r}. {advice}"
        )


def _observe(
    runner: Runner,
    pipeline: Pipeline,
    steps: Sequence[Bound],
    selected: dict[int, Choice],
    own: tuple[Any, ...],
    private: bool,
) -> None:
    """Runs each step by itself, with the hooks between. Without pass hooks there is no need to."""
    context, root = runner.context, runner.root
    shared = () if private else context._entered_instruments()
    hooks = Hooks(shared + own)
    if not hooks:
        runner.run(steps)
        return
    for bound, (position, (_, required)) in zip(steps, selected.items(), strict=True):
        if not private and (now := context._entered_instruments()) is not shared:
            shared = now  # After `override_instruments`.
            hooks = Hooks(shared + own)
        step, label = bound.step, pipeline.labels[position]
        info = PassInfo(
            step.name, label, position, step.opt_level, bound.nesting, step.stages, {**step.options}
        )
        if not hooks.start(root, info, required):
            continue
        try:
            runner.run([bound])
        except BaseException as error:
            hooks.failed(root, info, error)
            raise
        hooks.succeeded(root, info)


def _nestings(steps: Sequence[Bound]) -> set[tuple[str, ...]]:
    found = set()
    for bound in steps:
        found.add(bound.nesting)
        if bound.body:
            found |= _nestings(bound.body)
    return found


def _idle_nests(host: Host, root: Any, steps: Sequence[Bound]) -> set[tuple[str, ...]]:
    """The nests that select nothing, among those that were probably meant as an anchor."""
    idle = set()
    for nesting in _nestings(steps):
        for depth, name in enumerate(nesting):
            if name == MODULE or name == (nesting[depth - 1] if depth else root.name) != "any":
                prefix = nesting[: depth + 1]
                if _selects(host, root, prefix[:-1]) and not _selects(host, root, prefix):
                    idle.add(prefix)
    return idle


def _selects(host: Host, root: Any, nesting: tuple[str, ...]) -> bool:
    found: list[Any] = []
    host.backend.visit(root, nesting, found.append)
    return bool(found)
