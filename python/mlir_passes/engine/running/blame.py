"""Working out which pass a failed native run failed in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...host import Host
from ...model.errors import listing
from ...model.steps.data import StepData, all_steps
from .calls import Call

if TYPE_CHECKING:
    from ...host.internals.pass_dumps import FailedPass


def argument_of(call: Call) -> str:
    """What MLIR knows a Python pass by. IR printing makes file names of it."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", call.action.argument or call.name)[:100] or "_"


def _is_of(host: Host, call: Call, failed: FailedPass) -> bool:
    """Whether an entry is the Python pass's, and not that of a native one with its argument."""
    same = failed.argument == argument_of(call)
    return same and (failed.name == call.name or not host.kind_of(failed.argument))


def _on(operations: Sequence[str]) -> str:
    return f" on {listing(operations, 5)}" if any(operations) else ""


def blame_call(call: Call, *, is_first: bool) -> tuple[str, str]:
    """(name, description) for a Python pass that failed, or after which the verifier did."""
    if call.failed:
        return call.name, f"pass {call.name!r} failed{_on(list(call.failed_on))}"
    doubt = " (or was given it)" if is_first else ""
    return call.name, f"pass {call.name!r} left invalid IR{doubt}"


def blame(
    host: Host,
    last: Call | None,
    after: Sequence[StepData],
    record: Sequence[FailedPass],
    first: bool,
) -> tuple[str | None, str]:
    """(name, description) of the failure.

    Args:
        last: The last Python pass that started.
        after: The native steps between that one and the next.
        record: What the host noted, which is nothing if it cannot, or if no pass is to blame.
        first: Whether nothing ran before `last`.
    """
    names = [step.name for step in all_steps(after) if step.action is None]
    if last and (last.failed or not names or any(_is_of(host, last, f) for f in record)):
        return blame_call(last, is_first=first)
    pipelines = [name for name in dict.fromkeys(names) if host.kind_of(name) == "pipeline"]
    if record:
        # Functions may fail in different passes, and a pass fails with the pipeline that it ran.
        failed = {entry.argument for entry in record}
        name = next((name for name in names if name in failed), record[0].argument)
        inside = (
            f" of the pipeline {' or '.join(map(repr, pipelines))}" if name not in names else ""
        )
        operations = list(dict.fromkeys(e.operation for e in record if e.argument == name))
        return name, f"pass {name!r}{inside if pipelines else ''} failed{_on(operations)}"
    suspects = list(dict.fromkeys(names))
    if len(suspects) == 1:
        return suspects[0], f"{'pipeline' if pipelines else 'pass'} {suspects[0]!r} failed"
    return None, (
        f"one of these passes failed: {listing(suspects)} "
        "(with an instrument attached, they run one by one and the error names it)"
    )
