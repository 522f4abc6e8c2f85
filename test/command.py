"""Runs the `mlir-passes` command as a user does: in a process of its own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import HOST, IS_DEFAULT_HOST

COMMAND = [sys.executable, "-m", "mlir_passes"]
PASSES = str(Path(__file__).parent / "lit" / "Inputs" / "sample_passes.py")
ENVIRONMENT = {**os.environ, "MLIR_PASSES_TEST_HOST": HOST}

on_one_host = pytest.mark.skipif(not IS_DEFAULT_HOST, reason="the same on every host")


@dataclass
class Result:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()


def run(command, text=b"", **options):
    data = text.encode() if isinstance(text, str) else text
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(
        list(map(str, command)), input=data, capture_output=True, timeout=120, **options
    )
    return Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def cli(*arguments, text=b"", **options):
    return run([*COMMAND, *arguments], text, **options)


def opt(*arguments, text=b"", **options):
    return cli("opt", "--host", HOST, *arguments, text=text, **options)


def refusal(result):
    """The message of a command that must have failed cleanly."""
    assert (result.status, result.data) == (1, b""), result.err
    assert "Traceback" not in result.err
    return result.err
