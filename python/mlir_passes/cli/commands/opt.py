"""``mlir-passes opt``: runs passes on a file, with the output and exit status of ``mlir-opt``."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...engine.run import run_pipeline
from ...engine.running.native import Settings
from ...host.internals.wording import OPERATION_NOTE
from ...model.diagnostic import Diagnostic
from ...model.errors import PassFailure, PipelineError
from ...testing.split import Chunk, split
from ..console.errors import CommandError, Reported, print_exception, say
from ..console.flags import Arguments
from ..console.messages import Message, Position
from ..console.output import Output
from ..loading.job import Input, Job
from ..loading.pipeline_flags import PipelineRange, WrongAnchor
from ..mlir_opt import emit
from ..mlir_opt.opt_flags import OPT
from ..mlir_opt.verifier import Verifier
from ..mlir_opt.watch import Watch

_SHOWN = {"errors": ("error",), "warnings": ("error", "warning")}


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = OPT.parse(argv)
    if arguments["emit-bytecode-version"] is not None and not arguments["emit-bytecode"]:
        raise CommandError("--emit-bytecode-version needs --emit-bytecode")
    output = Output(arguments["o"])
    if not _Opt(arguments).process(output):
        return 1
    output.commit()
    return 0


class _Opt:
    """One invocation."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._job = job = Job(arguments, emit.printer_flags(arguments))
        self._print_keywords = emit.print_keywords(job)
        self._watch = Watch(job, self._print_keywords)
        self._verifier = None
        if level := arguments["verify-diagnostics"]:
            self._verifier = Verifier(job.printer, job.source.name, only_expected=level != "all")
        self._said: set[str] = set()

    def process(self, output: Output) -> bool:
        """Processes every chunk, whatever became of those before. Returns whether all is well."""
        succeeded = True
        for number, chunk in enumerate(self._chunks()):
            if number:
                output.write(os.fsencode(self._arguments["output-split-marker"]) + b"\n")
            try:
                result = self._process(chunk)
            except BrokenPipeError:
                raise
            except Exception as error:
                # No comment can expect this. A mistake in the flags is the same for each chunk.
                if not isinstance(error, Reported) and str(error) not in self._said:
                    print_exception(error)
                if isinstance(error, CommandError):
                    self._said.add(str(error))
                succeeded = False
                continue
            if result is not None:
                output.write(result)
            elif self._verifier is None:
                succeeded = False
        return (self._verifier is None or self._verifier.finish()) and succeeded

    def _chunks(self) -> list[Chunk]:
        source, marker = self._job.source, self._arguments["split-input-file"]
        if marker is None or source.is_bytecode:
            return [Chunk(source.data)]
        chunks, near_misses = split(source.data, os.fsencode(marker))
        for place in near_misses:
            text = "near miss with file split marker"
            self._job.printer(Message("warning", text, Position(source.name, *place)))
        return chunks

    def _report(self, message: Message) -> None:
        arguments = self._arguments
        if self._verifier or not arguments["mlir-print-op-on-diagnostic"]:
            # `mlir-opt` turns these notes off in the context, which the bindings cannot.
            notes = (note for note in message.notes if not note.text.startswith(OPERATION_NOTE))
            message = replace(message, notes=tuple(notes))
        shown = _SHOWN.get(arguments["mlir-diagnostic-verbosity-level"])
        if self._verifier:
            self._verifier(message)
        elif shown is None or message.severity in shown:
            without_notes = arguments["mlir-disable-diagnostic-notes"]
            self._job.printer(replace(message, notes=()) if without_notes else message)

    def _process(self, chunk: Chunk) -> bytes | None:
        """The output for one chunk, or `None` if it failed with diagnostics."""
        job, arguments = self._job, self._arguments
        parsed = job.parse(chunk, self._report)
        if parsed is None:
            return None
        if arguments["verify-roundtrip"]:
            from ..mlir_opt.round_trip import check_round_trip

            check_round_trip(job, parsed)
        try:
            chosen, verify = job.select(parsed)
            self._run(parsed, chosen, arguments["verify-each"] if verify is None else verify)
        except PassFailure as failure:
            self._explain(failure)
            return None
        except WrongAnchor as error:
            severity = job.host.ir.DiagnosticSeverity.ERROR
            location = parsed.op.operation.location
            self._report(parsed.message(Diagnostic(severity, location, str(error))))
            return None
        except PipelineError as error:
            if hasattr(error, "__notes__"):  # It was raised inside a pass.
                raise
            if self._verifier is None:
                raise CommandError(error) from None
            self._report(Message("error", str(error)))
            return None
        if not arguments["emit-bytecode"]:
            return emit.as_text(job, parsed, self._print_keywords)
        emit.warn_of_lost_resources(parsed)
        return emit.as_bytecode(parsed, arguments["emit-bytecode-version"])

    def _run(self, parsed: Input, chosen: PipelineRange, verify: bool) -> None:
        job, arguments, root = self._job, self._arguments, parsed.op.operation
        context = chosen.context(on_diagnostic=lambda d: self._report(parsed.message(d)))
        with parsed.context, context, contextlib.ExitStack() as stack:
            steps = chosen.steps(root)
            if arguments["dump-pass-pipeline"]:
                from ..mlir_opt.dump_pipeline import dump

                print(dump(job.host, root.name, list(steps.values())), file=sys.stderr, flush=True)
            instruments: list[Any] = stack.enter_context(self._watch.run())
            if arguments["mlir-pass-pipeline-crash-reproducer"] is not None:
                from ..mlir_opt.reproducers import crash_reproducer

                instruments += stack.enter_context(crash_reproducer(job, parsed, steps, verify))
            run_pipeline(
                parsed.op,
                chosen.whole,
                ends=chosen.ends,
                instruments=instruments,
                settings=Settings(verify, tuple(self._watch.features)),
            )
        if arguments["mlir-generate-reproducer"] is not None:
            from ..mlir_opt.reproducers import generate_reproducer

            generate_reproducer(job, parsed, steps, verify)

    def _explain(self, failure: PassFailure) -> None:
        """Adds what MLIR's diagnostics leave out: which pass failed, and how to replay that."""
        lines = str(failure).split("\n")
        if self._verifier is None:
            severity = "note" if failure.error_diagnostics else "error"
            say(severity, lines[0].removeprefix(f"{failure.message}: "))
        if failure.reproducer is not None:
            say("note", lines[-1])
