"""Writing a bug down as a file that starts with the RUN line that shows it."""

from __future__ import annotations

import io
import os
import shlex
from collections.abc import Sequence

from ...model.editing.step_list import StepList
from ...model.ir import IR
from ...model.pipeline import public_pipeline
from ..console.errors import PROGRAM
from .job import Job
from .pipeline_flags import as_flag_text

_SWITCHES = ("allow-unregistered-dialect", "no-implicit-module", "mlir-disable-threading")
_LIT_KEYWORDS = (b"RUN:", b"XFAIL:", b"REQUIRES:", b"UNSUPPORTED:", b"ALLOW_RETRIES:", b"DEFINE:")


def quote(word: str) -> str:
    """`word` as one word of a RUN line, which lit reads before a shell does."""
    return shlex.quote(word).replace("%", "%%")


def command(job: Job, subcommand: str, op: IR, steps: StepList, *flags: str) -> str:
    """Runs `steps` on the file itself, set up as `job` is, from whatever folder."""
    arguments = job.arguments
    words = ["--host", job.host.package]
    for name, module in zip(dict.fromkeys(arguments["load"]), job.modules, strict=True):
        spec, path = module.__spec__, module.__file__
        is_installed = path is None or (spec and spec.parent)  # It may have relative imports.
        words += ["--load", name if is_installed else os.path.abspath(str(path))]
    if arguments["irdl-file"]:
        words += ["--irdl-file", os.path.abspath(arguments["irdl-file"])]
    words += [f"--{name}" for name in _SWITCHES if arguments[name]]
    words += job.vendor_flags
    if steps:
        words += ["-p", as_flag_text(op.operation, public_pipeline(steps))]
    words += flags
    return " ".join([PROGRAM, subcommand, "%s", *map(quote, words)])


def lit_case(run: str, notes: Sequence[str], op: IR) -> bytes:
    """The file: the RUN line, the notes as comments, and the IR with its resources."""
    file = io.BytesIO()
    comments = "".join(f"// {line}\n" for note in notes for line in note.splitlines())
    file.write(os.fsencode(f"{comments}\n"))
    op.operation.print(file=file, binary=True)
    rest = file.getvalue().rstrip()
    # lit would obey a keyword within a message or a string.
    end = b"// END.\n" if any(keyword in rest for keyword in _LIT_KEYWORDS) else b""
    return b"// RUN: %b\n%b%b\n" % (os.fsencode(run), end, rest)
