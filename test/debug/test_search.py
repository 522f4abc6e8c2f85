"""`bisect` and `reduce`, in this process and in another."""

import ctypes
import os
import signal
import sys
import time

import pytest

import mlir_passes as mp
from support import (
    ADD,
    FAILING,
    HOST,
    break_ir,
    ir,
    needs_execution_engine,
    needs_host,
    needs_passes,
    program,
    run_script,
)

isolated = pytest.mark.parametrize("isolate", [False, True])


def setter(name, value=True):
    def run(op):
        if value:
            op.attributes[f"test.{name}"] = ir.UnitAttr.get()
        else:
            del op.attributes[f"test.{name}"]

    run.__name__ = f"{'set' if value else 'clear'}_{name}"
    return run


def has(op, names):
    return all(f"test.{name}" in op.operation.attributes for name in names)


def fails_after(names, how=None):
    def victim(op, pass_):
        if has(op, names):
            (how or pass_.signal_pass_failure)()

    return victim


def segfault():
    ctypes.string_at(0)


def test_bisect_finds_a_failure_of_any_kind(module):
    original = str(module)
    for bad in (FAILING, break_ir, lambda op: 1 / 0):
        assert mp.bisect(module, [setter("a"), bad, "cse"]).index == 1
    assert mp.bisect(module, "cse,canonicalize") is None
    assert str(module) == original


@isolated
def test_bisect_finds_the_first_bad_step_though_a_later_one_hides_it(module, isolate):
    pipeline = ["cse", mp.Pipeline(["cse", setter("a")], name="s"), setter("a", False), "cse"]
    info = mp.bisect(module, pipeline, lambda m: not has(m, "a"), isolate=isolate)
    assert info == mp.PassInfo("set_a", "set_a", 2, 0, (), ("s",), {})


def test_the_predicate_gets_a_copy_and_only_new_ir(module):
    seen = []

    def is_good(m):
        seen.append(mp.op_counts(m)[ADD])
        mp.passes.pipeline(m, "cse")
        return isinstance(m, ir.Module)

    assert (
        mp.bisect(module, [setter("a"), lambda op: None, setter("b"), "cse", "cse"], is_good)
        is None
    )
    assert seen == [6, 6, 3]


def test_a_bad_input_is_pointed_out(module):
    with pytest.warns(mp.PipelineWarning, match="already rejects the input"):
        assert mp.bisect(module, "cse,canonicalize", lambda m: False).index == 0
    assert mp.bisect(module, "cse", lambda m: mp.op_counts(m)[ADD] == 6).index == 0


@isolated
def test_the_predicates_exception_is_raised(module, isolate):
    with pytest.raises(ZeroDivisionError):
        mp.bisect(module, "cse", lambda m: 1 / 0, isolate=isolate)


def test_mistakes_are_refused(module):
    with pytest.raises(TypeError, match="returned None"):
        mp.bisect(module, "cse", lambda m: None)
    with pytest.raises(TypeError, match="must be a function"):
        mp.reduce(module, "cse", True)
    with pytest.raises(ValueError, match="add isolate=True"):
        mp.bisect(module, "cse", timeout=1)
    with pytest.raises(ValueError, match="positive"):
        mp.bisect(module, "cse", isolate=True, timeout=0)
    with pytest.raises(mp.PipelineError, match="did you mean"):
        mp.bisect(module, "csee", isolate=True)
    attribute = ir.UnitAttr.get()
    with pytest.raises(TypeError, match="inside the function"):
        mp.bisect(module, [lambda op: attribute], isolate=True)
    with pytest.raises(mp.PipelineError, match="does not fail"):
        mp.reduce(module, "cse")
    with pytest.raises(mp.PipelineError, match="finds nothing wrong"):
        mp.reduce(module, "cse", lambda m: False)
    with pytest.raises(mp.PipelineError, match="no result to test"):
        mp.reduce(module, FAILING, lambda m: True)


@pytest.mark.parametrize("how", [os.abort, segfault, lambda: os._exit(0), lambda: time.sleep(1000)])
def test_isolation_survives_after_threads_were_used(context, how):
    mp.passes.pipeline(program(50), "builtin.module(any(cse))")
    pipeline = ["any(cse)", setter("a"), fails_after("a", how), "canonicalize"]
    assert mp.bisect(program(50), pipeline, isolate=True, timeout=2).label == "victim"


def test_a_crash_in_the_predicate_is_a_bad_result(module):
    def is_good(m):
        return not has(m, "a") or segfault()

    assert mp.bisect(module, ["cse", setter("a"), "cse"], is_good, isolate=True).index == 1


def test_the_other_process_has_the_context_the_setup_and_the_registered_passes(module):
    @mp.python_pass
    def picky(op, pass_, *, wanted: int = 0):
        if pass_.config["value"] == wanted and op.context.allow_unregistered_dialects:
            pass_.signal_pass_failure()

    def setup(context):
        context.allow_unregistered_dialects = True

    pipeline = [FAILING, picky(wanted=1), picky(wanted=2)]
    with mp.PassContext(disabled_pass="canonicalize", config={"value": 2}):
        assert mp.bisect(module, pipeline, isolate=True, setup=setup).label == "picky#2"


