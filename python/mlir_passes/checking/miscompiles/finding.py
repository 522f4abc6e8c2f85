"""`find_miscompile`: from wrong numbers to the step that is to blame."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...display.meter import Meter, meter
from ...engine.instrument import PassInfo
from ...host import host_of
from ...host.jit import engine_class
from ...model.errors import Error, pipeline_error, quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...trials import trial
from ...trials.isolation import Isolation, Setup
from .calls import chosen_calls, expected_outputs
from .comparison import Tolerance
from .invoking import HANG, Call
from .judging import Case, Judge, Verdict
from .narrowing import Example, Setting
from .result import Miscompile
from .running import NO_STEPS, Machine, Runner, Unrunnable, remote

_SECONDS_FOR_GENERATED = 30
"""Arguments that nobody chose may keep a program busy for ever."""


def find_miscompile(
    op: IR,
    pipeline: Item | Iterable[Item],
    *arguments: Any,
    function: str | None = None,
    expected: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    runner: Runner | None = None,
    timeout: float | None = None,
    setup: Setup | None = None,
) -> Miscompile | None:
    """The step of `pipeline` that changes what the program computes; `None` if the result is right.

    Results and written buffers are compared. Everything runs in another process, so a step is also
    to blame if the code crashes or hangs after it.

    Args:
        op: A module or a function. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        arguments: NumPy arrays and Python numbers. By default, a few seeded sets.
        function: The name of the function to call. Without it and `arguments`, each public one.
        expected: What the call should return, in place of what the input program does. More values
            than it has results are the contents of its last buffers.
        rtol: As for `numpy.isclose`. The defaults allow for another order of float arithmetic.
        atol: Likewise.
        runner: Called as `runner(module, function, arguments)` in place of `jit`, and returns the
            results. If it raises, that module counts as one that cannot be run.
        timeout: The seconds after which a call or a step counts as hung. By default a call gets
            thirty times as long as in the input program, and two seconds more.
        setup: Called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or the input or the result cannot be run.
        PassFailure: A step failed.
    """
    isolation, tolerance = Isolation(timeout, setup), Tolerance(rtol, atol)
    return search(op, pipeline, arguments, function, expected, tolerance, runner, isolation)


def search(
    op: IR,
    pipeline: Item | Iterable[Item],
    arguments: tuple[Any, ...],
    function: str | None,
    expected: Any,
    tolerance: Tolerance,
    runner: Runner | None,
    isolation: Isolation,
    ends: Ends = WHOLE,
) -> Miscompile | None:
    """`find_miscompile`, in a range of the pipeline."""
    host = host_of(op)
    _check(host, tolerance, runner)
    copy, steps, selected = trial.prepare(op, pipeline, ends)
    span = range(min(selected), max(selected) + 1) if selected else NO_STEPS
    machine = Machine(steps, selected, trial.Rules.current(), runner, isolation.timeout)
    setting = Setting(machine, replace(isolation, timeout=None), tolerance)
    is_given = bool(arguments) or expected is not None
    calls = chosen_calls(copy, function, arguments if is_given else None, oblong=setting.oblong)
    promised = None if expected is None else expected_outputs(copy, calls[0], expected)

    with remote(copy, machine, setting.isolation) as process, meter() as show:
        judge = setting.judge(process, copy)
        show("running the pipeline", 0, None)
        changes = process.changes(copy, span)
        show("running the input program", 0, None)
        if promised is None:
            cases, broken = _reference(judge, calls, is_given), None
        else:
            case, broken = judge.promised(calls[0], promised)
            cases = [case]
        show("running the result", 0, None)
        verdict, obstacle = _last_verdict(judge, span, changes, cases, checks=not is_given)
        if broken and (verdict or not changes):
            raise pipeline_error(
                "the input program already fails to give what is expected", None, *broken.lines
            )
        if verdict is None:
            _check_some_ran(cases, calls, is_given)
            if obstacle is not None:
                raise obstacle
            return None
        step, unchecked, verdict = _blame(judge, span, changes, verdict, show)
        whole = Example(copy, range(span.start, step.index + 1), verdict.case.call)
        packed, diff = process.effect(copy, whole.steps)
    before = packed.unpack(host, copy.context)
    return Miscompile(setting, whole, step, unchecked, verdict, before, diff)


def _check(host: Any, tolerance: Tolerance, runner: Runner | None) -> None:
    for name, value in tolerance._asdict().items():
        if value is not None and not (isinstance(value, numbers.Real) and float(value) >= 0):
            raise ValueError(f"{name} must be a number that is not negative, got {quoted(value)}")
    if runner is None:
        try:
            engine_class(host)
        except Error as error:
            error.add_note("Give find_miscompile a runner=, which runs a module in another way.")
            raise
    elif not callable(runner):
        raise TypeError(
            f"runner must be a function (module, function, arguments), got {quoted(runner)}"
        )


def _reference(judge: Judge, calls: Sequence[Call], is_given: bool) -> list[Case]:
    try:
        return judge.cases(calls, None if is_given else _SECONDS_FOR_GENERATED)
    except Unrunnable as error:
        raise pipeline_error(
            "the input program cannot be run, so nothing says what it should compute",
            None,
            str(error),
            "give arguments with expected=, or a runner= that can run it",
        ) from None


def _check_some_ran(cases: Sequence[Case], calls: Sequence[Call], is_given: bool) -> None:
    """No function may pass because it was never compared."""
    faults = {case.call.function: case.fault for case in reversed(cases)}
    for name in dict.fromkeys(call.function for call in calls):
        fault = faults.get(name, HANG)
        if fault and all(case.fault for case in cases if case.call.function == name):
            raise pipeline_error(
                f"the input program itself cannot run on {'these' if is_given else 'generated'} "
                f"arguments: @{name} {fault.what}",
                None,
                fault.detail,
                "give arguments that it can run on" + ", or a longer timeout" * (fault == HANG),
            )


def _last_verdict(
    judge: Judge, span: range, changes: list[PassInfo], cases: Sequence[Case], checks: bool
) -> tuple[Verdict | None, Error | None]:
    """Judges the last IR that can be run, and says why later IR cannot. Cuts `changes` to it."""
    obstacle = None
    while changes:
        try:
            steps = range(span.start, changes[-1].index + 1)
            return judge.first_wrong(steps, cases, checks=checks), obstacle
        except Unrunnable as error:
            obstacle = pipeline_error(
                f"the program cannot be run from {changes.pop().label!r} on, "
                "and is right until then",
                None,
                str(error),
                "end the pipeline earlier, or give a runner= that can run its result",
            )
    return None, obstacle


def _blame(
    judge: Judge, span: range, changes: list[PassInfo], verdict: Verdict, show: Meter
) -> tuple[PassInfo, list[PassInfo], Verdict]:
    """A step that turns right into wrong, and those just before it whose result cannot be run."""
    good, bad = -1, len(changes) - 1
    skipped: set[int] = set()
    while open_ := [position for position in range(good + 1, bad) if position not in skipped]:
        middle = open_[len(open_) // 2]
        show(f"running the program after {changes[middle].label}", 0, None)
        try:
            found = judge.again(range(span.start, changes[middle].index + 1), verdict.case)
        except Unrunnable:
            skipped.add(middle)
            continue
        good, bad, verdict = (good, middle, found) if found else (middle, bad, verdict)
    return changes[bad], changes[good + 1 : bad], verdict
