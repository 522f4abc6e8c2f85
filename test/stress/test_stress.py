"""Short forms of the checks in `stress/`, and what they have found."""

import re

import pytest

from support import ROOT, run_script

STRESS = ROOT / "test" / "stress"


def run_check(name, *arguments, before=""):
    """Runs a script's `main`, after the statement `before`."""
    lines = [
        f"import os, signal, sys; from stress import {name}",
        before,
        f"sys.argv[1:] = {list(arguments)}",
        f"sys.exit({name}.main())",
    ]
    return run_script("\n".join(lines), check=False, timeout=300)


def test_a_short_soak():
    result = run_check("soak", "720")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith("memory is flat, and no object is alive\n")


def test_a_short_sweep():
    result = run_check("sweep", "cse", "canonicalize")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "2 passes and 0 pipelines; 0 crash in the host too; 0 other deaths" in result.stdout


@pytest.mark.parametrize(
    ("broken", "report"),
    [
        ("sweep.show", "OURS: cse: print: SIGKILL"),
        ("sweep.run", "OURS: cse: run on a small module: SIGKILL"),
        ("sweep.run = sweep.run_in_host", "NOT LISTED"),
    ],
)
def test_the_sweep_fails_on_a_death(broken, report):
    die = "lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)"
    result = run_check("sweep", "cse", before=f"{broken} = {die}")
    assert result.returncode == 1
    assert report in result.stdout


def test_the_manual_lists_the_passes_that_crash_their_host():
    listed = {name for path in STRESS.glob("host_crashes/*") for name in path.read_text().split()}
    manual = (ROOT / "docs" / "reliability.md").read_text()
    section = manual.partition("## Passes that crash their own host")[2].partition("\n## ")[0]
    assert set("".join(re.findall("```text(.+?)```", section, re.DOTALL)).split()) == listed


def test_ctrl_c_while_a_parallel_pass_starts_its_threads():
    result = run_script("""
        import _thread, threading, time

        from mlir_passes.engine.running.threads import in_parallel

        start, entered, events = _thread.start_new_thread, threading.Event(), []

        def interrupted_start(*arguments):
            start(*arguments)
            entered.wait()
            raise KeyboardInterrupt

        def call(position):
            entered.set()
            time.sleep(0.2)
            events.append("call ended")

        _thread.start_new_thread = interrupted_start
        try:
            in_parallel(host.backend, call, 5, 2)
        except KeyboardInterrupt:
            events.append("raised")
        for thread in threading.enumerate()[1:]:
            thread.join()
        print(events[-2:])
    """)
    assert result.stdout == "['call ended', 'raised']\n"


def test_ctrl_c_at_any_moment_leaves_later_runs_working():
    result = run_script("""
        import random, signal, sys, threading, timeit

        def interrupt(number, frame):
            # CPython can be left holding its import lock, and CIRCT imports for each location.
            if armed and "importlib._bootstrap" not in frame.f_code.co_filename:
                raise KeyboardInterrupt

        def run(number, module):
            seen = []
            mode = {"parallel": number % 3 == 1, "reentrant": number % 3 == 2}
            pm = mp.PassManager().add("cse").add(lambda op: None, op_name=FUNC, **mode)
            hook = mp.PassInstrument(run_after_pass=lambda op, info: seen.append(info.index))
            with mp.PassContext(instruments=[hook]):
                pm.run(module)
            return seen

        signal.signal(signal.SIGALRM, interrupt)
        sys.unraisablehook = lambda unraisable: None  # One in a finalizer is lost.
        delays, interrupts = random.Random(0), 0
        with new_context(threads=True):
            module = program()
            # The signals are spread over the length of a run, which differs between the modes.
            lengths = [min(timeit.repeat(lambda: run(n, module), number=1)) for n in range(3)]
            for number in range(600):
                delay = 1e-5 + delays.uniform(0, lengths[number % 3])
                try:
                    try:
                        armed = True
                        signal.setitimer(signal.ITIMER_REAL, delay)
                        run(number, module)
                    finally:
                        armed = False
                        signal.setitimer(signal.ITIMER_REAL, 0)  # At exit, it would be fatal.
                except KeyboardInterrupt:
                    interrupts += 1
                assert run(0, module) == [0, 1]
            other = threading.Thread(target=passes.pipeline, args=(module, "cse"), daemon=True)
            other.start()
            other.join(30)
            print(interrupts > 0, other.is_alive())
    """)
    assert result.stdout == "True False\n"
