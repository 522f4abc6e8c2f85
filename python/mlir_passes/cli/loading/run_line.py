"""The RUN line that repeats what this command was told."""

from __future__ import annotations

import os

from ...debug.searching.lit_case import quote
from ...model.editing.step_list import StepList
from ...model.ir import IR
from ...model.pipeline import public_pipeline
from ..console.errors import PROGRAM
from .job import Job
from .pipeline_flags import as_flag_text

_SWITCHES = ("allow-unregistered-dialect", "no-implicit-module", "mlir-disable-threading")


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
