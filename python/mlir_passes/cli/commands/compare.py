"""``mlir-passes compare``: says how far a pipeline moves a file's numbers, and where."""

from __future__ import annotations

from collections.abc import Sequence

from ...checking.precision.compare import comparison
from ..console.flags import Command, Flag
from ..console.output import write_output
from ..loading.job import JOB_FLAGS, load
from ..loading.search_flags import check_has_steps
from ..loading.values import INPUT_FLAG, read_value

COMPARE = Command(
    "compare",
    "[FILE] [--PASS[=OPTIONS]]... [--input=VALUE]... [flags]",
    "Runs a function before and after the passes. Prints the error of each result, and the\n"
    "operations at which the error grows most.",
    (
        *JOB_FLAGS,
        Flag("function", "The function to call. By default main, or the only one.", "text", "NAME"),
        INPUT_FLAG,
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = COMPARE.parse(argv)
    values = tuple(map(read_value, arguments["input"]))
    with load(arguments) as loaded:
        check_has_steps(loaded)
        table = comparison(loaded.op, loaded.whole, values, arguments["function"], loaded.ends)
        write_output("-", f"{table}\n".encode())
    return 0
