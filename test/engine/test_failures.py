"""`PassFailure`, users' exceptions, and diagnostics."""

import os
import pickle
import shutil
import subprocess
import traceback

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import (
    ADD,
    FAILING,
    FUNC,
    MUL,
    break_ir,
    host,
    ir,
    needs_host,
    needs_mlir_22,
    needs_passes,
    new_context,
    program,
    run_script,
    source,
    symbol,
)

MODES = [{}, {"parallel": True}, {"reentrant": True}]


def failure_of(module, *items):
    with pytest.raises(mp.PassFailure) as caught:
        passes.pipeline(module, items)
    return caught.value


def refuse(op, pass_):
    if symbol(op) == "f1":
        pass_.signal_pass_failure("no multiplier", at=mp.find(op, MUL)[0])


@pytest.mark.parametrize("mode", MODES)
def test_a_signalled_failure(module, mode):
    later = []
    pm = mp.PassManager().add(refuse, "no-mul", op_name=FUNC, **mode).add(later.append)
    with pytest.raises(mp.PassFailure) as caught:
        pm.run(module)
    failure = caught.value
    assert str(failure) == (
        f"Failure while executing pass pipeline: pass 'no-mul' failed on {FUNC} @f1\n"
        "-:11:8: error: no multiplier"
    )
    assert isinstance(failure, ir.MLIRError)
    assert isinstance(failure, mp.Error)
    assert failure.message == "Failure while executing pass pipeline"
    assert (failure.pass_name, failure.reproducer, later) == ("no-mul", None, [])
    (diagnostic,) = failure.error_diagnostics
    assert diagnostic.severity == ir.DiagnosticSeverity.ERROR
    assert diagnostic.location == ir.Location.file("-", 11, 8)


def test_the_body_and_its_siblings_go_on_after_a_signal(module):
    finished = []

    def fail(op, pass_):
        pass_.signal_pass_failure()
        finished.append(symbol(op))

    failure = failure_of(module, mp.Step(fail, op_name=FUNC))
    assert finished == ["f0", "f1", "f2"]
    assert str(failure).endswith(f"pass 'fail' failed on {FUNC} @f0, {FUNC} @f1, {FUNC} @f2")


@pytest.mark.parametrize(
    "where", [lambda op: op, lambda op: op.opview, lambda op: op.result, lambda op: op.location]
)
def test_what_at_takes(module, where):
    def fail(op, pass_):
        pass_.signal_pass_failure("a\0b", at=where(mp.find(op, ADD)[0]))

    assert str(failure_of(module, fail).diagnostics[0]) == "-:2:8: error: a\\0b"


def test_what_at_refuses(module):
    with pytest.raises(TypeError, match="`at` takes an operation"):
        passes.pipeline(module, [lambda op, pass_: pass_.signal_pass_failure("x", at=3)])
    foreign = ir.Location.unknown(new_context())
    with pytest.raises(ValueError, match="another context"):
        passes.pipeline(module, [lambda op, pass_: pass_.signal_pass_failure("x", at=foreign)])


def test_the_source_line_is_shown(context, tmp_path):
    path = tmp_path / "naïve input.mlir"
    path.write_text("one\n\t two words\n", encoding="utf-8")
    location = ir.Location.name("value", ir.Location.file(str(path), 2, 7))
    failure = failure_of(program(), lambda op, pass_: pass_.signal_pass_failure("no", at=location))
    assert str(failure).splitlines()[1:] == [f"{path}:2:7: error: no", "\t two words", "\t     ^"]


@pytest.mark.parametrize("mode", MODES)
def test_an_emitted_error_fails_the_pass(module, mode):
    pm = mp.PassManager().add(
        lambda op: op.location.emit_error("bad"), "emit", op_name=FUNC, **mode
    )
    with pytest.raises(mp.PassFailure, match="pass 'emit' failed") as caught:
        pm.run(module)
    assert [d.message for d in caught.value.diagnostics] == ["bad"] * 3


def test_an_error_that_the_pass_catches_does_not(module):
    caught = []

    def attempt(op):
        try:
            ir.Type.parse("not a type")
        except ir.MLIRError as error:
            caught.append(len(error.error_diagnostics))

    passes.pipeline(module, [attempt])
    assert caught == [1]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt, SystemExit, StopIteration])
