"""What the tests share: the host under test, programs that it understands, and subprocesses.

`MLIR_PASSES_TEST_HOST` names the host's package. By default it is the first one installed.
"""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from mlir_passes.host import known
from mlir_passes.host.discovery import load_host

ROOT = Path(__file__).parent.parent
INPUTS = Path(__file__).parent / "inputs"

HOST = os.environ.get("MLIR_PASSES_TEST_HOST") or next(iter(known.installed_hosts()), "mlir")
host = load_host(HOST)
ir = host.ir

# CIRCT has no `func` dialect, so programs are written for whichever function the host has.
FUNC, ADD, MUL = (
    ("hw.module", "comb.add", "comb.mul")
    if HOST.endswith("circt")
    else ("func.func", "arith.addi", "arith.muli")
)

FAILING = "canonicalize{max-iterations=1 test-convergence=true}"
"""A native pass that fails on every host, given a `program()`."""


def new_context(threads=None):
    context = known.new_context(host)
    if threads is not None:
        context.enable_multithreading(threads)
    return context


def function(name):
    """A function with two equal additions for `cse`, and a dead multiplication."""
    body = f"""
  %0 = {ADD} %a, %b : i32
  %1 = {ADD} %a, %b : i32
  %2 = {MUL} %0, %1 : i32
  %3 = {MUL} %2, %a : i32
"""
    if FUNC == "hw.module":
        ports = "in %a: i32, in %b: i32, out o: i32"
        return f"hw.module @{name}({ports}) {{{body}  hw.output %2 : i32\n}}\n"
    return f"func.func @{name}(%a: i32, %b: i32) -> i32 {{{body}  return %2 : i32\n}}\n"


def source(count=3):
    return "".join(function(f"f{number}") for number in range(count))


def program(count=3, context=None):
    """A module of functions `f0`, `f1`, and so on."""
    return ir.Module.parse(source(count), context)


def sample(name):
    return ir.Module.parse((INPUTS / name).read_text())


def symbol(op):
    return ir.StringAttr(op.attributes["sym_name"]).value


def break_ir(op):
    """Leaves invalid IR, by moving a terminator up."""
    import mlir_passes as mp

    first = mp.find(op, ADD)[0]
    mp.find(op, "func.return", "hw.output")[0].move_before(first)


def run_script(text, *, timeout=90, check=True, env=None, cwd=None, launcher=()):
    """Runs Python in a new process, with `mp`, `passes` and this module's names imported."""
    prelude = "import mlir_passes as mp\nfrom mlir_passes import passes\nfrom support import *\n"
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        [*launcher, sys.executable, "-c", prelude + textwrap.dedent(text)],
        env={**os.environ, "PYTHONPATH": path, "MLIR_PASSES_TEST_HOST": HOST, **(env or {})},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    if check:
        assert result.returncode == 0, f"exit {result.returncode}\n{result.stdout}{result.stderr}"
    return result


def _can_execute():
    try:
        __import__(f"{HOST}.execution_engine")
    except ImportError:
        return False
    return True


def writes_to_stderr():
    """Whether the host's LLVM does. CUTLASS has silenced its own."""
    return "value invalid" in host.probes.refusal("canonicalize{max-iterations=many}")


def needs_host(*packages):
    return pytest.mark.skipif(HOST not in packages, reason=f"needs {' or '.join(packages)}")


def needs_passes(*names):
    missing = [name for name in names if not host.kind_of(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{HOST} has no {', '.join(missing)}")


IS_DEFAULT_HOST = HOST == "mlir" and not host.is_before_22

needs_default_host = pytest.mark.skipif(not IS_DEFAULT_HOST, reason="needs the default host")
needs_c_api = pytest.mark.skipif(not host.backend.fuses, reason=f"{HOST} hides its C API")
needs_mlir_22 = pytest.mark.skipif(host.is_before_22, reason="needs MLIR 22 or newer")
needs_execution_engine = pytest.mark.skipif(
    not _can_execute(), reason=f"{HOST} has no ExecutionEngine"
)
