"""The flags of ``opt`` that write a reproducer."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...engine.instrument import PassInstrument
from ...engine.planning.kind import PlannedStep
from ...engine.replay.reproducer import advise, write_reproducer
from ...model.ir import IR
from ..console.output import write_output
from ..loading.job import Input, Job


@contextlib.contextmanager
def crash_reproducer(
    job: Job, parsed: Input, steps: Mapping[int, PlannedStep], verify: bool
) -> Iterator[list[PassInstrument]]:
    """Writes the file first, so that it survives a crash. Gives the instruments for the run.

    If the run succeeds, the path holds again what it held before: that may be the input itself,
    or the reproducer of an earlier chunk.
    """
    path = job.arguments["mlir-pass-pipeline-crash-reproducer"]
    existed = path == "-" or os.path.exists(path)
    earlier = Path(path).read_bytes() if os.path.isfile(path) else None

    def write_step(op: IR, info: Any) -> None:
        _write(path, job, parsed, [steps[info.index]], verify)

    _write(path, job, parsed, list(steps.values()), verify)
    failed = False
    try:
        local = job.arguments["mlir-pass-pipeline-local-reproducer"]
        yield [PassInstrument("reproducer", run_before_pass=write_step)] if local else []
    except Exception as error:
        failed = True
        advise(error, Path(path), job.host, _flags(job))
        raise
    finally:
        if not failed and earlier is not None:
            write_output(path, earlier)
        elif not failed and not existed:
            os.unlink(os.path.realpath(path))


def generate_reproducer(
    job: Job, parsed: Input, steps: Mapping[int, PlannedStep], verify: bool
) -> None:
    """As in ``mlir-opt``, this one holds the IR after the run."""
    _write(job.arguments["mlir-generate-reproducer"], job, parsed, list(steps.values()), verify)


def _write(path: str, job: Job, parsed: Input, steps: Sequence[PlannedStep], verify: bool) -> None:
    stream = io.BytesIO()
    write_reproducer(stream, job.host, parsed.op.operation, steps, verify)
    write_output(path, parsed.parser.true_text(stream.getvalue()))


def _flags(job: Job) -> list[str]:
    """The flags of this run that a replay needs again."""
    arguments = job.arguments
    words = [word for name in arguments["load"] for word in ("--load", name)]
    if arguments["irdl-file"]:
        words += ["--irdl-file", arguments["irdl-file"]]
    if arguments["allow-unregistered-dialect"]:
        words.append("--allow-unregistered-dialect")
    return words + job.vendor_flags