def test_an_exception_arrives_as_it_is(module, mode, kind):
    error = kind("mine")

    def explode(op):
        if symbol(op) == "f1":
            raise error

    later = []
    pm = mp.PassManager().add("cse").add(explode, op_name=FUNC, **mode).add(later.append)
    with pytest.raises(kind) as caught:
        pm.run(module)
    assert caught.value is error
    assert error.__notes__ == [f"in pass 'explode', on {FUNC} @f1"]
    assert traceback.extract_tb(error.__traceback__)[-1].name == "explode"
    assert later == []


@pytest.mark.parametrize("mode", MODES)
def test_invalid_ir_is_blamed_on_the_python_pass(module, mode):
    pm = mp.PassManager().add("cse").add(break_ir, op_name=FUNC, **mode).add("canonicalize")
    with pytest.raises(mp.PassFailure, match="pass 'break_ir' left invalid IR\n") as caught:
        pm.run(module)
    assert caught.value.pass_name == "break_ir"
    assert caught.value.error_diagnostics


def test_the_verifier_can_be_off(module):
    pm = mp.PassManager().add(break_ir)
    pm.enable_verifier(False)
    pm.run(module)
    with pytest.raises(ir.MLIRError):
        module.operation.verify()


def test_a_native_failure_between_python_passes_is_named(module):
    failure = failure_of(module, len_of, FAILING, len_of)
    assert failure.pass_name == "canonicalize"


@needs_mlir_22
def test_a_python_pass_that_shares_a_native_ones_name(module):
    pm = mp.PassManager().add(len_of, "canonicalize").add(FAILING)
    with pytest.raises(mp.PassFailure, match=r"'canonicalize#2' failed on builtin\.module"):
        pm.run(module)


def len_of(op):
    return len(op.regions)


