"""`mlir-passes trace`, `bisect` and `reduce`."""

import contextlib
import json
import os
import pty
import shlex
import subprocess
import sys
import time

import pytest

from support import ADD, FUNC, HOST, INPUTS, needs_default_host, source

COMMAND = [sys.executable, "-m", "mlir_passes"]
PASSES = f"""
import os, time
import mlir_passes as mp
from {HOST} import ir

@mp.python_pass
def arm(op):
    op.attributes["test.armed"] = ir.UnitAttr.get()

@mp.python_pass(op_name="{FUNC}")
def victim(op, pass_, *, how: str = "fail"):
    if "test.armed" in op.parent.attributes:
        if how == "crash":
            os.abort()
        time.sleep({{"hang": 1000, "dawdle": 0.2}}.get(how, 0))
        pass_.signal_pass_failure("armed!", at=op)
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "it's a {} folder"
    folder.mkdir()
    (folder / "in.mlir").write_text(source())
    (folder / "my-passes.py").write_text(PASSES)
    return folder


@pytest.fixture
def cli(folder):
    def run(subcommand, *flags, file="in.mlir", **options):
        command = [*COMMAND, subcommand, "--host", HOST, "--load=my-passes.py", file, *flags]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {**os.environ, "TMPDIR": str(folder), "TERM": "xterm"}
        done = subprocess.run(
            command, cwd=folder, env=environment, text=True, timeout=120, **options
        )
        assert "Traceback" not in (done.stderr or "")
        return done

    return run


def test_trace_prints_a_table_with_the_labels_of_the_whole_pipeline(cli, folder):
    flags = "--arm --cse --cse --after=arm --disable=cse#1 --diff --chrome-trace=t.json"
    done = cli("trace", *flags.split())
    assert (done.returncode, done.stderr) == (0, "")
    diff, table = done.stdout.split("\n\n")
    assert diff.startswith("// cse#2\n@@")
    assert [line.split()[0] for line in table.splitlines()[1:-1]] == ["(input)", "cse#2"]
    assert json.loads((folder / "t.json").read_text())["traceEvents"]


def test_trace_writes_its_report_up_to_a_failure(cli, folder):
    done = cli("trace", "--arm", "--victim", "--cse", "--html", "report.html")
    assert done.returncode == 1
    assert "in.mlir:1:1: error: armed!" in done.stderr
    assert "failed" in done.stdout
    assert "armed!" in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("how", "outcome"), [("fail", "failed"), ("crash", "crashed (Abort"), ("hang", "timed out")]
)
def test_bisect_says_what_happened(cli, how, outcome):
    timeout = f"--timeout={2 if how == 'hang' else 100}"
    done = cli("bisect", "--victim", "--arm", f"--victim=how={how}", "--cse", timeout)
    assert done.returncode == 0
    assert done.stdout.startswith(f"victim#2 (step 3 of 4) {outcome}")
    assert "--before='victim#2'" in done.stderr


@needs_default_host
@pytest.mark.parametrize("test", ["! grep armed", "! grep armed {} < /dev/null"])
def test_bisect_gives_the_test_the_ir(cli, test):
    done = cli("bisect", "--cse", "--arm", "--cse", "--test", test, file="-", input=source())
    assert done.stdout == "arm (step 2 of 3) left IR that the test rejects\n"
    assert "module attributes {test.armed}" in done.stderr


@needs_default_host
def test_a_hung_test_is_ended_with_what_it_started(cli, folder):
    test = "grep -q armed || exit 0; while sleep 0.05; do echo >> alive; done"
    done = cli("bisect", "--cse", "--arm", "--test", test, "--timeout=1")
    assert done.stdout == "arm (step 2 of 2) left IR on which the test timed out\n"
    size = (folder / "alive").stat().st_size
    time.sleep(0.3)
    assert (folder / "alive").stat().st_size == size


@needs_default_host
def test_bisect_fails_if_it_finds_nothing(cli):
    done = cli("bisect", "--cse")
    assert (done.returncode, done.stdout) == (1, "")
    assert "every step succeeds" in done.stderr


def test_reduce_prints_a_pipeline_that_opt_takes(cli):
    done = cli("reduce", "--cse", "--arm", "--canonicalize", "--victim=how=crash", "--cse")
    assert done.stdout == f"builtin.module(arm,{FUNC}(victim{{how=crash}}))\n"
    assert cli("opt", "-p", done.stdout.replace("crash", "fail")).stderr.count("armed!")


def test_reduce_prints_a_plain_callable_so_that_opt_finds_it(cli, folder):
    with (folder / "my-passes.py").open("a") as file:
        file.write("""
def refuse(op, pass_):
    pass_.signal_pass_failure("refused!")

mp.register_pipeline(mp.Pipeline(["cse", refuse], name="mine"))
""")
    text = cli("reduce", "--mine").stdout
    assert "cse" not in text
    assert "refused!" in cli("opt", "-p", text).stderr


@needs_default_host
def test_reduce_with_a_test(cli):
    test = f"test $(grep -c {shlex.quote(ADD)}) = 6"
    done = cli("reduce", "--arm", "--cse", "--arm", "--cse", "--test", test)
    assert (done.returncode, done.stdout) == (0, "builtin.module(cse)\n")


@needs_default_host
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trace"], "no passes were given"),
        (["trace", "--cse", "--html=no/such/folder.html"], "cannot write output file"),
        (["bisect", "--csee"], "did you mean '--cse'?"),
        (["bisect", "--cse", "--timeout=soon"], "--timeout takes a positive number"),
        (["bisect", "--cse", "--test=./no-such-script"], "cannot run the --test command"),
        (["reduce", "--cse"], "it does not fail"),
    ],
)
def test_mistakes_end_cleanly(cli, arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@needs_default_host
def test_trace_looks_inside(cli):
    file = str(INPUTS / "up_tosa_mlp.mlir")
    done = cli("trace", "--tosa-to-linalg-pipeline", "--inside", file=file)
    assert "\n  tosa-to-linalg-named " in done.stdout


@needs_default_host
def test_a_terminal_shows_progress(cli):
    ours, theirs = pty.openpty()
    done = cli("bisect", "--arm", "--victim=how=dawdle", stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    assert b"2/2 running victim" in shown
    assert done.stdout.startswith("victim ")
