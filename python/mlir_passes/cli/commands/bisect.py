"""``mlir-passes bisect``: finds the first step that breaks a file."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Sequence

from ...debug.searching.bisection import first_bad_step
from ...display.meter import meter
from ...host.opt_tool.parser import with_file_name
from ...model.errors import PipelineWarning
from ...trials.trial import Activity
from ..console.errors import say
from ..console.flags import Command
from ..loading.job import load
from ..loading.search_flags import SEARCH_FLAGS, check_has_steps, isolation_of, shell_test

BISECT = Command(
    "bisect",
    "[FILE] [--PASS[=OPTIONS]]... [--test=COMMAND] [flags]",
    "Names the first step that fails, crashes or hangs, or after which the test rejects the IR.\n"
    "Exits with 0 if there is such a step, and with 1 if not.",
    SEARCH_FLAGS,
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = BISECT.parse(argv)
    isolation, test = isolation_of(arguments), shell_test(arguments)
    with load(arguments) as loaded:
        check_has_steps(loaded)
        total = len(loaded.whole)
        with meter() as show, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PipelineWarning)

            def progress(activity: Activity) -> None:
                if info := activity.info:
                    doing = "testing after" if activity.testing else "running"
                    show(f"{info.index + 1}/{total} {doing} {info.label}", info.index, total)

            is_good = test.is_good if test else None
            finding = first_bad_step(
                loaded.op, loaded.whole, is_good, isolation, loaded.ends, progress
            )
    for warning in caught:
        say("warning", warning.message)
    if finding is None:
        say("note", "every step succeeds" + (", and the test accepts each result" if test else ""))
        return 1
    info = finding.info
    stages = f", in {' > '.join(info.stages)}" if info.stages else ""
    print(f"{info.label} (step {info.index + 1} of {total}{stages}) {finding.what}", flush=True)
    if finding.detail:
        print(with_file_name(finding.detail, loaded.job.source.name), flush=True)
    say("note", f"for the IR that it gets, run `opt` with --before={shlex.quote(info.label)}")
    return 0
