"""Runs on invalid IR, and what is left to read when the host aborts."""

import signal

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import (
    ADD,
    FAILING,
    FUNC,
    MUL,
    break_ir,
    ir,
    needs_default_host,
    needs_passes,
    run_script,
)


def mistype(op):
    """Leaves invalid IR that no pass crashes on."""
    mp.find(op, MUL)[0].result.set_type(ir.IntegerType.get_signless(8))


@pytest.mark.parametrize("pipeline", ["canonicalize", "cse,canonicalize", f"{FUNC}(canonicalize)"])
@pytest.mark.parametrize("instruments", [(), [mp.instruments.OpCounts()]])
def test_the_input_is_blamed(module, pipeline, instruments):
    mistype(module)
    with pytest.raises(mp.PassFailure, match="the input was invalid") as caught:
        passes.pipeline(module, pipeline, instruments=instruments)
    assert caught.value.pass_name is None
    assert "canonicalize" not in str(caught.value)
    assert caught.value.error_diagnostics


@needs_passes("strip-debuginfo")
def test_a_first_pass_that_may_break_valid_ir_shares_the_blame(module):
    mistype(module)
    with pytest.raises(mp.PassFailure, match=r"strip-debuginfo.* given invalid input"):
        passes.pipeline(module, "strip-debuginfo,cse")


@pytest.mark.parametrize("pipeline", [[FAILING], ["cse", mistype, "canonicalize"]])
def test_valid_input_is_not_blamed(module, pipeline):
    with pytest.raises(mp.PassFailure) as caught:
        passes.pipeline(module, pipeline)
    assert "input" not in str(caught.value)
    assert caught.value.pass_name in ("canonicalize", "mistype")


def test_running_again_on_what_a_failed_run_left_is_an_error():
    result = run_script("""
        def raises(op):
            break_ir(op)
            raise KeyError

        patterns = mp.pattern_pass([(ADD, lambda op, rewriter: True)])
        with new_context():
            for first in (break_ir, raises, mp.PassManager().add(raises, reentrant=True).pipeline):
                module = program()
                function = mp.find(module, FUNC)[0]
                for op, step in [(module, first), *[(module, "canonicalize")] * 2,
                                 (function, "cse"), (module, patterns)]:
                    try:
                        passes.pipeline(op, [step])
                    except (mp.PassFailure, KeyError) as error:
                        print("the input was invalid, as a failed run" in str(error), end=" ")
    """)
    assert result.stdout == "False True True True True " * 3


def test_invalid_input_is_noticed_when_the_context_emits_its_errors(module):
    module.context.emit_error_diagnostics = True  # An `MLIRError` then holds none.
    mistype(module)
    with pytest.raises(mp.PassFailure, match=r"the input was invalid \(unless"):
        passes.pipeline(module, "canonicalize")
    with pytest.raises(mp.PassFailure, match="the input was invalid, as a failed run"):
        passes.pipeline(module, "canonicalize")


def test_a_python_pass_may_mend_what_a_failed_run_left(module):
    def mend(op):
        function = mp.find(op, FUNC)[0]
        function.regions[0].blocks[0].append(mp.find(function, "*")[0])

    with pytest.raises(mp.PassFailure):
        passes.pipeline(module, [break_ir])
    assert mp.op_counts(passes.pipeline(module, [mend, "cse"]))[ADD] == 3


def test_a_module_that_a_failed_run_left_valid_can_be_used(module):
    with pytest.raises(ZeroDivisionError):
        passes.pipeline(module, [lambda op: 1 / 0])
    assert mp.op_counts(passes.pipeline(module, "cse"))[ADD] == 3


@needs_default_host
def test_the_hosts_last_message_before_an_abort_is_printed():
    script = """
        import faulthandler, resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.enable()
        with new_context(), mp.PassContext(guard=False):
            passes.pipeline(program(), [lambda op: mp.find(op, ADD)[0].erase()])
    """
    result = run_script(script, check=False)
    assert result.returncode == -signal.SIGABRT
    assert f"""loc("-":2:8): error: '{ADD}' op operation destroyed but still""" in result.stderr
    assert "Fatal Python error: Aborted" in result.stderr


def test_only_an_error_of_the_running_pass_is_printed_at_an_abort():
    script = """
        import os, resource, signal
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with new_context():
            signal.signal(signal.SIGABRT, signal.SIG_DFL)  # CIRCT would add a stack trace.
            try:
                passes.pipeline(program(), [lambda op: op.location.emit_error("over")])
            except mp.PassFailure:
                passes.pipeline(program(), [lambda op: (LAST, os.abort())])
    """
    assert run_script(script.replace("LAST", "0"), check=False).stderr == ""
    last = script.replace("LAST", "op.location.emit_error('last')")
    assert run_script(last, check=False).stderr.endswith("error: last\n")
