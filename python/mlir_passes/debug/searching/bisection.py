"""Finding the first step that breaks a program."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...engine.instrument import PassInfo
from ...host import host_of
from ...ir.changes import fingerprint
from ...model.editing.step_list import StepList
from ...model.errors import warn
from ...model.ir import IR, Operation
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...trials import trial
from ...trials.isolation import Death, Emit, Isolation, Setup
from ...trials.trial import Activity, Finding, Predicate, Rules


def bisect(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_good: Predicate | None = None,
    *,
    isolate: bool = False,
    timeout: float | None = None,
    setup: Setup | None = None,
) -> PassInfo | None:
    """The first step that fails, or after which `is_good(module)` is false; `None` if none does.

    The pipeline runs once, on a copy of `op`. `is_good` is asked after each step that changed the
    IR, so the answer is the first bad step even if a later one hides the damage.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        is_good: Gets a copy of the IR, which it may lower and execute.
        isolate: Run in another process, so that a crash of a step or of `is_good` is a finding.
        timeout: With `isolate`, the seconds after which a step or `is_good` counts as hung.
        setup: With `isolate`, called with the other process's context, to register dialects.
    """
    finding = first_bad_step(op, pipeline, is_good, Isolation.asked(isolate, timeout, setup))
    return finding.info if finding else None


def first_bad_step(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_good: Predicate | None,
    isolation: Isolation | None,
    ends: Ends = WHOLE,
    progress: Callable[[Activity], object] = lambda activity: None,
) -> Finding | None:
    """`bisect`, with what went wrong."""
    is_good = trial.checked_predicate("is_good", is_good, op, isolation)
    copy, steps, selected = trial.prepare(op, pipeline, ends)
    latest = Activity(None)

    def note(activity: Activity) -> None:
        nonlocal latest
        latest = activity
        progress(activity)

    task = _Bisect(steps, ends, is_good, Rules.current())
    with trial.runner(copy, task, steps, isolation, quiet=False) as run:
        finding: Finding | Death | None = run("pipeline", note, copy, None)
        if isinstance(finding, Death):
            if latest.info is None:
                raise RuntimeError(f"the isolated run {finding} before its first step")
            what = f"left IR on which the test {finding}" if latest.testing else str(finding)
            finding = Finding(latest.info, what)
        suspect = finding is not None and latest.testing and finding.info.index == min(selected)
        if suspect and run("input", note, copy, None) is not True:
            warn("the test already rejects the input, so the first step may not be to blame")
    return finding


@dataclass
class _Bisect:
    """The work that may happen in another process."""

    pipeline: StepList
    ends: Ends
    is_good: Predicate | None
    rules: Rules

    def __call__(self, op: IR, subject: str, emit: Emit) -> Finding | bool | None:
        host, is_good = host_of(op), self.is_good
        if is_good is None:
            return self.rules.call(lambda: trial.run_watched(op, self.pipeline, emit, self.ends))
        if subject == "input":
            try:
                return self.rules.call(lambda: trial.ask("is_good", is_good, op))
            except Exception:  # Nobody promised that the predicate can judge the input.
                return True
        tested = None

        def test(root: Operation, info: PassInfo) -> None:
            nonlocal tested
            previous, tested = tested, fingerprint(root)
            if previous != tested:
                emit(Activity(info, testing=True))
                if not trial.ask("is_good", is_good, host.clone(root)):
                    raise trial.Found(Finding(info, "left IR that the test rejects"))

        return self.rules.call(lambda: trial.run_watched(op, self.pipeline, emit, self.ends, test))
