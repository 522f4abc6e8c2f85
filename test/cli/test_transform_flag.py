"""`--transform FILE`, and schedules in reproducers."""

import shutil

import pytest

import mlir_passes as mp
from command import cli, on_one_host, opt, refusal, run
from schedules import (
    HAS_INTERPRETER,
    PRODUCT,
    TILE,
    TILE_LINE,
    UNVECTORISABLE,
    needs_interpreter,
    schedule,
)
from support import HOST, ir, source

GENERALISE = "--linalg-generalize-named-ops"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"in": PRODUCT, "tile": TILE, "wrong": UNVECTORISABLE}.items():
        (tmp_path / f"{name}.mlir").write_text(text)


@needs_interpreter
def test_it_keeps_its_place_among_the_passes():
    assert opt("--transform", "tile.mlir", "in.mlir", GENERALISE).out.count("scf.for") == 1
    twice = "--transform=tile.mlir", GENERALISE, "--transform", "tile.mlir", "--cse"
    done = opt("in.mlir", *twice, "--to=transform#2", "--dump-pass-pipeline")
    assert (done.out.count("scf.for"), done.out.count("linalg.generic")) == (1, 1)
    assert (
        done.err.index("transform") < done.err.index(GENERALISE[2:]) < done.err.rindex("transform")
    )


@on_one_host
@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
def test_it_gives_what_mlir_opt_does():
    preload = "--transform-preload-library=transform-library-paths=tile.mlir"
    expected = run(["mlir-opt-22", "in.mlir", preload, "--transform-interpreter"]).out
    assert "scf.for" in expected
    assert opt("--transform", "tile.mlir", text=PRODUCT).out == expected


@on_one_host
def test_a_wrong_schedule_shows_its_line():
    message = refusal(opt("in.mlir", "--transform", "wrong.mlir"))
    assert "wrong.mlir:6:5: error: " in message
    assert "    transform.structured.vectorize %f : !op\n    ^" in message


@on_one_host
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--transform"], "--transform needs a value: --transform=FILE"),
        (["--transform", "--cse"], "--transform needs a value"),
        (["--transform", "tiel.mlir"], "cannot open input file 'tiel.mlir'"),
        (["--transform", "tile.mlir", "wrong.mlir"], "unexpected argument 'wrong.mlir'"),
        (["--transform=tile.mlir", "-p", "builtin.module(cse)"], "give the passes as flags too"),
    ],
)
def test_mistakes(flags, message):
    assert message in refusal(opt("in.mlir", *flags))


@pytest.mark.skipif(HAS_INTERPRETER, reason=f"{HOST} has the interpreter")
def test_a_host_without_the_interpreter():
    message = refusal(opt("--transform", "tile.mlir", text=source(1)))
    assert f"interpreter, which {HOST} lacks" in message


@on_one_host
def test_a_users_pass_of_that_name_comes_first(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import mlir_passes as mp\n@mp.python_pass\ndef transform(op): raise ValueError('mine')"
    )
    assert "mine" in opt("--load", "mine.py", "--transform", "in.mlir").err
    done = cli("bisect", "--host", HOST, "--load", "mine.py", "--cse", "--transform", "in.mlir")
    assert "transform" in done.out


@on_one_host
def test_the_other_commands_take_it(tmp_path):
    flags = "--host", HOST, "in.mlir", "--transform", "tile.mlir", "--cse"
    assert "= scf.for" in cli("trace", *flags, "--diff").out
    piped = cli("bisect", *flags, "--transform", "/dev/stdin", text=UNVECTORISABLE)
    assert "transform#2" in piped.out
    reduced = cli("reduce", *flags, "--transform=wrong.mlir").out
    (tmp_path / "wrong.mlir").unlink()
    assert "failed at: transform.structured.vectorize" in refusal(opt("in.mlir", "-p", reduced))


@needs_interpreter
def test_a_reproducer_holds_the_schedule(tmp_path, context):
    used_twice = schedule(TILE_LINE, 'transform.annotate %op "é,{" : !op')
    pipeline = [mp.transform(TILE), mp.until_fixpoint([mp.transform(used_twice, "wrong")])]
    with mp.PassContext(reproducer_dir=tmp_path), pytest.raises(mp.PassFailure) as raised:
        mp.passes.pipeline(ir.Module.parse(PRODUCT), pipeline)
    assert "--load" not in str(raised.value)
    message = refusal(opt("--run-reproducer", raised.value.reproducer))
    assert "<schedule>:6:5: error: " in message and "é,{" in message
    assert "pass 'wrong' failed" in message


@on_one_host
@pytest.mark.parametrize("options", ["kind=schedule text=@ source=", "kind=schedule", "kind=newer"])
def test_a_damaged_schedule(options):
    pipeline = f"builtin.module(python-callable{{name=tile {options}}})"
    assert "of the pass 'tile'" in refusal(opt("in.mlir", "-p", pipeline))
