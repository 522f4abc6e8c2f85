"""`trace`, and what a `Trace` shows and saves."""

import gc
import io
import json
import weakref

import pytest
from rich.console import Console

import mlir_passes as mp
from mlir_passes.trials.snapshot import ClonedSnapshot
from support import ADD, FAILING, FUNC, HOST, MUL, break_ir, host, ir, needs_host, program


def mark(op):
    op.attributes["test.mark"] = ir.UnitAttr.get()


def test_each_step_has_what_running_up_to_it_gives(module):
    original = str(module)
    pipeline = mp.Pipeline(["cse", "cse", mark, f"{FUNC}(canonicalize)"])
    t = mp.trace(module, pipeline)
    assert str(module) == original
    assert t.error is None
    assert [step.label for step in t] == ["cse#1", "cse#2", "mark", "canonicalize"]
    assert [step.changed for step in t][:3] == [True, False, True]
    for index, step in enumerate(t.steps):
        expected = mp.passes.pipeline(program(), pipeline, to=index)
        assert step.ir == str(expected)
        assert step.op_counts == mp.op_counts(expected)
        assert step.seconds > 0


def test_a_steps_module_is_a_new_copy(module):
    t = mp.trace(module, "cse,cse")
    copy = t[0].module
    assert isinstance(copy, ir.Module)
    assert str(copy) == t[0].ir
    mark(copy.operation)
    assert "test.mark" not in t[0].ir + str(t[0].module) + str(t[1].module)


def test_a_diff_holds_the_real_change_only(module):
    t = mp.trace(module, "cse,cse")
    removed = [line for line in t[0].diff().split("\n") if line.startswith("-")]
    assert sum(ADD in line for line in removed) == 3
    assert not any("return" in line or "output" in line for line in removed)
    assert t[1].diff() == ""


def test_a_new_location_is_a_change(module):
    def relocate(op):
        first = mp.find(op, ADD)[0]
        with ir.InsertionPoint(first), ir.Location.name("moved"):
            new = ir.Operation.create(
                ADD,
                [first.result.type],
                list(first.operands),
                {
                    a.name: a.attr
                    for a in map(first.attributes.__getitem__, range(len(first.attributes)))
                },
            )
        first.result.replace_all_uses_with(new.result)
        first.erase()

    (step,) = mp.trace(module, [relocate])
    assert step.changed
    assert step.ir == str(module)
    assert "Only locations" in step.diff()


def test_a_new_order_of_uses_is_no_change(module):
    def touch(op):
        add = mp.find(op, ADD)[0]
        first, second = add.operands
        add.operands[0] = second
        add.operands[0] = first

    before = host.backend.fingerprint(module.operation)
    assert not mp.trace(module, [touch])[0].changed
    assert mp.Explorer(module).apply(touch).diff() == ""
    touch(module)
    assert host.backend.fingerprint(module.operation) != before


def test_no_text_is_made_and_no_copy_is_kept_for_nothing(module, monkeypatch):
    for method in ("text", "short_text"):
        monkeypatch.setattr(ClonedSnapshot, method, lambda self: pytest.fail("printed"))
    t = mp.trace(module, ["cse"] * 5)
    assert "unchanged" in repr(t)
    assert len({id(step._after) for step in t}) == 1


def test_a_trace_is_freed_without_the_cycle_collector(module):
    gc.disable()
    try:
        snapshot = weakref.ref(mp.trace(module, "cse")[0]._after)
        assert snapshot() is None
    finally:
        gc.enable()


def test_a_native_failure_ends_the_trace(module):
    t = mp.trace(module, [mark, FAILING, "cse"])
    assert isinstance(t.error, mp.PassFailure)
    assert [(step.label, step.failed) for step in t] == [("mark", False), ("canonicalize", True)]
    assert "test.mark" in t["mark"].ir
    assert "Failure while executing pass pipeline" in repr(t)


def test_an_exception_is_kept_as_it_was_raised(module):
    error = ZeroDivisionError("oops")

    def boom(op):
        raise error

    t = mp.trace(module, ["cse", boom])
    assert t.error is error
    assert not t["boom"].changed
    assert "raise error" in repr(t)


