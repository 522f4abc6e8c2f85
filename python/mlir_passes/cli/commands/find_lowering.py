"""``mlir-passes find-lowering``: prints a pipeline that takes a file to a target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...display.meter import meter
from ...engine.run import run_pipeline
from ...lowering.finding import SECONDS, look_for
from ...lowering.goal import Goal
from ..console.errors import CommandError, say
from ..console.flags import Command, Flag
from ..loading.job import JOB_FLAGS, load
from ..loading.pipeline_flags import as_flag_text
from ..loading.search_flags import isolation_of

FIND_LOWERING = Command(
    "find-lowering",
    "[FILE] [--target=DIALECT,...] [--PASS[=OPTIONS]]... [flags]",
    "Prints a pipeline that takes the file to the target, as text for --pass-pipeline.\n"
    "It starts with the passes that are given, if any.",
    (
        Flag(
            "target",
            "A dialect with its usual companions, or all that may remain. By default llvm.",
            "list",
            "DIALECT,...",
        ),
        Flag("timeout", f"When the search stops. By default {SECONDS}.", "text", "SECONDS"),
        *JOB_FLAGS,
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = FIND_LOWERING.parse(argv)
    isolation = isolation_of(arguments)
    isolation = replace(isolation, timeout=isolation.timeout or SECONDS)
    try:
        goal = Goal.of(arguments["target"] or "llvm")
    except ValueError as error:
        raise CommandError(str(error)) from None
    with load(arguments) as loaded:
        loaded.context.load_all_available_dialects()
        run_pipeline(loaded.op.operation, loaded.pipeline)
        with meter() as show:
            found = look_for(
                loaded.op, goal, isolation, lambda name: show(f"trying {name}", 0, None)
            ).pipeline
        print(as_flag_text(loaded.op.operation, loaded.pipeline + found), flush=True)
        if not found:
            say("note", f"nothing is left to lower to {goal}")
    return 0
