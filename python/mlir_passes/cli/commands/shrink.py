"""``mlir-passes shrink``: cuts a file and its pipeline down to a test case."""

from __future__ import annotations

from collections.abc import Sequence

from ...debug.searching.bug import Bug
from ...debug.searching.lit_case import lit_case, quote
from ...debug.searching.shrinking import shrunk_bug
from ...ir.walk import op_counts
from ...trials.trial import Finding
from ..console.errors import CommandError, say
from ..console.flags import Command, Flag
from ..console.output import Output
from ..loading.job import JOB_FLAGS, Job, load
from ..loading.run_line import command
from ..loading.search_flags import TEST_FLAG, ShellTest, check_has_steps, isolation_of, shell_test

SHRINK = Command(
    "shrink",
    "[FILE] [--PASS[=OPTIONS]]... [--test=COMMAND] [-o FILE] [flags]",
    "Prints a small file, and in its RUN line a short pipeline, that still fails, crashes or\n"
    "hangs in the same way, or with --test, whose result the test still rejects. After Ctrl-C\n"
    "it prints the smallest so far.",
    (
        *JOB_FLAGS,
        TEST_FLAG,
        Flag(
            "timeout",
            "The time to spend. If the input itself takes longer, then the bug is a hang, and "
            "each candidate gets that long. By default there is no limit.",
            "text",
            "SECONDS",
        ),
        Flag("o", "Write the test case to this file.", "text", "FILE", default="-"),
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = SHRINK.parse(argv)
    isolation, test, output = isolation_of(arguments), shell_test(arguments), Output(arguments["o"])
    with load(arguments) as loaded:
        if test is None:
            check_has_steps(loaded)
        is_bad = test.is_bad if test else None
        bug, spent = shrunk_bug(
            loaded.op,
            loaded.whole,
            is_bad,
            isolation,
            isolation.timeout,
            loaded.ends,
            steps_too=True,
        )
        if test is not None and not bug.pipeline and not op_counts(bug.op):
            raise CommandError(
                "the --test command rejects even an empty module, so it tells nothing about the "
                f"bug; it must exit with 0 on good IR\n{test.complaint(bug.op)}"
            )
        output.write(lit_case(_run_line(loaded.job, bug, test), [_what(bug)], bug.op))
        output.commit()
        sizes = (op_counts(op).total() for op in (bug.op, loaded.op))
        say(
            "note",
            "kept {:,} of {:,} operations and ".format(*sizes)
            + f"{len(bug.pipeline)} of {len(loaded.pipeline)} steps, in {spent.tests:,} tests",
        )
    if spent.interrupt:
        raise spent.interrupt
    return 0


def _run_line(job: Job, bug: Bug, test: ShellTest | None) -> str:
    """It fails for as long as the bug is there."""
    line = command(job, "opt", bug.op, bug.pipeline)
    if test is None:
        return line
    script = test.command
    words = [script]
    if "\n" in script or "\r" in script:  # A RUN line is one line.
        escaped = script.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        words = ['eval "$(printf %b "$0")"', escaped]
    return f"{line} -o %t && sh -c {' '.join(map(quote, words)).replace('{}', '%t')} < %t"


def _what(bug: Bug) -> str:
    if isinstance(bug.original, Finding):
        return f"{bug.original.info.name} {bug.original.what}."
    return "The test rejects the result." if bug.original is True else f"The test {bug.original}."