def test_invalid_ir_that_a_step_left_can_be_seen(module):
    t = mp.trace(module, ["cse", break_ir])
    assert "left invalid IR" in str(t.error)
    assert t[-1].changed
    assert f'"{FUNC}"' in t[-1].ir


def test_mistakes_and_interrupts_are_raised(module):
    def interrupt(op):
        raise KeyboardInterrupt

    with pytest.raises(mp.PipelineError, match="canonicalize"):
        mp.trace(module, "cse,canonicalise")
    with pytest.raises(KeyboardInterrupt):
        mp.trace(module, [interrupt])
    with pytest.raises(TypeError, match="parse it first"):
        mp.trace("module {}", "cse")
    break_ir(module)
    with pytest.raises(ir.MLIRError):
        mp.trace(module, "cse")


def test_the_pass_context_governs_a_trace(module):
    seen = []
    log = mp.PassInstrument("log", run_after_pass=lambda op, info: seen.append(info.label))
    with mp.PassContext(disabled_pass="cse#1", instruments=[log], edit=lambda p, op: p + mark):
        t = mp.trace(module, "cse,cse")
    assert [step.label for step in t] == seen == ["cse#2", "mark"]


@pytest.mark.skipif(HOST == "circt", reason="its functions are valid only in a module")
def test_one_function_can_be_traced(module):
    function = mp.find(module, FUNC)[1]
    (step,) = mp.trace(function, "cse")
    assert (step.failed, step.op_counts[ADD], mp.op_counts(function)[ADD]) == (False, 1, 2)


def test_steps_are_found_by_label_id_and_index(module):
    t = mp.trace(module, "cse,canonicalize,cse")
    assert t["cse#2"] is t[-1] is t.steps[2]
    assert t["canonicalize#1"] is t[mp.passes.CANONICALIZE(top_down=False)] is t[1]
    assert "canonicalize" in t
    assert "sccp" not in t
    with pytest.raises(KeyError, match="ran 2 times; choose: cse#1, cse#2"):
        t["cse"]
    with pytest.raises(KeyError, match="did you mean 'canonicalize'"):
        t["canonicalise"]


def staged():
    return mp.Pipeline([mp.Pipeline(["cse", "cse"], name="[bold]tidy"), mark])


def test_a_trace_prints_as_a_table(module):
    t = mp.trace(module, staged())
    rows = [line.split() for line in str(t).splitlines()]
    assert [row[:2] for row in rows[:6]] == [
        ["Step", "Result"],
        ["(input)", "18"],
        ["[bold]tidy"],
        ["cse#1", "changed"],
        ["cse#2", "unchanged"],
        ["mark", "changed"],
    ]
    assert f"-3 {ADD}, -3 {MUL}" in str(t)
    terminal = io.StringIO()
    Console(file=terminal, force_terminal=True, color_system="standard").print(t, t[0].diff())
    assert "\x1b[31m-" in terminal.getvalue()


def test_names_and_ir_are_text_in_a_notebook(module):
    def label(op):
        op.attributes["test.label"] = ir.StringAttr.get("<script>x</script>")

    t = mp.trace(module, mp.Pipeline([mp.Pipeline([label], name="<script>")]))
    for shown in (t, t[0], t[0].diff()):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script" not in shown._repr_html_()


def test_an_empty_pipeline_has_an_empty_trace(module, tmp_path):
    t = mp.trace(module, [])
    assert (t.steps, t.error) == ((), None)
    assert "0 steps" in repr(t)
    assert "0 steps" in t._repr_html_()
    t.save_html(tmp_path / "report.html")
    t.save_chrome_trace(tmp_path / "trace.json")