def test_passes_of_a_main_script_reach_the_other_process():
    result = run_script(
        """
        import dataclasses, os

        @mp.python_pass
        @dataclasses.dataclass
        class Crash:
            really: bool = False

            def __call__(self, op):
                print("ran", self.really)
                if self.really:
                    os.abort()

        with new_context():
            print(mp.bisect(program(), "crash,cse,crash{really}", isolate=True).label)
        """
    )
    assert result.stdout.startswith("ran False\n")
    assert result.stdout.endswith("crash#2\n")


def test_an_interrupt_leaves_no_process_behind(module, tmp_path):
    caller, record = os.getpid(), tmp_path / "pids"

    def hang(op):
        record.write_text(f"{os.getpid()} {os.getppid()}")
        os.kill(caller, signal.SIGUSR1)
        time.sleep(1000)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            mp.bisect(module, [hang], isolate=True)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    for pid in map(int, record.read_text().split()):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def noisy(*needed):
    steps = []
    for step in needed:
        steps += ["cse", setter(f"noise{len(steps)}"), "canonicalize", step]
    return [*steps, "cse"]


@pytest.mark.parametrize("how", [None, os.abort])
def test_reduce_keeps_what_a_failure_needs(module, how):
    needed = [setter("a"), setter("b"), fails_after("ab", how)]
    assert mp.reduce(module, noisy(*needed), isolate=how is not None) == mp.Pipeline(needed)


@isolated
def test_reduce_keeps_what_a_bad_result_needs(module, isolate):
    needed = [setter("a"), setter("b")]
    reduced = mp.reduce(module, noisy(*needed), lambda m: has(m, "ab"), isolate=isolate)
    assert reduced == mp.Pipeline(needed)


def test_reduce_does_not_slip_to_another_failure(module):
    # Without `set_a`, `clear_a` raises.
    pipeline = [setter("a"), setter("a", False), setter("b"), fails_after("b")]
    assert mp.reduce(module, pipeline).labels == ("set_b", "victim")


def test_reduce_keeps_ordering_rules_and_stages(module):
    victim = mp.Step(fails_after(""), requires="cse")
    reduced = mp.reduce(module, [mp.Pipeline(["canonicalize", "cse"], name="s"), victim])
    assert [(step.name, step.stages) for step in reduced] == [("cse", ("s",)), ("victim", ())]


@pytest.mark.parametrize("seed", range(5))
def test_no_single_step_can_be_dropped_from_the_result(module, seed):
    steps = [setter(name) for name in "abcdefg"]

    def is_bad(m):  # Far from monotonic.
        present = sum(has(m, name) << bit for bit, name in enumerate("abcdefg"))
        return present == 127 or (present * 2654435761 + seed * 40503) >> 7 & 1 == 1

    reduced = mp.reduce(module, steps, is_bad)
    assert is_bad(mp.passes.pipeline(program(), reduced))
    for index in range(len(reduced)):
        assert not is_bad(mp.passes.pipeline(program(), reduced.remove(index)))


@isolated
def test_a_pass_that_exits_is_found(module, isolate):
    assert mp.bisect(module, ["cse", lambda op: sys.exit()], isolate=isolate).index == 1


@needs_host("circt")
def test_an_operation_that_cannot_stand_alone_is_refused(module):
    with pytest.raises(ValueError, match="give the enclosing module"):
        mp.bisect(module.body.operations[0], "cse")


@pytest.mark.skipif(HOST == "circt", reason="its functions are valid only in a module")
@isolated
def test_on_a_function(module, isolate):
    function = module.body.operations[0]
    pipeline = ["cse", setter("a"), fails_after("a")]
    assert mp.bisect(function, pipeline, isolate=isolate).name == "victim"
    assert mp.reduce(function, pipeline, isolate=isolate).labels == ("set_a", "victim")


@needs_execution_engine
def test_reducing_does_not_drift_to_another_operation(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse("""
        func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
          %0 = tosa.sigmoid %a : (tensor<4xf32>) -> tensor<4xf32>
          %1 = "my.own"(%0) : (tensor<4xf32>) -> tensor<4xf32>
          return %1 : tensor<4xf32>
        }""")
    assert mp.reduce(module, "lower-to-llvm").labels == ("tosa-to-linalg", "one-shot-bufferize")


LIBRARY = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.annotate %root "test.scheduled" : !transform.any_op
    transform.yield
  }
}"""


@needs_passes("transform-preload-library")
@isolated
def test_a_pass_that_keeps_state_in_the_context(module, isolate, tmp_path):
    (tmp_path / "library.mlir").write_text(LIBRARY)
    preload = f"transform-preload-library{{transform-library-paths={tmp_path / 'library.mlir'}}}"
    pipeline = ["cse", preload, "canonicalize", "transform-interpreter", "cse"]
    assert mp.trace(module, pipeline).error is None
    unit = None if isolate else ir.UnitAttr.get()

    def is_scheduled(m):
        assert isolate or m.context is unit.context
        return has(m, ["scheduled"])

    assert mp.bisect(module, pipeline, isolate=isolate) is None
    found = mp.bisect(module, pipeline, lambda m: not is_scheduled(m), isolate=isolate)
    assert found.name == "transform-interpreter"
    reduced = mp.reduce(module, pipeline, is_scheduled, isolate=isolate)
    assert reduced.labels == ("transform-preload-library", "transform-interpreter")
    assert not mp.op_counts(mp.shrink(module, reduced, is_scheduled, isolate=isolate))
