"""Turning an operation into the bytes that ``mlir-opt`` would write."""

from __future__ import annotations

import io
from typing import Any

from ...host import Host
from ...host.bindings import takes_keyword
from ...host.internals.global_flags import ignores_unknown_flags
from ...ir.text import to_bytes
from ..console.errors import CommandError, say
from ..console.flags import Arguments
from ..loading.job import Input, Job
from ..loading.resources import with_resources
from .opt_flags import PRINTER_FLAGS

_KEYWORDS = {
    "mlir-print-op-generic": "print_generic_op_form",
    "mlir-print-debuginfo": "enable_debug_info",
    "mlir-pretty-debuginfo": "pretty_debug_info",
    "mlir-print-local-scope": "use_local_scope",
    "mlir-print-assume-verified": "assume_verified",
    "mlir-print-skip-regions": "skip_regions",
    "mlir-use-nameloc-as-prefix": "use_name_loc_as_prefix",
    "mlir-elide-elementsattrs-if-larger": "large_elements_limit",
    "mlir-elide-resource-strings-if-larger": "large_resource_limit",
}
_RECENT = ("mlir-use-nameloc-as-prefix", "mlir-print-always-use-aliases")
"""The flags that MLIR 19 lacks."""


def _given(arguments: Arguments) -> dict[str, Any]:
    values = {flag.name: arguments[flag.name] for flag in PRINTER_FLAGS}
    return {name: v for name, v in values.items() if v is not None and v is not False}


def printer_flags(arguments: Arguments) -> list[str]:
    """The printing flags that were given, for the host's own parser."""
    return [f"--{name}={int(value)}" for name, value in _given(arguments).items()]


def print_keywords(job: Job) -> dict[str, Any]:
    """What `Operation.print` needs on top of the flags that the host has taken itself."""
    given, is_taken = _given(job.arguments), job.host_has_printer_flags
    for name in given:
        in_doubt = not is_taken or (name in _RECENT and ignores_unknown_flags(job.host))
        if in_doubt and not takes_keyword(job.host.ir.Operation.print, _KEYWORDS.get(name, name)):
            raise unsupported(job.host, name)
    return {} if is_taken else {_KEYWORDS[name]: value for name, value in given.items()}


def unsupported(host: Host, name: str) -> CommandError:
    """The error for a flag that other hosts have."""
    return CommandError(f"the flag '--{name}' is not supported by this {host.package}")


def as_text(job: Job, parsed: Input, keywords: dict[str, Any]) -> bytes:
    """The operation as text, with the input's external resources."""
    # The host may have taken this flag itself.
    is_generic = {"print_generic_op_form": True} if job.arguments["mlir-print-op-generic"] else {}
    printed = parsed.parser.true_text(to_bytes(parsed.op, **keywords | is_generic))
    if not job.arguments["mlir-print-local-scope"]:
        limit = job.arguments["mlir-elide-resource-strings-if-larger"]
        printed = with_resources(printed, parsed.resources, limit)
    return printed + b"\n"


def as_bytecode(parsed: Input, version: int | None = None) -> bytes:
    """The operation as bytecode."""
    stream = io.BytesIO()
    with parsed.context.attach_diagnostic_handler(lambda _: True):
        try:
            parsed.op.operation.write_bytecode(stream, version)
        except ValueError:
            raise CommandError(f"cannot write bytecode of version {version}") from None
    return stream.getvalue()


def warn_of_lost_resources(parsed: Input) -> None:
    """The bindings cannot put external resources into bytecode."""
    for group in parsed.resources:
        name = group.decode(errors="replace")
        say("warning", f"the external resources of '{name}' are not written to bytecode")