def test_the_chrome_trace_nests_steps_in_stages(module, tmp_path):
    t = mp.trace(module, staged() + "cse" + mp.Step(break_ir))
    t.save_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert all({"ph", "name", "ts", "pid", "tid"} <= event.keys() for event in events)
    stage, first, second, marked, _, broken = (e for e in events if e["ph"] == "X")
    assert (stage["name"], first["name"], second["name"]) == ("[bold]tidy", "cse#1", "cse#2")
    assert first["dur"] == max(1, round(t[0].seconds * 1e6))
    assert (stage["ts"], second["ts"]) == (first["ts"], first["ts"] + first["dur"])
    assert stage["ts"] + stage["dur"] == second["ts"] + second["dur"] == marked["ts"]
    assert "invalid IR" in broken["args"]["error"]
    totals = [sum(event["args"].values()) for event in events if event["ph"] == "C"]
    assert totals[:2] == [18, 12]


@needs_host("mlir", "iree.compiler", "torch_mlir", "jaxlib.mlir")
def test_weights_are_shared_by_snapshots_and_left_out_of_diffs(context, tmp_path):
    blob, numbers = "0x04000000" + "AB" * 40_000, list(range(5000))
    module = ir.Module.parse(
        f"""func.func @f() -> (tensor<10000xf32>, tensor<5000xi32>) {{
          %0 = arith.constant dense_resource<weights> : tensor<10000xf32>
          %1 = arith.constant dense<{numbers}> : tensor<5000xi32>
          %2 = arith.constant 1 : i32
          return %0, %1 : tensor<10000xf32>, tensor<5000xi32>
        }}
        {{-# dialect_resources: {{ builtin: {{ weights: "{blob}" }} }} #-}}"""
    )
    t = mp.trace(module, "cse")
    assert f'weights: "{blob}"' in t[0].ir
    assert "arith.constant 1 : i32" in t[0].diff()
    assert len(t[0].diff()) < 1000


@needs_host("mlir", "iree.compiler", "torch_mlir")
def test_a_diff_shows_a_changed_constant_beside_one_that_came_elided(context):
    kind = "tensor<100xi32>"
    module = ir.Module.parse(f"""
        %0 = arith.constant dense_resource<__elided__> : {kind}
        %1 = arith.constant dense<{list(range(100))}> : {kind}""")

    def shift(op):
        new = ir.Attribute.parse(f"dense<{list(range(1, 101))}> : {kind}")
        mp.find(op, "arith.constant")[1].attributes["value"] = new

    lines = mp.trace(module, [shift])[0].diff().split("\n")
    assert [line[0] for line in lines if "arith.constant" in line] == [" ", "-", "+"]


@needs_host("mlir", "iree.compiler", "torch_mlir")
@pytest.mark.parametrize("element", ["f32", "bf16"])
def test_a_diff_tells_large_constants_apart(context, element):
    kind = f"tensor<100x{element}>"
    weights, bias = ([float(i * k) for i in range(100)] for k in (1, 2))
    module = ir.Module.parse(f"""
        func.func @f() -> {kind} {{
          %w = arith.constant dense<{weights}> : {kind}
          %b = arith.constant dense<{bias}> : {kind}
          %0 = arith.subf %w, %b : {kind}
          return %0 : {kind}
        }}""")

    def move(op):
        first, second = mp.find(op, "arith.constant")
        second.move_before(first)

    def cross(op):
        move(op)
        (sub,) = mp.find(op, "arith.subf")
        sub.operands[0], sub.operands[1] = sub.operands[1], sub.operands[0]

    for step, is_wrong in ((move, False), (cross, True)):
        diff = mp.trace(module, [step])[0].diff()
        assert any(line[0] == "+" and "subf" in line for line in diff.split("\n")) == is_wrong
        assert len(diff) < 1000


def test_the_diff_of_a_step_that_left_invalid_ir_is_small(context):
    diff = mp.trace(program(20), [lambda op: break_ir(mp.find(op, FUNC)[0])])[0].diff()
    assert 0 < sum(line[0] in "+-" for line in diff.split("\n")) < 12


def test_top_level_operations_that_use_each_other_are_copied_together(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse('%0 = "my.make"() : () -> i32 "my.use"(%0) : (i32) -> ()')
    assert mp.trace(module, [lambda op: None])[0].ir == str(module)
    assert len(list(module.body.operations[0].results[0].uses)) == 1
