"""``--verify-roundtrip``."""

from __future__ import annotations

from ...ir.defined.table import dialects_in
from ...ir.syntax.parser import Parser
from ...ir.text import to_bytes
from ...model.ir import IR
from ..console.errors import CommandError
from ..loading.job import Input, Job
from .emit import as_bytecode


def check_round_trip(job: Job, parsed: Input) -> None:
    """Raises unless the operation reads back the same in a new context."""

    def generic(op: IR) -> bytes:
        return to_bytes(op, print_generic_op_form=True, enable_debug_info=True)

    reference = generic(parsed.op)
    forms = {"textual": reference, "bytecode": as_bytecode(parsed)}
    if dialects_in(parsed.context):
        forms["custom"] = to_bytes(parsed.op, enable_debug_info=True)
    for form, data in forms.items():
        copy = Parser(job.host, job.new_context(), "<round trip>").parse(
            data,
            lambda diagnostic: job.printer(parsed.message(diagnostic)),
            implicit_module=parsed.op.operation.name == "builtin.module",
        )
        if copy is None or generic(copy) != reference:
            raise CommandError(f"--verify-roundtrip: the {form} form does not read back the same")
