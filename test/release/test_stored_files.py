"""What users stored with a release opens whole. Each folder here was written by `make_files.py`."""

import ast
import functools
import importlib
import pickle
import pickletools
import shlex
import sys
from pathlib import Path

import pytest
import stored_passes
from make_files import storable

import mlir_passes as mp
from command import ENVIRONMENT, opt, run
from mlir_passes import passes
from schedules import PRODUCT, needs_interpreter
from support import ADD, FUNC, HOST, IS_DEFAULT_HOST, ir, needs_default_host, run_script, sample

HERE = Path(__file__).parent
FIRST, SECOND = HERE / "945f4dc", HERE / "cfeb99a"

PROMISED = {
    "mlir_passes.model.storage": {"load_pipeline", "load_step"},
    "mlir_passes.engine.ids": {"PassID"},
    "mlir_passes.host.failures": {"load_failure"},
    "mlir_passes.model.diagnostic": {"Diagnostic"},
    "mlir_passes.engine.patterns": {"Patterns"},
    "mlir_passes.rewriting.greedy.step": {"Patterns"},
    "mlir_passes.rewriting.conversion.step": {"Conversion"},
    "mlir_passes.rewriting.pattern": {"Pattern"},
    "mlir_passes.rewriting.schedules": {"Schedule"},
    "mlir_passes.instruments.timing": {"TimingRecord"},
    "mlir_passes.instruments.op_counts": {"OpCountRecord"},
    "mlir_passes.instruments.dump": {"DumpRecord"},
    "mlir_passes.instruments.table": {"Report"},
    "mlir_passes.debug.diff": {"Diff"},
    "mlir_passes.debug.suggestions": {"Suggestion", "Suggestions"},
}
"""Every path that a pickle may name. Adding one is a promise, and none may ever go."""
PATHS = {(module, name) for module, names in PROMISED.items() for name in names}


def stored(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


@pytest.fixture(params=[FIRST, SECOND], ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def load(release):
    return functools.partial(stored, release)


def named_by(value):
    """The library's classes and functions that a pickle of `value` imports."""
    found = pickletools.genops(pickle.dumps(value, 2))  # This protocol spells each one out.
    paths = {tuple(argument.split()) for code, argument, _ in found if code.name == "GLOBAL"}
    return {path for path in paths if path[0].startswith("mlir_passes")}


@pytest.fixture(autouse=True)
def _forget_calls():
    stored_passes.calls.clear()


@pytest.mark.parametrize(("module", "name"), sorted(PATHS))
def test_a_promised_path_imports(module, name):
    assert callable(getattr(importlib.import_module(module), name))


def test_pickles_name_only_promised_paths(context):
    unpromised = {name: named_by(value) - PATHS for name, value in storable().items()}
    assert {name: paths for name, paths in unpromised.items() if paths} == {}


def test_a_pass_id(load):
    assert load("pass-id") == "canonicalize{max-iterations=4}"
    assert load("pass-id")(top_down=False) == "canonicalize{max-iterations=4 top-down=false}"


def test_a_step(module, load):
    step = load("step")
    assert step == mp.Step(stored_passes.note, op_name="func.func", opt_level=1, requires="cse")
    if FUNC == "func.func":
        passes.pipeline(module, ["cse", step])
        assert stored_passes.calls == [FUNC] * 3


def test_a_fixpoint(module, load):
    passes.pipeline(module, load("fixpoint"))
    assert (stored_passes.calls, mp.op_counts(module)[ADD]) == (["builtin.module"] * 2, 3)


@needs_default_host
def test_a_pattern_pass(module, load):
    step = load("pattern-pass")
    passes.pipeline(module, step)
    assert step.name == "keep" and set(stored_passes.calls) == {ADD}
    assert mp.op_counts(module)["arith.muli"] == 3  # The dead ones are gone.
    assert pickle.loads(pickle.dumps(step)) == step


@pytest.mark.skipif(HOST == "circt", reason="it matches arith")
def test_a_pass_of_patterns(module):
    passes.pipeline(module, stored(SECOND, "patterns"))
    assert mp.op_counts(module)["arith.muli"] == 0


@pytest.mark.skipif(HOST == "circt", reason="hw.module has no function type")
def test_a_conversion(module):
    passes.pipeline(module, stored(SECOND, "conversion"))
    assert "i64" in str(module) and "i32" not in str(module)


@needs_interpreter
def test_a_schedule(context):
    tiled = passes.pipeline(ir.Module.parse(PRODUCT), stored(SECOND, "schedule"))
    assert mp.op_counts(tiled)["scf.for"] == 1


@needs_default_host
@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("failure", "pass 'canonicalize' failed"),
        ("rejected", ""),
        ("miscompile", "add-to-subtract (step 1 of 1) miscompiles @f0"),
        ("miscompile-with-inputs", "expected 32345, got -7655"),
    ],
)
def test_a_test_case_still_shows_its_bug(name, complaint, tmp_path):
    case = SECOND / f"case-{name}.mlir"
    line = case.read_text().partition("\n")[0].removeprefix("// RUN: mlir-passes")
    for key, path in {"%s": case, "%S": SECOND, "%t": tmp_path / "output"}.items():
        line = line.replace(key, shlex.quote(str(path)))
    environment = {**ENVIRONMENT, "PYTHONPATH": str(HERE.parent)}
    command = f"{shlex.quote(sys.executable)} -m mlir_passes{line}"
    result = run(["sh", "-c", command], env=environment)
    assert result.status == 1 and complaint in result.out + result.err
    assert complaint or "arith.muli" in (tmp_path / "output").read_text()


