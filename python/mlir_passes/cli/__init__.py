"""The ``mlir-passes`` command. Each subcommand is a module with ``run(argv) -> int``."""

from __future__ import annotations

import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from ..model.errors import PipelineWarning
from .console.errors import (
    PROGRAM,
    CommandError,
    Reported,
    UnknownFlag,
    nearest,
    print_exception,
    say,
)
from .console.interrupt import prompt_interrupts, status_after

__all__ = ["main"]

_SUBCOMMANDS = {
    "opt": "run passes on a file, as mlir-opt does",
    "run": "lower a file and run it, as mlir-runner does",
    "trace": "show what each pass of a pipeline did",
    "bisect": "find the first pass that breaks a file",
    "reduce": "shrink a failing pipeline",
    "find-lowering": "find the passes that take a file to LLVM, or another target",
    "shrink": "cut a file down to a test case for a failure",
    "find-miscompile": "find the pass that changes what a file computes",
    "compare": "say how far a pipeline moves a file's numbers, and where",
    "prove": "show that a pipeline keeps what a file computes, for all arguments",
    "fuzz": "look for a bug in a pipeline, on programs that it makes up",
    "update-checks": "write the CHECK lines of lit tests",
    "list": "search the passes and pipelines",
    "show": "describe a pass or pipeline",
    "stubs": "write the editor stub for a host's passes",
    "hosts": "say which hosts are installed, and what works on each",
}
_CATALOGUE = "list", "show", "stubs", "hosts"


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command with `argv`, by default the process's own, and returns its exit status."""
    _fill_closed_streams()
    try:
        with prompt_interrupts(), warnings.catch_warnings():
            _shorten_warnings()
            status = _dispatch(sys.argv[1:] if argv is None else argv)
            if sys.stdout is not None:
                sys.stdout.flush()
            return status
    except KeyboardInterrupt as interrupt:
        return status_after(interrupt)
    except SystemExit as error:
        if error.code or not hasattr(error, "__notes__"):
            raise
        say("error", f"sys.exit() was called {error.__notes__[-1]}")
    except (Reported, BrokenPipeError):
        pass  # With a broken pipe, the reader has seen enough, as `head` does.
    except Exception as error:
        print_exception(error)
    _drop_unwritable_output()
    return 1


def _fill_closed_streams() -> None:
    """The next file or pipe would get the number of a closed one, and with it MLIR's output."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    if sys.stderr is None:  # `print` would fall back on standard output.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def _dispatch(argv: Sequence[str]) -> int:
    name = argv[0] if argv else ""
    if name in _SUBCOMMANDS:
        # Imported only now: a test suite starts `opt` thousands of times.
        try:
            folder = "commands.catalogue" if name in _CATALOGUE else "commands"
            module = importlib.import_module(f"{__name__}.{folder}.{name.replace('-', '_')}")
            return int(module.run(argv[1:]))
        except UnknownFlag as error:
            from .mlir_opt.opt_flags import OPT

            if any(flag.name == error.flag for flag in OPT.flags):
                error.args = (f"only `mlir-passes opt` takes the flag '--{error.flag}'",)
            raise
    if name in ("--version", "-version"):
        print(PROGRAM, _version())
    elif name in ("--help", "-help", "-h"):
        print(_usage())
    elif name:
        hint = nearest(name, _SUBCOMMANDS) or f"\n{_usage()}"
        raise CommandError(f"unknown subcommand '{name}'{hint}")
    else:
        raise CommandError(f"a subcommand is needed\n{_usage()}")
    return 0


def _shorten_warnings() -> None:
    """A `PipelineWarning` is about the command line, not about a line of Python."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is PipelineWarning:
            say("warning", message)
        else:
            usual(message, category, *place, **more)

    warnings.showwarning = show


def _version() -> str:
    from importlib import metadata

    try:
        return metadata.version("mlir-passes")
    except metadata.PackageNotFoundError:
        return "(from a source tree)"


def _usage() -> str:
    rows = "".join(f"  {name:17}{summary}\n" for name, summary in _SUBCOMMANDS.items())
    return f"usage: {PROGRAM} SUBCOMMAND ...\n\n{rows}\nEach subcommand takes --help."


def _drop_unwritable_output() -> None:
    """Python flushes standard output again at exit, and would complain if that fails too."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
