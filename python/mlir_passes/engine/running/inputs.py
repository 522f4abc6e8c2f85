"""Telling that a run was given invalid IR, without the time that verifying every input takes."""

from __future__ import annotations

from ...host import Host
from ...host.backends.base import is_valid
from ...host.changing.links import links_of
from ...model.diagnostic import Diagnostic, copy_of
from ...model.ir import Operation

KEEP_IR_VALID = frozenset({"canonicalize", "cse", "sccp", "symbol-dce"})
"""Passes that make valid IR of any valid IR. Most others expect something of their input."""

_MOST_REMEMBERED = 256

left_by_failures: dict[int, None] = {}
"""The addresses of outermost operations. One that is used again costs a needless verification."""


def verifier_errors(host: Host, root: Operation) -> list[Diagnostic]:
    """Nothing, if the operation is valid."""
    try:
        root.verify()
    except host.ir.MLIRError as error:
        return list(map(copy_of, error.error_diagnostics))
    return []


def remember_failure(host: Host, root: Operation) -> None:
    """Has the next run on this IR verify it first."""
    if is_valid(root):
        left_by_failures[links_of(host).roots(root)[0]] = None
        for oldest in list(left_by_failures)[:-_MOST_REMEMBERED]:
            left_by_failures.pop(oldest, None)


def errors_left_by_failure(host: Host, root: Operation) -> list[Diagnostic]:
    """What is wrong with `root`, if the last run on its IR failed."""
    links = links_of(host)
    outermost = links.roots(root)[0]
    if outermost not in left_by_failures:
        return []
    errors = verifier_errors(host, root)
    if not (errors or links.block_of(root)):
        left_by_failures.pop(outermost, None)
    return errors