def test_a_failure(load):
    failure = load("failure")
    assert isinstance(failure, mp.PassFailure) and failure.pass_name == "refuse"
    assert [d.message for d in failure.error_diagnostics] == ["not on this target"] * 3
    assert str(failure.diagnostics[0]) == "-:1:1: error: not on this target"
    assert "failed on func.func @f0, func.func @f1, func.func @f2" in str(failure)
    if IS_DEFAULT_HOST:
        assert isinstance(failure, ir.MLIRError)


def test_the_records_of_instruments(load):
    (timed,), (counted,) = load("timing-records"), load("op-count-records")
    assert (timed.label, timed.path, timed.failed) == ("cse", ("cse",), False)
    assert timed.seconds == timed.self_seconds > 0
    assert (counted.before, counted.after) == (18, 12)
    assert counted.removed == {"arith.addi": 3, "arith.muli": 3}
    dumps = [(record.label, record.path.name) for record in load("dump-records")]
    assert dumps == [(None, "0000-input.mlir"), ("cse", "0001-cse.mlir")]
    assert "arith.addi" in load("report") and "<table" in load("report")._repr_html_()


def test_the_results_of_debugging(load):
    assert "arith.addi" in load("diff") and "@@" in load("diff")._repr_html_()
    suggestions = load("suggestions")
    assert suggestions == [("cse", {"arith.addi": -3, "arith.muli": -3})]
    assert "-3 arith.addi" in repr(suggestions)


@needs_default_host
@pytest.mark.parametrize("form", ["pickle", "text"])
def test_the_built_in_pipeline(context, form, load, release):
    text = (release / "lower-to-llvm.txt").read_text()
    pipeline = load("lower-to-llvm") if form == "pickle" else mp.Pipeline.parse(text)
    assert f"{pipeline}\n" == text
    lowered = passes.pipeline(sample("up_tosa_mlp.mlir"), pipeline)
    assert {name.partition(".")[0] for name in mp.op_counts(lowered)} == {"llvm"}


@needs_default_host
@pytest.mark.parametrize(
    "name",
    [
        "int4_constant",
        "narrow_floats",
        "parallel_rows",
        "print_twice",
        "sparse_spmv",
        "tiled_matmul",
    ],
)
def test_the_last_releases_pipeline_still_lowers(context, name):
    lowered = passes.pipeline(sample(f"up_{name}.mlir"), stored(SECOND, "lower-to-llvm"))
    assert {name.partition(".")[0] for name in mp.op_counts(lowered)} <= {"llvm", "builtin"}


@pytest.mark.skipif(HOST == "circt", reason="it holds func and arith")
def test_a_reproducer(release):
    source = Path(stored_passes.__file__)
    result = opt("--load", source, "--run-reproducer", release / "reproducer.mlir")
    assert result.status == 1
    assert "not on this target" in result.err and "pass 'refuse' failed" in result.err


def test_what_a_generated_stub_imports(release):
    tree = ast.parse((release / "passes.pyi.txt").read_text())
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    ours = [(i.module, n.name) for i in imports if "mlir_passes" in i.module for n in i.names]
    assert len(ours) == 4
    assert all(hasattr(importlib.import_module(module), name) for module, name in ours)


@needs_default_host
def test_a_generated_stub_still_type_checks(tmp_path, release):
    api = pytest.importorskip("mypy.api", reason="needs mypy")
    (tmp_path / "stored.pyi").write_text((release / "passes.pyi.txt").read_text())
    (tmp_path / "use.py").write_text(
        "import mlir_passes as mp\nimport stored\n"
        "stored.pipeline(1, mp.Pipeline([stored.CSE, mp.Step(print)]), to=stored.CSE)\n"
        "stored.CANONICALIZE(max_iterations='4')\n"
    )
    cache = f"--cache-dir={tmp_path / 'cache'}"
    report = api.run([cache, "--follow-imports=silent", str(tmp_path / "use.py")])[0]
    assert [line.split(":")[1] for line in report.splitlines() if ": error:" in line] == ["4"]


def test_no_name_that_was_free_has_been_taken():
    result = run_script("""
        from mlir_passes.model.registered import registry

        print(*(name for name in registry.names() if not name.startswith("mp-")))
    """)
    assert set(result.stdout.split()) == {
        *("lower-to-llvm", "decompose-linalg", "read-only-arguments", "drop-deallocs"),
        *("strided-copies-to-linalg", "expm1-to-tanh", "booleans-as-vectors"),
    }
