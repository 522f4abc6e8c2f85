"""One run of a pipeline, from the user's arguments to the last step."""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

from ..host.changing.mutators import get_guard
from ..host.discovery import host_of
from ..ir.changes import fingerprint
from ..ir.defined.table import prepare_dialects
from ..model.editing.step_list import StepList, anchor_as_nest
from ..model.errors import quoted
from ..model.ir import IR, Operation
from ..model.items import Item, refreshed
from ..model.pipeline import Pipeline, as_step_list, public_pipeline
from ..model.providers import dialect_run, requested_instruments
from ..model.steps.actions import name_of
from ..model.targets import WHOLE, Ends
from . import environment
from .context import PassContext
from .guard import unguarded
from .instrument import Hooks, PassInfo, as_instruments, enter_all, exit_all, inside_hook, own_clock
from .planning.kind import PlannedStep
from .planning.plan import Plan, plan_run
from .running.calls import check_may_run, drop_callers_analyses
from .running.idle_nests import idle_nests, warn_of_idle_nests
from .running.native import Settings
from .running.state import Run

_EDITING = contextvars.ContextVar("editing", default=False)
_DEFAULT_SETTINGS = Settings()


def is_editing() -> bool:
    """Whether `configure` or `edit` is among the callers."""
    return _EDITING.get()


def edited(
    edit: Callable[[Pipeline, Any], Pipeline], pipeline: Pipeline, op: Operation
) -> Pipeline:
    """Calls `configure` or `edit`."""
    if pipeline.anchor not in ("any", op.name):
        # It is about to nest, and what is inserted belongs on the whole operation.
        pipeline = public_pipeline(anchor_as_nest(as_step_list(pipeline)))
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


def final_pipeline(pipeline: StepList, root: Operation, context: PassContext) -> StepList:
    """What a run plans: the pipeline with today's names, after the context's `edit`."""
    pipeline = refreshed(pipeline)
    if context.edit is None or is_editing():
        return pipeline
    return refreshed(as_step_list(edited(context.edit, public_pipeline(pipeline), root)))


def run_pipeline(
    op: IR,
    passes: StepList | Item | Iterable[Item],
    *,
    ends: Ends = WHOLE,
    instruments: Iterable[Any] = (),
    settings: Settings = _DEFAULT_SETTINGS,
    private: bool = False,
) -> None:
    """Runs a range of a pipeline on `op`, in place.

    A `private` run, like one that a hook or an edit starts, follows the current `PassContext` in
    which steps run, but gets neither its `edit` nor its instruments, nor anything from the
    environment.
    """
    pipeline = passes if isinstance(passes, StepList) else as_step_list(passes)
    host = host_of(op)
    root = host.operation(op)
    check_may_run(root)
    drop_callers_analyses(root)
    if get_guard() is not None:  # A reentrant pass is the caller.
        options = {"ends": ends, "instruments": instruments, "settings": settings}
        unguarded(run_pipeline, op, pipeline, private=private, **options)
        return
    context = PassContext.current()
    own = as_instruments(instruments) if instruments != () else ()
    private = private or inside_hook() or is_editing()

    pipeline = refreshed(pipeline) if private else final_pipeline(pipeline, root, context)
    plan = plan_run(root, pipeline, ends)
    steps = [step.instance() for step in plan.steps.values()]
    kind = dialect_run if prepare_dialects(root.context) else Run
    run = kind(host, root, context, settings, pipeline.index, steps, list(plan.steps))
    idle = plan.nests and idle_nests(run, plan.nests)
    if own or (
        not private
        and (context.instruments or context.reproducer_dir or environment.has_requests())
    ):
        _run_observed(run, plan, steps, own, private)
    else:
        run.run(steps)

    if idle:
        warn_of_idle_nests(run, idle, plan.nests, pipeline.anchor)


def _run_observed(
    run: Run, plan: Plan, steps: Sequence[PlannedStep], own: tuple[Any, ...], private: bool
) -> None:
    context, folder = run.context, None
    if not private:
        folder = context.reproducer_dir or environment.folder_setting(environment.REPRODUCER_DIR)
        shared = context._entered_instruments()
        own = tuple(each for each in own if not any(each is other for other in shared))
        own += tuple(requested_instruments()) if environment.has_requests() else ()
    with ExitStack() as stack:
        if inside_hook():
            stack.enter_context(own_clock())
        if folder:
            from .replay.reproducer import reproducer

            stack.enter_context(reproducer(run.host, run.root, steps, run.settings.verify, folder))
        enter_all(own)
        stack.callback(exit_all, own)
        with run.observed():
            _run_with_hooks(run, plan, own, private)


def _run_with_hooks(run: Run, plan: Plan, own: tuple[Any, ...], private: bool) -> None:
    """Runs each step by itself, with the hooks between. Without pass hooks there is no need to."""
    context, root, analyses = run.context, run.root, run.analyses
    shared = () if private else context._entered_instruments()
    hooks = Hooks(shared + own)
    if not hooks:
        run.run(run.steps)
        return

    def state() -> int:
        with hooks.off_the_clock():
            return fingerprint(root)

    left = None
    for position, planned in zip(run.positions, run.steps, strict=True):
        if not private and (now := context._entered_instruments()) is not shared:
            shared = now  # After `override_instruments`.
            hooks = Hooks(shared + own)
        step, label = planned.step, run.index.labels[position]
        details = step.opt_level, planned.nesting, step.stage_names, step.option_values
        info = PassInfo(step.name, label, position, *details)
        if not hooks.start(root, info, position in plan.required):
            continue
        try:
            if analyses.results and state() != left:
                analyses.results.clear()  # A hook has changed the IR.
            analyses.computations.clear()
            run.run([planned])
            left = state() if analyses.results else None
        except BaseException as error:
            hooks.failed(root, info, error)
            raise
        hooks.succeeded(root, info)
