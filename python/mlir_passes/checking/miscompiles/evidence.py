"""Refusing to say "no difference" of a check that could not have seen one."""

from __future__ import annotations

from collections.abc import Sequence

from ...engine.instrument import PassInfo
from ...model.errors import listing, pipeline_error, warn
from .comparison import Tolerance
from .inputs.profile import Profile
from .judging import Case
from .running.invoking import HANG, UNFIT, Call


def check_some_ran(cases: Sequence[Case], calls: Sequence[Call], *, is_given: bool) -> None:
    """Each function must have returned from some call."""
    faults = {case.call.function: case.fault for case in reversed(cases)}
    for name in dict.fromkeys(call.function for call in calls):
        fault = faults.get(name, HANG)
        if fault and all(case.fault for case in cases if case.call.function == name):
            who = "the pipeline's result" if fault == UNFIT else "the input program itself"
            raise pipeline_error(
                f"{who} cannot run on {_which(is_given)} arguments: @{name} {fault.what}",
                None,
                fault.detail,
                "give arguments that it can run on" + ", or a longer timeout" * (fault == HANG),
            )


def check_compared(
    cases: Sequence[Case], profile: Profile, tolerance: Tolerance, *, is_given: bool
) -> None:
    """Each function that has outputs must have given a number, and some function must have one."""
    with_outputs = [case for case in cases if case.fault is None and case.expected]
    if not with_outputs and not profile.asserts:
        raise pipeline_error(
            "there is nothing to compare: no function returns, writes or prints a number",
            None,
            "return the values that matter",
        )
    for name in dict.fromkeys(case.call.function for case in with_outputs):
        if not any(
            case.has_numbers(tolerance) for case in with_outputs if case.call.function == name
        ):
            raise pipeline_error(
                f"there is nothing to compare: on {_which(is_given)} arguments, all that @{name} "
                "gives is NaN or poison",
                None,
                "give arguments for which it computes numbers",
            )


def check_independent(changes: Sequence[PassInfo], trusted: Sequence[str]) -> None:
    """A step is not judged by a reference that it has helped to make."""
    labels = [repr(info.label) for info in changes if info.name in trusted]
    advice = "give the input's operations a meaning with @semantics, or arguments with expected="
    if labels and len(labels) == len(changes):
        raise pipeline_error(
            f"there is nothing to compare: running the input takes {listing(labels, 10)} too, and "
            "a step cannot be its own judge",
            None,
            advice,
        )
    if labels:
        warn(f"not checked: {listing(labels, 10)}, which running the input takes too; {advice}")


def _which(is_given: bool) -> str:
    return "these" if is_given else "generated"
