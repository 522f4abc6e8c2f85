"""``mlir-passes reduce``: shrinks a pipeline to the steps that a failure needs."""

from __future__ import annotations

from collections.abc import Sequence

from ...debug.searching.reduction import reduced_pipeline
from ...display.meter import meter
from ..console.errors import say
from ..console.flags import Command
from ..loading.job import load
from ..loading.pipeline_flags import as_flag_text
from ..loading.search_flags import SEARCH_FLAGS, check_has_steps, isolation_of, shell_test

REDUCE = Command(
    "reduce",
    "[FILE] [--PASS[=OPTIONS]]... [--test=COMMAND] [flags]",
    "Prints a part of the pipeline from which no step can be dropped while it still fails,\n"
    "crashes or hangs in the same pass, or with --test, while the test still rejects its result.",
    SEARCH_FLAGS,
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = REDUCE.parse(argv)
    isolation, test = isolation_of(arguments), shell_test(arguments)
    with load(arguments) as loaded:
        check_has_steps(loaded)
        with meter() as show:

            def progress(count: int, left: int) -> None:
                show(f"trial {count + 1}, {left} of {len(loaded.pipeline)} steps left", 0, None)

            is_bad = test.is_bad if test else None
            reduced = reduced_pipeline(
                loaded.op, loaded.whole, is_bad, isolation, loaded.ends, progress
            )
        print(as_flag_text(loaded.op.operation, reduced), flush=True)
        if reduced:
            say("note", f"kept {len(reduced)} of {len(loaded.pipeline)} steps")
        else:
            say("warning", "the test already rejects the input, with no pass run")
    return 0
