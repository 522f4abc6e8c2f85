"""What the commands that search share: the other process, and the ``--test`` command."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...host.internals import scratch
from ...ir.text import print_to
from ...model.ir import IR
from ...trials.isolation import Isolation
from ..console.errors import CommandError
from ..console.flags import Arguments, Flag
from .job import JOB_FLAGS, Job, Loaded

TEST_FLAG = Flag(
    "test",
    "A shell command that exits with 0 if the IR is good. It gets the IR on standard input, "
    "and each {} in it stands for a file that holds the IR.",
    "text",
    "COMMAND",
)
FAST_MATH_FLAG = Flag("fast-math", "Leave out infinities, NaNs and the sign of zero.")
SEARCH_FLAGS = (
    *JOB_FLAGS,
    TEST_FLAG,
    Flag("timeout", "When a step or the test counts as hung. By default never.", "text", "SECONDS"),
)

_CANNOT_RUN = (126, 127)  # What a shell says of a command that it cannot find or execute.


def check_has_steps(loaded: Loaded) -> None:
    """Refuses a command line that names no passes."""
    if not loaded.whole:
        raise CommandError(
            "no passes were given: name them as flags (--cse, --lower-to-llvm), "
            "or with --pass-pipeline or --pass-pipeline-file"
        )


def isolation_of(arguments: Arguments) -> Isolation:
    """Has the other process make its context as this one did."""
    # It gets the IR and the pipeline from us: their files may be pipes, which are empty by now.
    given = {name: value for name, value in arguments.given.items() if name != "pass-pipeline-file"}
    make_context = partial(_new_context, replace(arguments, given=given, positional=[os.devnull]))
    timeout = arguments["timeout"]
    try:
        return Isolation(None if timeout is None else float(timeout), make_context=make_context)
    except ValueError:
        raise CommandError(f"--timeout takes a positive number, not '{timeout}'") from None


def _new_context(arguments: Arguments) -> Any:
    return Job(arguments).new_context()


@dataclass(frozen=True)
class ShellTest:
    """The ``--test`` command, as a predicate. What it prints is shown if it rejects the IR."""

    command: str

    def is_good(self, op: IR) -> bool:
        """Whether the command accepts `op`."""
        status, output = self._run(op)
        if status and output:
            print(output, file=sys.stderr, flush=True)
        return status == 0

    def complaint(self, op: IR) -> str:
        """What the command says about `op`."""
        status, output = self._run(op)
        return output or f"it prints nothing, and exits with {status}"

    def _run(self, op: IR) -> tuple[int, str]:
        with scratch.folder() as folder:
            path = os.path.join(folder, "test.mlir")
            with open(path, "wb") as file:
                print_to(file, op)
                file.write(b"\n")
            with open(path, "rb") as file:
                done = subprocess.run(
                    self.command.replace("{}", shlex.quote(path)),
                    shell=True,
                    stdin=file,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                )
        output = done.stdout.decode(errors="replace").rstrip()
        if done.returncode in _CANNOT_RUN:
            raise CommandError(f"cannot run the --test command: {output or self.command}")
        return done.returncode, output

    def is_bad(self, op: IR) -> bool:
        """Whether the command rejects `op`."""
        return not self.is_good(op)


def shell_test(arguments: Arguments) -> ShellTest | None:
    """The ``--test`` command, if there is one."""
    command = arguments["test"]
    if command is not None and not command.strip():
        raise CommandError("--test needs a command")
    return None if command is None else ShellTest(command)
