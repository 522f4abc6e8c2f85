"""``mlir-passes trace``: shows what each step of a pipeline did."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from ...debug.tracing import chrome_trace, html_report
from ...debug.tracing.recorder import record
from ...debug.tracing.trace import Trace
from ...display.meter import meter
from ...engine.instrument import PassInstrument
from ...host.opt_tool.parser import with_file_name
from ..console.errors import CommandError, say
from ..console.flags import Command, Flag
from ..console.output import Output
from ..loading.job import JOB_FLAGS, load
from ..loading.search_flags import check_has_steps

TRACE = Command(
    "trace",
    "[FILE] [--PASS[=OPTIONS]]... [--html=FILE] [flags]",
    "Runs passes on FILE, or on standard input, and prints a table of what each did.\n"
    "If one fails, the table and the files go up to the failure, and the exit status is 1.",
    (
        *JOB_FLAGS,
        Flag("html", "Write a report, as one file that works offline.", "text", "FILE", alias="o"),
        Flag("chrome-trace", "Write the times for Perfetto.", "text", "FILE"),
        Flag("diff", "Print what each step changed, before the table."),
        Flag("inside", "Show the passes within the host's registered pipelines."),
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = TRACE.parse(argv)
    paths = {name: arguments[name] for name in ("html", "chrome-trace")}
    outputs = {name: Output(path) for name, path in paths.items() if path is not None}
    with load(arguments) as loaded, meter() as show:
        check_has_steps(loaded)
        total = len(loaded.whole)
        progress = PassInstrument(
            run_before_pass=lambda op, info: show(
                f"{info.index + 1}/{total} running {info.label}", info.index, total
            )
        )
        try:
            trace = record(
                loaded.op,
                loaded.whole,
                loaded.ends,
                inside=arguments["inside"],
                instruments=[progress],
            )
        except NotImplementedError as error:
            raise CommandError(f"--inside: {error}") from None
        trace._title = os.path.basename(loaded.job.source.name)
        texts = {}
        if "html" in outputs:
            numbers = iter(range(len(trace)))
            texts["html"] = html_report.render(
                trace, lambda label: show(f"comparing {label}", next(numbers), len(trace))
            )
        if "chrome-trace" in outputs:
            texts["chrome-trace"] = chrome_trace.render(trace)
    for name, output in outputs.items():
        output.write(texts[name].encode(errors="backslashreplace"))
        output.commit()
    if "-" not in paths.values():
        _print(trace, with_diffs=arguments["diff"])
    if trace.error is not None:
        say("error", with_file_name(trace._error_text(), loaded.job.source.name))
    return int(trace.error is not None)


def _print(trace: Trace, *, with_diffs: bool) -> None:
    console = Console()
    for step in trace if with_diffs else ():
        if step.changed and not step._inner:
            console.print(
                Text(f"// {step.label}", "bold"), step.diff(), "", sep="\n", soft_wrap=True
            )
    if console.is_terminal:
        console.print(trace._table())
    else:
        print(trace._table())
    print(trace._summary(), flush=True)
