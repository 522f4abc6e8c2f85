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

_ONE_BY_ONE = "with an instrument attached, they run one by one and the error names it"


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
        return call.name, f"pass {call.label()!r} failed{_on(list(call.failed_on))}"
    doubt = " (or was given it)" if is_first else ""
    return call.name, f"pass {call.label()!r} left invalid IR{doubt}"


def blame(
    host: Host,
    root: str,
    last: Call | None,
    after: Sequence[tuple[StepData, str]],
    record: Sequence[FailedPass],
    first: bool,
) -> tuple[str | None, str]:
    """(name, description) of the failure.

    Args:
        root: The name of the operation that was run on.
        last: The last Python pass that started.
        after: The native steps between that one and the next, with their labels.
        record: What the host noted, which is nothing if it cannot, or if no pass is to blame.
        first: Whether nothing ran before `last`.
    """
    names = [step.name for step in all_steps(step for step, _ in after) if step.action is None]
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
        label, doubt = _use_of(name, root, after, operations)
        return name, f"pass {label!r}{inside if pipelines else ''} failed{_on(operations)}{doubt}"
    suspects = list(dict.fromkeys(names))
    if len(suspects) == 1:
        label, doubt = _use_of(suspects[0], root, after, ())
        return suspects[0], f"{'pipeline' if pipelines else 'pass'} {label!r} failed{doubt}"
    return None, f"one of these passes failed: {listing(suspects)} ({_ONE_BY_ONE})"


def _use_of(
    name: str, root: str, after: Sequence[tuple[StepData, str]], operations: Sequence[str]
) -> tuple[str, str]:
    """The label of the failed use of a native pass, or else its name and a word on the doubt.

    The host tells the pass and its operation, but not its place in the run.
    """
    uses = [(step, label) for step, label in after if step.name == name]
    kinds = {"any", *(operation.partition(" ")[0] for operation in operations)}
    fitting = [use for use in uses if (use[0].nesting or [root])[-1] in kinds]
    labels = [label for _, label in (fitting if operations else []) or uses]
    if len(labels) > 1:
        return name, f" (it is one of {listing(labels, 5)}; {_ONE_BY_ONE})"
    return labels[0] if labels else name, ""
