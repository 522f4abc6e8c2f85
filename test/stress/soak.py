"""Mixes runs that succeed, fail, raise and are interrupted, and checks that nothing piles up.

    python test/stress/soak.py [RUNS]

Exit status 1 means that a run ended wrongly, that memory grew, or that an object stayed alive.
"""

import argparse
import gc
import itertools
import os
import random
import resource
import signal
import sys
import threading
import weakref
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import mlir_passes as mp
from mlir_passes import passes
from support import ADD, FAILING, FUNC, HOST, MUL, break_ir, ir, new_context, program, symbol

OUTCOMES = {
    "success": None,
    "signalled failure": mp.PassFailure,
    "invalid IR": mp.PassFailure,
    "native failure": mp.PassFailure,
    "refused change": RuntimeError,
    "exception": ZeroDivisionError,
    "interrupt": KeyboardInterrupt,
}
MODES = ("plain", "parallel", "reentrant", "instrumented")
MANAGERS = ("new", "reused", "none")
CASES = list(itertools.product(OUTCOMES, MODES, MANAGERS))
ROUNDS = 10
"""Each round has a context of its own, and ends with a measurement."""

# The allocators settle slowly, so each figure may grow by a constant, and by less than the
# smallest object in each run. LLVM's 32 bytes for each failure that it records fit in that.
ALLOWANCES = {"resident bytes": (3 << 20, 8), "Python blocks": (1000, 0.01)}

alive = weakref.WeakSet()


def watched(value):
    alive.add(value)
    return value


class Body:
    """A pass that ends as it is told to, and keeps whatever it can lay its hands on."""

    def __init__(self, outcome, mode):
        self.outcome, self.mode = outcome, mode

    def __call__(self, op, pass_):
        self.kept = op, pass_
        if self.mode == "reentrant":
            passes.pipeline(op, "cse")
        for product in mp.find(op, MUL):
            with ir.InsertionPoint(product):
                product.clone(ip=False)
                mp.replace(product, product.clone())
            self.kept += (product,)
        if symbol(op) != "f1":
            return
        if self.outcome == "signalled failure":
            pass_.signal_pass_failure("refused", at=mp.find(op, ADD)[0])
        elif self.outcome == "invalid IR":
            break_ir(op)
        elif self.outcome == "refused change":
            mp.find(op, ADD)[0].erase()
        elif self.outcome == "exception":
            raise ZeroDivisionError(self)
        elif self.outcome == "interrupt":
            # From another thread, a signal could land in a finalizer, where CPython drops it.
            if threading.current_thread() is not threading.main_thread():
                raise KeyboardInterrupt
            signal.raise_signal(signal.SIGINT)


@mp.pattern(MUL)
def mark(op):
    if "marked" not in op.attributes:
        new = op.operation.clone()
        new.attributes["marked"] = ir.UnitAttr.get()
        return new


def mark_as_pair(op, rewriter):
    return (new := mark(op)) is None or rewriter.replace_op(op, new)


PATTERNS = mp.pattern_pass([mark]), mp.pattern_pass([(MUL, mark_as_pair)])


def build(outcome, mode):
    body, manager = watched(Body(outcome, mode)), watched(mp.PassManager())
    body.manager = manager
    manager.add(f"{FUNC}(cse)" if outcome != "native failure" else FAILING)
    manager.add(body, op_name=FUNC, parallel=mode == "parallel", reentrant=mode == "reentrant")
    return manager.add(PATTERNS[mode in MODES[:2]]).add("cse")


def run_once(case, reused):
    outcome, mode, kind = case
    if kind == "reused" and case not in reused:
        reused[case] = build(outcome, mode)
    manager = reused.get(case) or build(outcome, mode)
    module, instruments, raised = program(), [], None
    if mode == "instrumented":
        hook = watched(lambda op, info, error: None)
        instruments += [mp.instruments.PassTimingInstrument(), mp.instruments.OpCounts()]
        instruments += [mp.PassInstrument("hook", run_after_pass_failed=hook)]
        alive.update(instruments)
    try:
        with watched(mp.PassContext(on_diagnostic=watched(lambda diagnostic: None))):
            if kind == "none":
                passes.pipeline(module, watched(manager.pipeline), instruments=instruments)
            else:
                manager.run(module, instruments)
    except (mp.PassFailure, RuntimeError, ZeroDivisionError, KeyboardInterrupt) as error:
        error.cycle = error, watched(Body(outcome, mode))
        raised = next(cls for cls in OUTCOMES.values() if cls and isinstance(error, cls))
    mp.find(program(1), ADD)[0].verify()  # The handle outlives its list and its module.
    if raised is not OUTCOMES[outcome] or (not raised and mp.op_counts(module)[ADD] != 3):
        sys.exit(f"a run of {case} ended wrongly, with {raised}")


def run_round(cases):
    with new_context(threads=True):
        reused = {}
        for case in cases:
            run_once(case, reused)


def resident_bytes():
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    except OSError:  # macOS tells only the peak.
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure():
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join(10)
    while gc.collect():
        pass
    return {
        "resident bytes": resident_bytes(),
        "Python blocks": sys.getallocatedblocks(),
        "objects": len(alive),
        "contexts": ir.Context._get_live_count(),
        "threads": threading.active_count(),
        "open files": len(os.listdir("/dev/fd")),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="?", type=int, default=100_000, metavar="RUNS")
    size = max(len(CASES), -(-parser.parse_args().runs // ROUNDS))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    cases, shuffle = list(itertools.islice(itertools.cycle(CASES), size)), random.Random(0).shuffle

    history = []
    for number in range(1, ROUNDS + 1):
        shuffle(cases)
        run_round(cases)
        history.append(measure())
        figures = ", ".join(f"{value:,} {key}" for key, value in history[-1].items())
        print(f"{number * size:>9,} runs: {figures}", flush=True)

    # The first rounds fill the caches.
    start, end, runs = history[2], history[-1], (ROUNDS - 3) * size
    problems = [f"{len(alive)} objects are still alive"] if alive else []
    for key, value in end.items():
        constant, per_run = ALLOWANCES.get(key, (0, 0))
        if value - start[key] > constant + per_run * runs:
            problems.append(f"{key} grew by {value - start[key]:,} in {runs:,} runs")
    print(f"{HOST}: {'; '.join(problems) or 'memory is flat, and no object is alive'}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
