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


def remember_failure(host: Host, root: Operation) -> None:
    """Has the next run on this IR verify it first."""
    if is_valid(root):
        left_by_failures[links_of(host).roots(root)[0]] = None
        for oldest in list(left_by_failures)[:-_MOST_REMEMBERED]:
            left_by_failures.pop(oldest, None)


def errors_left_by_failure(host: Host, root: Operation) -> list[Diagnostic] | None:
    """The verifier's errors, if the last run on this IR failed and `root` is invalid.

    They are an empty list if the context has `emit_error_diagnostics` on.
    """
    links = links_of(host)
    outermost = links.roots(root)[0]
    if outermost not in left_by_failures:
        return None
    try:
        root.verify()
    except host.ir.MLIRError as error:
        return list(map(copy_of, error.error_diagnostics))
    if not links.block_of(root):
        left_by_failures.pop(outermost, None)
    return None
