"""However a command ends, it leaves no process and no temporary file."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import HOST, needs_default_host, source

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs Linux's /proc")

PASSES = """
import time
import mlir_passes as mp

@mp.python_pass
def stall(op):
    open("busy", "w").close()
    time.sleep(1000)
"""
STALLING_TEST = "--test=touch busy; sleep 1000"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Command:
    """Runs in a session of its own, by which all that it starts can be found."""

    def __init__(self, folder, subcommand, *flags):
        self.busy, self.temporary = folder / "busy", folder / "tmp"
        self.temporary.mkdir()
        (folder / "in.mlir").write_text(source())
        (folder / "stall.py").write_text(PASSES)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "mlir_passes", subcommand, "--host", HOST, *flags],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(self.temporary), "XDG_CACHE_HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # `nohup` would hand down an ignored one.
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )

    def parents(self):
        """The parent of each of its living processes."""
        found = {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            try:
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            except OSError:
                continue
            if fields[0] != "Z" and int(fields[3]) == self.process.pid:
                found[pid] = int(fields[1])
        return found

    def ending(self):
        errors = self.process.communicate(timeout=60)[1]
        assert "Traceback" not in errors
        wait_until(lambda: not self.parents())
        assert list(self.temporary.iterdir()) == []
        return self.process.returncode, errors


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments):
        started.append(Command(tmp_path, *arguments))
        return started[-1]

    yield start
    for command in started:
        for pid in command.parents():
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        (["bisect", STALLING_TEST], signal.SIGTERM),
        pytest.param(["reduce", "--stall"], signal.SIGHUP, marks=needs_default_host),
        pytest.param(["trace", "--inside", "--stall"], signal.SIGTERM, marks=needs_default_host),
    ],
)
def test_a_signal(start, arguments, number):
    command = start(arguments[0], "in.mlir", "--load=stall.py", "--cse", *arguments[1:])
    wait_until(command.busy.exists)
    command.process.send_signal(number)
    assert command.ending()[0] == 128 + number


@needs_default_host
def test_a_signal_while_the_passes_are_listed(start):
    command = start("list")
    wait_until(lambda: len(command.parents()) > 2)  # Its worker has forked.
    command.process.terminate()
    assert command.ending()[0] == 128 + signal.SIGTERM


@needs_default_host
@pytest.mark.parametrize("victim", ["command", "server", "worker"])
def test_a_killed_process(start, victim):
    command = start("bisect", "in.mlir", "--cse", STALLING_TEST)
    wait_until(command.busy.exists)
    assert list(command.temporary.glob("*/*.mlir"))
    children = {parent: pid for pid, parent in command.parents().items()}
    pid = command.process.pid
    for _ in range({"command": 0, "server": 1, "worker": 3}[victim]):
        pid = children[pid]
    os.kill(pid, signal.SIGKILL)
    status, errors = command.ending()
    if victim != "command":
        assert (status, "the isolated process crashed (Killed)" in errors) == (1, True)


@needs_default_host
@pytest.mark.parametrize("closing", [">&-", "<&- >&- 2>&-"])
def test_closed_standard_streams(tmp_path, closing):
    (tmp_path / "in.mlir").write_text(source())
    line = f'"$0" -m mlir_passes bisect in.mlir --cse --test "touch asked; false" {closing}'
    done = subprocess.run(
        ["sh", "-c", line, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, (tmp_path / "asked").exists()) == (0, True), done.stderr
    assert "error" not in done.stderr.lower()