@needs_mlir_22
@pytest.mark.parametrize("threads", [False, True])
def test_a_native_failure_is_named_with_its_function(threads, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with new_context(threads):
        failure = failure_of(program(1), f"{FUNC}({FAILING},cse)")
    assert failure.pass_name == "canonicalize"
    assert str(failure).endswith(f"pass 'canonicalize' failed on {FUNC} @f0")
    assert os.listdir(tmp_path) == []


@pytest.mark.skipif(host.has_tree_printing, reason="this host names every native failure")
def test_an_old_host_lists_the_suspects(module):
    failure = failure_of(module, FAILING, "cse")
    assert failure.pass_name is None
    assert "one of these passes failed: canonicalize, cse" in str(failure)


@needs_mlir_22
@needs_passes("buffer-deallocation-pipeline")
def test_a_pass_inside_a_registered_pipeline_is_named(context):
    module = ir.Module.parse(
        "func.func @f(%m: memref<f32>) { memref.dealloc %m : memref<f32> return }"
    )
    failure = failure_of(module, "cse", "buffer-deallocation-pipeline")
    assert failure.pass_name == "ownership-based-buffer-deallocation"
    assert "of the pipeline 'buffer-deallocation-pipeline' failed" in str(failure)


def test_a_failure_pickles(module):
    failure = failure_of(module, mp.Step(refuse, op_name=FUNC))
    failure.add_note("noted")
    copy = pickle.loads(pickle.dumps(failure))
    assert type(copy) is type(failure)
    assert (str(copy), copy.pass_name, copy.__notes__) == (str(failure), "refuse", ["noted"])
    assert [str(d) for d in copy.error_diagnostics] == ["-:11:8: error: no multiplier"]
    assert copy.diagnostics[0].severity == ir.DiagnosticSeverity.ERROR


def test_on_diagnostic_gets_them_in_place_of_the_contexts_handlers(module, context, capfd):
    theirs, ours = [], []
    handler = context.attach_diagnostic_handler(lambda d: theirs.append(d.message) or True)
    with mp.PassContext(on_diagnostic=ours.append):
        failure = failure_of(module, mp.Step(refuse, op_name=FUNC))
    ir.Location.unknown().emit_error("afterwards")
    handler.detach()
    assert ours == failure.diagnostics
    assert (theirs, capfd.readouterr().err) == (["afterwards"], "")


def test_diagnostics_go_to_stderr_when_a_pass_raises(module, capsys):
    def both(op):
        op.location.emit_error("first")
        raise ValueError("second")

    with pytest.raises(ValueError, match="second"):
        passes.pipeline(module, [both])
    assert "error: first" in capsys.readouterr().err


REMARK = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.debug.emit_remark_at %root, "hello" : !transform.any_op
    transform.yield
  }
}
"""


@needs_host("mlir", "torch_mlir")
def test_no_remark_is_lost(context, capsys):
    passes.pipeline(ir.Module.parse(REMARK), "transform-interpreter")
    assert capsys.readouterr().err.startswith("-:2:1: remark: hello\n")

    failure = failure_of(
        ir.Module.parse(REMARK), "transform-interpreter", lambda op, p: p.signal_pass_failure("no")
    )
    assert (str(failure) + capsys.readouterr().err).count("remark: hello") == 1
    assert [d.message for d in failure.error_diagnostics] == ["no"]


def test_a_context_works_after_failures(module):
    for _ in range(3):
        failure_of(ir.Module.parse(source()), FAILING)
    assert mp.op_counts(passes.pipeline(module, "cse"))[ADD] == 3


def check(op, pass_):
    if mp.op_counts(op)[ADD] == 3:
        pass_.signal_pass_failure("too few")


@pytest.mark.parametrize("wrap", [list, mp.until_fixpoint])
def test_the_use_of_a_python_pass_is_named(module, wrap):
    failure = failure_of(module, mp.Pipeline(wrap([check, "cse", check])))
    assert failure.pass_name == "check"
    assert "pass 'check#2' failed on builtin.module" in str(failure)


def test_the_use_that_raised_is_named(module):
    def divide(op):
        return 1 / (mp.op_counts(op)[ADD] - 3)

    with pytest.raises(ZeroDivisionError) as caught:
        passes.pipeline(module, [divide, "cse", divide])
    assert caught.value.__notes__ == ["in pass 'divide#2', on builtin.module"]


def test_the_use_of_a_native_pass_is_named_as_far_as_the_host_tells(context):
    text = f"canonicalize{{region-simplify=disabled top-down=false}},{FUNC}({FAILING})"
    whole = mp.Pipeline(text)
    with pytest.raises(mp.PassFailure, match="pass 'canonicalize#2' failed"):
        passes.pipeline(program(), whole, from_=1)
    watched = mp.PassInstrument(run_after_pass=print)
    with pytest.raises(mp.PassFailure, match="pass 'canonicalize#1' failed"):
        passes.pipeline(program(), [FAILING, "canonicalize"], instruments=[watched])
    doubt = "(it is one of canonicalize#1, canonicalize#2;" if host.backend.fuses else "#1' failed"
    assert doubt in str(failure_of(program(), FAILING, "canonicalize"))
    if host.has_tree_printing:
        failure = failure_of(program(1), f"{FUNC}({FAILING})", "canonicalize")
        assert f"pass 'canonicalize#1' failed on {FUNC} @f0" in str(failure)


def test_a_name_that_starts_with_a_digit_is_blamed_whole(module):
    pm = mp.PassManager().add(break_ir, "2_to_3").add("cse")
    with pytest.raises(mp.PassFailure, match="pass '2_to_3' left invalid IR") as caught:
        pm.run(module)
    assert caught.value.pass_name == "2_to_3"


@needs_mlir_22
def test_an_unnamed_module_does_not_take_the_name_of_a_child(module):
    assert str(failure_of(module, FAILING, "cse")).endswith("failed on builtin.module")
    named = ir.Module.parse(f"module {{ module {{ {program(1)} }} }}")
    failure = failure_of(named, f"builtin.module({FAILING})")
    assert str(failure).endswith("failed on builtin.module")


@pytest.mark.parametrize("folders", ["$TMPDIR", "$TMPDIR /dev/shm"])
def test_a_failure_while_the_temporary_folder_is_full(folders, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs a mount namespace, to fill a small file system of its own")
    fill = (
        f"for d in {folders}; do mount -t tmpfs -o size=4k x $d && head -c 4k /dev/zero >$d/x; done"
    )
    result = run_script(
        """
        try:
            with new_context():
                passes.pipeline(program(), f"{FUNC}({FAILING},cse)")
        except mp.PassFailure as failure:
            print(failure)
        """,
        env={"TMPDIR": str(tmp_path)},
        launcher=["unshare", "-m", "sh", "-ec", f'{fill}; exec "$@"', "sh"],
    )
    assert "canonicalize" in result.stdout and "failed" in result.stdout
