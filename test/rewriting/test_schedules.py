"""`transform`: schedules in the transform dialect, as steps."""

import pickle

import pytest

import mlir_passes as mp
from mlir_passes import passes
from schedules import (
    FUNCTIONS,
    HAS_INTERPRETER,
    PRODUCT,
    TILE,
    TILE_LINE,
    UNVECTORISABLE,
    needs_remarks,
    schedule,
)
from support import HOST, host, ir, new_context


@pytest.fixture
def product(context):
    if not HAS_INTERPRETER:
        pytest.skip(f"{HOST} has no interpreter")
    return ir.Module.parse(PRODUCT)


def failure_of(module, step):
    with pytest.raises(mp.PassFailure) as raised:
        passes.pipeline(module, step)
    return raised.value


def test_it_gives_what_the_interpreter_pass_gives(product, tmp_path):
    (tmp_path / "tile.mlir").write_text(TILE)
    with new_context():
        expected = ir.Module.parse(PRODUCT)
        preload = f"transform-preload-library{{transform-library-paths={tmp_path / 'tile.mlir'}}}"
        text = f"builtin.module({preload},transform-interpreter)"
        host.passmanager.PassManager.parse(text).run(expected.operation)
    assert "scf.for" in str(expected)
    for form in (TILE, tmp_path / "tile.mlir", ir.Module.parse(TILE)):
        assert str(passes.pipeline(ir.Module.parse(PRODUCT), mp.transform(form))) == str(expected)


def test_it_leaves_nothing_behind(product):
    passes.pipeline(product, [mp.transform(TILE), mp.transform(TILE.replace("[4]", "[2]"))])
    assert mp.op_counts(product)["scf.for"] == 2
    assert "transform" not in str(product)
    assert "could not find" in str(failure_of(product, "transform-interpreter"))


def test_the_schedule_is_read_when_the_step_is_made(product, tmp_path):
    path = tmp_path / "tile.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + TILE.replace("\n", "\r\n").encode())
    step = mp.transform(path)
    path.unlink()
    assert mp.find(passes.pipeline(product, step), "scf.for")


@pytest.mark.parametrize(
    "text",
    [
        schedule(TILE_LINE, entry="tile"),
        schedule(
            "transform.include @tile failures(propagate) (%op) : (!op) -> ()",
            rest="transform.named_sequence @tile(%op: !op {transform.consumed}) {\n"
            f"{TILE_LINE}\ntransform.yield\n}}\n",
        ),
        TILE.replace("attributes {transform.with_named_sequence}", "").replace(
            "named_sequence @__transform_main(%root: !op {transform.readonly}) {",
            "sequence failures(propagate) { ^bb0(%root: !op):",
        ),
    ],
    ids=["the only one", "an include", "an unnamed sequence"],
)
def test_where_it_starts(product, text):
    assert mp.op_counts(passes.pipeline(product, mp.transform(text)))["scf.for"] == 1


def test_a_schedule_may_run_passes_and_be_nested(product):
    run = (
        '%new = transform.apply_registered_pass "linalg-generalize-named-ops" to %f : (!op) -> !op'
    )
    step = mp.Step(mp.transform(schedule(FUNCTIONS, run)), op_name="func.func")
    assert mp.op_counts(passes.pipeline(product, step))["linalg.generic"] == 1


@needs_remarks
def test_remarks_reach_the_handler(product):
    seen = []
    with mp.PassContext(on_diagnostic=seen.append):
        remark = 'transform.debug.emit_remark_at %op, "found" : !op'
        passes.pipeline(product, mp.transform(schedule(remark, TILE_LINE)))
    assert [str(each).split("\n")[0] for each in seen] == ["-:2:8: remark: found"]


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        (schedule("transform.structured.tile_using_fro %op"), 5, "is unknown"),
        (schedule(TILE_LINE, "transform.print %op : !op"), 6, "invalidated"),
        (schedule("%a, %b = transform.split_handle %op : (!op) -> (!op, !op)"), 5, "expected to"),
        pytest.param(UNVECTORISABLE, 6, "cannot vectorize", marks=needs_remarks),
        pytest.param(
            schedule(
                FUNCTIONS,
                "transform.include @each failures(propagate) (%f) : (!op) -> ()",
                rest="transform.named_sequence @each(%all: !op {transform.consumed}) {\n"
                "transform.foreach %all : !op { ^bb0(%one: !op):\n"
                "transform.structured.vectorize %one : !op\n}\ntransform.yield\n}\n",
            ),
            11,
            "cannot vectorize",
            marks=needs_remarks,
        ),
    ],
    ids=["syntax", "a used handle", "a wrong count", "at the payload", "nested"],
)
@pytest.mark.parametrize("on_disk", [False, True], ids=["text", "file"])
def test_a_wrong_schedule_fails_with_its_line(product, tmp_path, text, line, reason, on_disk):
    path = tmp_path / "wrong.mlir"
    path.write_text(text)
    failure = failure_of(product, mp.transform(path if on_disk else text, "wrong"))
    assert failure.pass_name == "wrong"
    assert reason in str(failure)
    assert f"{path if on_disk else '<schedule>'}:{line}:" in str(failure)
    assert text.split("\n")[line - 1].strip() in str(failure)


