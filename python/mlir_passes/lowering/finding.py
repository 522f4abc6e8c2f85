"""`find_lowering`: which passes, in which order, take this IR to a target."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..engine.planning.checks import has_dialect
from ..host import host_of
from ..host.catalogue.listing import entries
from ..host.discovery import load_host
from ..host.internals import scratch
from ..model.errors import did_you_mean, listing, pipeline_error
from ..model.pipeline import Pipeline
from ..model.steps.nesting import MODULE
from ..trials.isolation import Death, Isolation, Sandbox, Setup
from ..trials.snapshot import checked_copy
from ..trials.trial import Rules
from .candidates import users_passes
from .goal import Goal
from .leftovers import Shortfall, shortfall
from .recipes import FROM_DYNAMO, apply_recipes
from .refusal import is_final
from .route import KNOWN_DIALECTS, follow, foreign, is_built_in
from .search import KNOWN_ORDER, Failed, Job, Moves, Search, Trying, Useless

SECONDS = 60
_PATIENCE = 0.25
"""The share of the time-out after which one step counts as hanging."""
_USUAL_TARGETS = "llvm", "emitc", "spirv", "linalg", "affine", "scf", "tosa", "stablehlo"


class Lowering(NamedTuple):
    """A pipeline, and what it makes of a copy of the IR, if that is at hand."""

    pipeline: Pipeline
    lowered: Any


def find_lowering(
    op: Any,
    target: str | Iterable[str] = "llvm",
    *,
    timeout: float = SECONDS,
    setup: Setup | None = None,
) -> Pipeline:
    """A pipeline that takes a copy of the module `op` to the target. Each step changes the IR.

    Known recipes and the order of `lower-to-llvm` come first. Where they are not enough, another
    process tries the host's passes and those registered from Python.

    Args:
        target: A dialect, which brings its usual companions, or a list of all that may remain.
        timeout: The seconds that the search may take. One pass gets a quarter of them.
        setup: Called with the other process's context, to register dialects.

    Raises:
        PipelineError: There is none. It names the operations that are left, and the nearest one.
    """
    return look_for(op, Goal.of(target), Isolation(timeout, setup)).pipeline


def look_for(
    op: Any, goal: Goal, isolation: Isolation, on_step: Callable[[str], object] = lambda name: None
) -> Lowering:
    """`on_step` is told of each pass that is tried."""
    root = host_of(op).operation(op)
    if root.name != MODULE:
        raise pipeline_error(f"a lowering is found for a module, and this is a {root.name!r}")
    if isolation.setup is None:
        _check_dialects(root.context, goal)
    copy, (steps, error) = apply_recipes(checked_copy(op), goal, on_step, isolation.timeout)
    left = goal.left_in(copy)
    is_routed = bool(left) and is_built_in(goal) and not foreign(left)
    if is_routed:
        rest, error = follow(copy, goal, on_step)
        steps = steps + rest if len(steps) else rest
    if error is not None and is_final(error):
        raise error
    if error is None and not goal.left_in(copy):
        return Lowering(steps, copy)
    nearest = shortfall(copy, goal, steps, error, routed=is_routed)
    return Lowering(_search(op, goal, isolation, nearest, on_step), None)


def _check_dialects(context: Any, goal: Goal) -> None:
    """A pass may load a usual target that the context does not have."""
    usual = *_USUAL_TARGETS, *sorted(KNOWN_DIALECTS)
    for name in () if context.allow_unregistered_dialects else goal.asked:
        if name not in usual and not has_dialect(context, f"{name}.any"):
            what = f"the target {name!r} is no dialect of this context"
            raise pipeline_error(what, None, did_you_mean(name, usual))


def _search(
    op: Any, goal: Goal, isolation: Isolation, nearest: Shortfall, on_step: Callable[[str], object]
) -> Pipeline:
    """Starts the search again after each crash or hang, until it ends or the time is up."""
    seconds = isolation.timeout or float("inf")
    deadline = time.monotonic() + seconds
    host = load_host(host_of(op).package)  # What is found there has to run here too.
    useless: set[Moves] = set()
    deaths: dict[str, Death] = {}
    failures: dict[str, Failed] = {}
    trying = Trying((), "")

    def note(event: Trying | Useless | Failed | Shortfall) -> None:
        nonlocal trying, nearest
        if isinstance(event, Trying):
            trying = event
            on_step(event.step)
        elif isinstance(event, Useless):
            useless.add(event.moves)
        elif isinstance(event, Failed):
            if event.progress > failures.setdefault(event.step, event).progress:
                failures[event.step] = event
        elif event.distance < nearest.distance:
            nearest = event

    patient = Isolation(seconds * _PATIENCE, isolation.setup, isolation.make_context)
    with scratch.folder() as folder:
        task = Search(goal, users_passes(), list(entries(host)), Rules.current(), folder)
        with Sandbox(op, task, (), patient, quiet=True) as sandbox:
            dropped: set[str] = set()
            while (remaining := deadline - time.monotonic()) > 0:
                found = sandbox.run(Job(remaining, frozenset(useless), frozenset(dropped)), note)
                if isinstance(found, Pipeline):
                    return found
                if found is None or time.monotonic() >= deadline:
                    break
                if trying.moves[-1:] != (trying.step,) or trying.step not in task.native:
                    deaths[trying.step] = found  # Most of the host's passes do not apply.
                useless.add(trying.moves)
                dropped.update(set(trying.moves[-1:]) - {KNOWN_ORDER})
    if FROM_DYNAMO in failures:  # It takes all that the pipelines after it take.
        failures = {name: each for name, each in failures.items() if not name.startswith("torch-b")}
    if any(each.reason in nearest.failure for each in failures.values()):
        nearest = nearest._replace(failure="")
    unsent = sorted(sandbox.left_behind)
    raise nearest.error(
        goal,
        *(f"{name!r} failed: {failure.reason}" for name, failure in failures.items()),
        *(f"{name!r} was dropped: it {death}" for name, death in deaths.items()),
        f"not tried, as they refer to MLIR objects that cannot be sent to another process: "
        f"{listing(unsent)}" * bool(unsent),
        f"the search was stopped after {seconds:g} s; a longer time-out may find more"
        if time.monotonic() >= deadline
        else "write a pass for what is left and register it with @python_pass, or widen the target",
    )
