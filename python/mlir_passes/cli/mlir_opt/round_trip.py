"""``--verify-roundtrip``."""

from __future__ import annotations

from ...host.opt_tool.parser import Parser
from ...model.ir import IR
from ..console.errors import CommandError
from ..loading.job import Input, Job
from .emit import as_bytecode


def check_round_trip(job: Job, parsed: Input) -> None:
    """Raises unless the operation reads back the same in a new context."""

    def generic(op: IR) -> bytes:
        flags = {"print_generic_op_form": True, "enable_debug_info": True}
        text: bytes = op.operation.get_asm(binary=True, **flags)
        return text

    reference = generic(parsed.op)
    for form, data in (("textual", reference), ("bytecode", as_bytecode(parsed))):
        copy = Parser(job.host, job.new_context(), "<round trip>").parse(
            data,
            lambda diagnostic: job.printer(parsed.message(diagnostic)),
            implicit_module=parsed.op.operation.name == "builtin.module",
        )
        if copy is None or generic(copy) != reference:
            raise CommandError(f"--verify-roundtrip: the {form} form does not read back the same")