@needs_remarks
def test_a_module_keeps_its_own_lines(product):
    failure = failure_of(product, mp.transform(ir.Module.parse("\n" + UNVECTORISABLE)))
    assert "-:7:5: error: the schedule failed at transform.structured.vectorize" in str(failure)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "single top-level operation"),
        ("module {}", "has no `transform.named_sequence @__transform_main`"),
        (PRODUCT, "a schedule is a `module attributes"),
        ("transform.named_sequence @a(%r: !transform.any_op) { transform.yield }", "named_seq"),
        (
            schedule(entry="a", rest="transform.named_sequence @b() { transform.yield }"),
            "to start with, only @a, @b",
        ),
        (
            schedule(
                rest="transform.named_sequence @__transform_main() {transform.yield}", entry="a"
            ),
            "one argument",
        ),
        (TILE.replace("(%root", "(%other: !op {transform.readonly}, %root"), "one argument"),
    ],
    ids=["empty", "no sequence", "a program", "bare", "several", "no argument", "two arguments"],
)
def test_a_schedule_with_nowhere_to_start(product, text, message):
    assert message in str(failure_of(product, mp.transform(text)))


def test_what_is_no_schedule(tmp_path):
    with pytest.raises(TypeError, match="text, a Path or a module, got 3"):
        mp.transform(3)
    with pytest.raises(TypeError, match="name of a pass"):
        mp.transform(TILE, 3)
    with pytest.raises(mp.PipelineError, match=r"write transform\(Path\('tile.mlir'\)\)"):
        mp.transform("tile.mlir")
    with pytest.raises(FileNotFoundError):
        mp.transform(tmp_path / "tile.mlir")
    (tmp_path / "tile.mlir").write_text(TILE, "utf-16")
    with pytest.raises(mp.PipelineError, match=r"tile\.mlir' is not UTF-8"):
        mp.transform(tmp_path / "tile.mlir")


@pytest.mark.skipif(HAS_INTERPRETER, reason=f"{HOST} has the interpreter")
def test_a_host_without_the_interpreter_refuses_before_any_change(module):
    before = str(module)
    with pytest.raises(mp.PipelineError, match=f"interpreter, which {HOST} lacks"):
        passes.pipeline(module, ["cse", mp.transform(TILE)])
    assert str(module) == before


def test_it_prints_compares_and_pickles():
    step = mp.transform(TILE, "tile")
    assert str(mp.Pipeline([mp.transform(TILE), "cse", step])) == "any(transform,cse,tile)"
    assert pickle.loads(pickle.dumps(step)) == step != mp.transform(UNVECTORISABLE, "tile")


def test_it_can_be_registered(product):
    mp.python_pass("tile")(mp.transform(TILE))
    assert mp.find(passes.pipeline(product, "tile,cse"), "scf.for")


def test_tracing_and_then_bisecting(product):
    pipeline = ["cse", mp.transform(TILE, "tile"), "cse", mp.transform(UNVECTORISABLE, "wrong")]
    trace = mp.trace(product, pipeline)
    assert [step.failed for step in trace] == [False, False, False, True]
    assert "scf.for" in trace["tile"].diff()
    assert mp.bisect(product, pipeline).label == "wrong"
    assert mp.reduce(product, pipeline, isolate=True).labels == ("wrong",)


@pytest.mark.parametrize(
    "text",
    [
        TILE.replace('["linalg.', '["linalg.x'),
        schedule('%f = "transform.get_parent_op"(%op) <{op_name = "func.fnuc"}> : (!op) -> !op'),
        schedule('%f = transform.cast %op : !op to !transform.op<"scf.fro">'),
    ],
    ids=["a match", "a parent", "a type"],
)
def test_a_misspelled_operation_is_refused_before_any_change(product, text):
    before = str(product)
    with pytest.raises(mp.PipelineError, match=r"at <schedule>:\d+:\d+ matches the unknown op"):
        passes.pipeline(product, ["linalg-generalize-named-ops", mp.transform(text)])
    assert str(product) == before


def test_a_schedule_that_changes_nothing_warns_once(product):
    step = mp.transform(TILE, "tile")
    with pytest.warns(mp.PipelineWarning, match="'tile' changed nothing") as caught:
        passes.pipeline(product, ["linalg-generalize-named-ops", step])
    assert len(caught) == 1


def test_a_schedule_need_not_change_each_function_or_each_round(product):
    module = ir.Module.parse(f"func.func @empty() {{ return }} {PRODUCT}")
    passes.pipeline(module, mp.Step(mp.transform(TILE), op_name="func.func"))
    generalize = schedule("%new = transform.structured.generalize %op : (!op) -> !op")
    passes.pipeline(product, mp.until_fixpoint(mp.transform(generalize)))
    assert mp.find(module, "scf.for") and mp.find(product, "linalg.generic")
