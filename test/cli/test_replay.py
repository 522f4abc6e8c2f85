"""Reproducers: each failure gives a command, and that command fails in the same way."""

import shlex
import shutil
import signal

import pytest

import mlir_passes as mp
from command import PASSES, cli, on_one_host, opt, refusal, run
from support import FAILING, FUNC, ir, needs_default_host, program, run_script, source

BAD = '"toy.bad"() : () -> ()\n'
CRASH_FILE = "--mlir-pass-pipeline-crash-reproducer"
USER_PASSES = """
import functools
from os import system

def refuse(op, pass_, why="plain"):
    pass_.signal_pass_failure(why)

configured = functools.partial(refuse, why="partial")
"""


def replay(message, **options):
    words = shlex.split(message.partition("to replay this failure: ")[2].splitlines()[0])
    assert words[0] == "mlir-passes"
    return cli(*words[1:], **options)


def stored(pipeline, more=""):
    entries = f'pipeline: "{pipeline}"{more}'
    return f"{{-# external_resources: {{ mlir_reproducer: {{ {entries} }} }} #-}}"


@pytest.fixture
def native_failure(tmp_path, context):
    with mp.PassContext(reproducer_dir=tmp_path / "a b"), pytest.raises(mp.PassFailure) as raised:
        mp.passes.pipeline(program(), f"builtin.module({FUNC}({FAILING}))")
    return raised.value


def test_a_native_failure_replays(native_failure):
    assert list(native_failure.reproducer.parent.iterdir()) == [native_failure.reproducer]
    assert "pass 'canonicalize' failed" in refusal(replay(str(native_failure)))


@needs_default_host
@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs Debian's mlir-22-tools")
def test_mlir_opt_replays_it_too(native_failure):
    command = ["mlir-opt-22", native_failure.reproducer, "--run-reproducer"]
    result = run([*command, "--mlir-print-ir-after-failure"])
    assert result.status == 1
    assert "Failed (canonicalize)" in result.err


def test_a_run_that_succeeds_leaves_nothing(tmp_path, module):
    with mp.PassContext(reproducer_dir=tmp_path):
        mp.passes.pipeline(module, "cse")
    assert opt("-cse", CRASH_FILE, tmp_path / "new").status == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("mp.Step(user.refuse, op_name=FUNC)", "error: plain"),
        ("mp.until_fixpoint(['cse', user.configured])", "error: partial"),
        ("lambda op, pass_: pass_.signal_pass_failure()", "it was local to a function"),
    ],
)
def test_plain_callables(tmp_path, item, message):
    (tmp_path / "user.py").write_text(USER_PASSES)
    script = f"""
        import user
        with new_context(), mp.PassContext(reproducer_dir="."):
            passes.pipeline(program(), [{item}])
    """
    failed = run_script(script, check=False, cwd=tmp_path)
    assert message in refusal(replay(failed.stderr))


@pytest.mark.parametrize(
    ("reference", "loaded"),
    [("module=user attribute=refuse", []), ("module=user attribute=system", ["--load=user.py"])],
)
@on_one_host
def test_a_file_reaches_only_what_the_loaded_modules_define(tmp_path, reference, loaded):
    (tmp_path / "user.py").write_text(USER_PASSES + "open('imported', 'w')")
    text = stored(f"builtin.module(python-callable{{name=p {reference}}})")
    result = opt("--run-reproducer", *loaded, text=text, cwd=tmp_path)
    assert "cannot find the Python pass 'p'\n--load the module 'user'" in refusal(result)
    assert (tmp_path / "imported").exists() == bool(loaded)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-forbid", "<stdin>:1:1: error: toy.bad is forbidden"),
        ("-explode", "KeyError: 'a bug in the pass'"),
        ("-with-closure", "error: from a closure"),
    ],
)
def test_the_flag_gives_the_command(tmp_path, flag, message):
    failed = opt("--load", PASSES, "-mark", flag, CRASH_FILE, "it's.mlir", text=BAD, cwd=tmp_path)
    replayed = replay(failed.err, cwd=tmp_path)
    assert (replayed.status, message in replayed.err) == (1, True)
    assert "toy.marks" not in (tmp_path / "it's.mlir").read_text()


def test_a_crash_in_a_program_leaves_a_file_in_the_folder(tmp_path):
    script = f"""
        import runpy
        runpy.run_path({PASSES!r})
        with new_context(), mp.PassContext(reproducer_dir="."):
            passes.pipeline(program(), "cse,crash")
    """
    assert run_script(script, check=False, cwd=tmp_path).returncode == -signal.SIGABRT
    (path,) = tmp_path.glob("*.mlir")
    assert opt("--load", PASSES, "--run-reproducer", path).status == -signal.SIGABRT


def test_a_nested_module_is_written_with_its_aliases(tmp_path, context):
    outer = ir.Module.parse("module { module attributes {toy.m = affine_map<(i) -> (i + 1)>} {} }")
    with mp.PassContext(reproducer_dir=tmp_path), pytest.raises(mp.PassFailure) as raised:
        mp.passes.pipeline(
            outer.body.operations[0], [lambda op, pass_: pass_.signal_pass_failure()]
        )
    assert "#map = affine_map<(d0) -> (d0 + 1)>" in opt(raised.value.reproducer).out


def test_the_file_survives_a_crash_and_may_hold_one_step(tmp_path):
    path = tmp_path / "crash.mlir"
    flags = "--load", PASSES, "-mark", "-crash", "-cse", "-mlir-pass-pipeline-local-reproducer"
    assert opt(*flags, CRASH_FILE, path).status == -signal.SIGABRT
    assert 'toy.marks = "x"' in path.read_text()
    assert 'pipeline: "builtin.module(crash)"' in path.read_text()
    assert opt("--load", PASSES, "--run-reproducer", path).status == -signal.SIGABRT


@on_one_host
def test_a_later_chunk_does_not_remove_the_file(tmp_path):
    flags = "--load", PASSES, "-forbid", "-split-input-file", CRASH_FILE, tmp_path / "r"
    assert opt(*flags, text=f"{BAD}// -----\n").status == 1
    assert "toy.bad" in (tmp_path / "r").read_text()


@on_one_host
def test_a_stored_pipeline_takes_ranges_and_more_flags():
    text = stored("builtin.module(mark{text=a},costly,mark{text=b})", ", verify_each: false")
    result = opt("--load", PASSES, "--run-reproducer", "-mark", "--from=costly", text=text)
    assert result.out == 'module attributes {toy.marks = "costlybx"} {\n}\n\n'


def test_a_generated_reproducer_holds_the_output(tmp_path):
    result = opt("-cse", "--mlir-generate-reproducer", tmp_path / "r", text=source(1))
    assert opt(tmp_path / "r", "--run-reproducer").out == result.out


@on_one_host
def test_a_malformed_reproducer():
    message = refusal(opt("--run-reproducer", text=stored("any()", ', verify_each: "no"')))
    assert "'verify_each' must be true or false" in message
