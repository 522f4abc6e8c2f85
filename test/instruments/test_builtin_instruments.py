"""The instruments of `mp.instruments`, and the environment variables."""

import importlib.util
import io
import json
import os
import pty
import re
import sys
import threading
import time
from collections import Counter

import pytest

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.instruments import (
    DumpIR,
    OpCounts,
    PassLimit,
    PassTimingInstrument,
    PrintIR,
    Progress,
)
from support import ADD, FAILING, FUNC, MUL, break_ir, ir, new_context, program, run_script

STEPS = ["cse", "cse", "canonicalize"]
ODD_NAME = "../<b>a\x1b[0m/é"


def nothing(op):
    pass


def annotate(op):
    op.attributes["test.count"] = ir.StringAttr.get(str(len(op.attributes)))


def named(name, function=nothing):
    return mp.PassManager().add(function, name).pipeline


def run(module, steps, *instruments, **ends):
    return passes.pipeline(module, steps, instruments=instruments, **ends)


def words(report):
    return [line.split() for line in report.splitlines()]


# PassTimingInstrument


def test_timing_is_a_tree_by_stage(module):
    inner = mp.Pipeline(["cse"], name="inner")
    timing = PassTimingInstrument()
    with mp.PassContext(instruments=[timing]):
        run(module, [mp.Pipeline([inner, "canonicalize"], name="outer"), nothing, inner])
    assert [(r.name, r.stages, r.path) for r in timing.records] == [
        ("cse", ("outer", "inner"), ("outer", "inner#1", "cse#1")),
        ("canonicalize", ("outer",), ("outer", "canonicalize")),
        ("nothing", (), ("nothing",)),
        ("cse", ("inner",), ("inner#2", "cse#2")),
    ]
    assert re.findall(r"^ *\S+", timing.render(), re.MULTILINE) == [
        "Step",
        "Total",
        "  outer",
        "    inner#1",
        "      cse#1",
        "    canonicalize",
        "  nothing",
        "  inner#2",
        "    cse#2",
    ]
    rows = {name: figures for name, *figures in words(timing.render())}
    seconds = [record.seconds for record in timing.records]
    assert rows["Total"][1] == "100.0%"
    assert float(rows["outer"][0]) == pytest.approx(sum(seconds[:2]) * 1e3, abs=1e-3)
    assert float(rows["nothing"][1][:-1]) == pytest.approx(100 * seconds[2] / sum(seconds), abs=0.1)


def test_timing_leaves_out_hooks_and_tells_self_time(module, monkeypatch):
    """On a clock that only the test moves."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def spend(seconds):
        return lambda *arguments: now.__setitem__(0, now[0] + seconds)

    def outer(op):
        spend(1)()
        passes.pipeline(op, named("inner", spend(2)))

    timing = PassTimingInstrument()
    slow = mp.PassInstrument(run_before_pass=spend(100), run_after_pass=spend(100))
    with mp.PassContext(instruments=[slow, timing, slow]):
        mp.PassManager().add(outer, reentrant=True).run(module)
    assert [(r.path, (r.seconds, r.self_seconds)) for r in timing.records] == [
        (("outer", "inner"), pytest.approx((2, 2))),
        (("outer",), pytest.approx((3, 1))),
    ]
    assert timing.render().splitlines() == [
        "Step        Total ms   Share    Self ms  Share  Runs",
        "Total      3,000.000  100.0%",
        "  outer    3,000.000  100.0%  1,000.000  33.3%     1",
        "    inner  2,000.000   66.7%  2,000.000  66.7%     1",
    ]


def test_timing_survives_failures_of_passes_and_hooks(module):
    timing = PassTimingInstrument()
    with pytest.raises(mp.PassFailure):
        run(module, [nothing, FAILING, "cse"], timing)
    broken = mp.PassInstrument(run_before_pass=lambda op, info: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(program(), "cse", timing, broken)
    run(program(), [nothing], timing)
    assert [(r.path, r.failed) for r in timing.records] == [
        (("nothing",), False),
        (("canonicalize",), True),
        (("nothing",), False),
    ]
    _, _, repeated, failed = words(timing.render())
    assert (repeated[0], repeated[-1]) == ("nothing", "2")
    assert failed[:2] == ["canonicalize", "(failed)"]


def test_one_timer_serves_two_threads():
    timing, barrier = PassTimingInstrument(), threading.Barrier(2, timeout=30)
    meet = mp.PassInstrument(run_before_pass=lambda op, info: barrier.wait())

    def work(name):
        with new_context():
            run(program(), [mp.Pipeline(["cse"], name=name)], timing, meet)

    threads = [threading.Thread(target=work, args=(name,)) for name in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(record.path for record in timing.records) == [("a", "cse"), ("b", "cse")]


@pytest.mark.parametrize("kind", [PassTimingInstrument, OpCounts])
def test_reports_show_in_terminals_and_notebooks(module, kind):
    instrument = kind()
    assert instrument.render().startswith("No step") and "No step" in instrument._repr_html_()
    run(module, named(ODD_NAME), instrument)
    report = instrument.render()
    assert str(instrument) == repr(instrument) == repr(report) == report
    assert "<b>a\\x1b[0m" in report and "\x1b" not in report
    markup = instrument._repr_html_()
    assert markup == report._repr_html_() and markup.startswith("<table style=")
    assert "&lt;b&gt;" in markup and "<b>" not in markup


def test_hooks_outside_a_run_are_refused(module):
    info = mp.PassInfo("cse", "cse", 0, 0, (), (), {})
    with pytest.raises(RuntimeError, match="only be called during a run"):
        PassTimingInstrument().run_before_pass(module.operation, info)


# PrintIR


def printed(module, steps=STEPS, **arguments):
    """Each dump's text by its title."""
    stream = io.StringIO()
    run(module, steps, PrintIR(file=stream, **arguments))
    return dumps_in(stream.getvalue())


def dumps_in(text):
    _, *parts = re.split(r"// -----// IR Dump (.*) //----- //\n", text)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


@pytest.mark.parametrize(
    ("arguments", "titles"),
    [
        ({}, ["After cse#1", "After cse#2", "After annotate"]),
        ({"before": True}, ["Before cse#1", "Before cse#2", "Before annotate"]),
        ({"after": passes.CSE}, ["After cse#1", "After cse#2"]),
        ({"before": "cse#2", "after": [0, -1]}, ["After cse#1", "Before cse#2", "After annotate"]),
        ({"after": False}, []),
        ({"only_changed": True}, ["After cse#1", "After annotate"]),
        ({"only_changed": True, "before": "cse"}, ["Before cse#1"]),
        ({"diff": True, "after": "cse"}, ["After cse#1"]),
    ],
)
def test_printing_selects_steps(module, arguments, titles):
    steps = ["cse", "cse", annotate]
    assert list(printed(module, steps, **arguments)) == titles


def test_printing_takes_stages_and_callables(module):
    steps = [nothing, mp.Pipeline(["cse", "canonicalize"], name="tidy")]
    dumps = printed(module, steps, before=nothing, after="tidy")
    assert list(dumps) == ["Before nothing", "After cse", "After canonicalize"]


@pytest.mark.parametrize("only_changed", [False, True])
def test_printing_shows_the_ir_of_the_moment(module, only_changed):
    before = str(module).strip()
    dumps = printed(module, "cse", before=True, after=True, only_changed=only_changed)
    assert dumps == {"Before cse": before, "After cse": str(module).strip()}


def test_printing_a_diff(context):
    lines = printed(program(1), "cse", diff=True)["After cse"].splitlines()
    assert lines[0].startswith("@@")
    assert any(line.startswith("-") and f"%1 = {ADD}" in line for line in lines)
    assert any(line.startswith("+") and f"%1 = {MUL} %0, %0" in line for line in lines)


def test_a_diff_says_when_the_change_is_not_in_the_text(context):
    module = ir.Module.parse("module attributes {test.w = dense<[1, 2, 3]> : tensor<3xi8>} {}")

    def reweigh(op):
        op.attributes["test.w"] = ir.Attribute.parse("dense<[4, 5, 6]> : tensor<3xi8>")

    assert "Only locations" in printed(module, [reweigh], diff=True, elide=2)["After reweigh"]


def test_printing_elides_constants_and_resources(context):
    module = ir.Module.parse("""
        module attributes {test.a = dense<[11, 22, 33]> : tensor<3xi8>,
                           test.b = dense_resource<blob> : tensor<4xi8>} {}
        {-# dialect_resources: {builtin: {blob: "0x01000000ABCDABCD"}} #-}""")
    whole, short = (printed(module, [nothing], elide=n)["After nothing"] for n in (None, 2))
    assert "11, 22, 33" in whole and "ABCD" in whole
    assert "22" not in short and "ABCD" not in short


def test_printing_locations(module):
    assert "loc(" in printed(module, "cse", locations=True)["After cse"]
    assert "loc(" not in printed(module, "cse")["After cse"]


def test_printing_goes_to_the_stderr_of_the_moment_and_shows_a_failure(module, monkeypatch):
    instrument = PrintIR()
    monkeypatch.setattr(sys, "stderr", io.StringIO())

    def vandal(op, pass_):
        break_ir(op)
        pass_.signal_pass_failure("no")

    with pytest.raises(mp.PassFailure):
        run(module, [vandal], instrument)
    assert ADD in dumps_in(sys.stderr.getvalue())["After vandal Failed"]


def test_a_print_target_that_matches_nothing_warns_when_the_block_ends(module):
    instrument = PrintIR(after=["cse", "canonicalise"], file=io.StringIO())
    with pytest.warns(mp.PipelineWarning) as caught, mp.PassContext(instruments=instrument):
        run(module, "canonicalize")
        run(module, "cse")
    assert [str(warning.message) for warning in caught] == [
        "PrintIR's after: 'canonicalise' matched no step. did you mean 'canonicalize'?"
    ]


def test_a_print_target_inside_one_step_is_told_where_it_is(module):
    def idle(op):
        pass

    instrument = PrintIR(after=["cse", idle], file=io.StringIO())
    with pytest.warns(mp.PipelineWarning) as caught:
        run(module, [mp.until_fixpoint(["cse", idle])], instrument)
    assert [str(warning.message).partition(": ")[2] for warning in caught] == [
        f"'{name}' matched no step. It is inside 'until-fixpoint', which is one step."
        for name in ("cse", "idle")
    ]


def test_a_reused_instrument_gives_no_advice_from_an_earlier_block(module):
    instrument = PrintIR(after="cse", file=io.StringIO())
    with mp.PassContext(instruments=instrument):
        run(module, [mp.until_fixpoint(["cse", lambda op: None])])
        run(module, "cse")
    with pytest.warns(mp.PipelineWarning) as caught:
        run(module, "canonicalize", instrument)
    assert "until-fixpoint" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: PrintIR(file="out.txt"), TypeError, "file must be a text stream"),
        (lambda: PrintIR(file=io.BytesIO()), TypeError, "file must be a text stream"),
        (lambda: PrintIR(elide=True), TypeError, "elide must be an int"),
        (lambda: PrintIR(after=1.5), TypeError, "a target is"),
        (lambda: Progress(file="tty"), TypeError, "file must be a text stream"),
        (lambda: PassLimit("3"), TypeError, "must be an int, got '3'"),
        (lambda: PassLimit(-1), ValueError, "must be 0 or more, got -1"),
    ],
)
def test_wrong_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()


# DumpIR


def names_in(directory):
    return sorted(path.name for path in directory.iterdir())


def test_every_dump_is_a_place_to_resume(module, tmp_path):
    steps = ["cse", annotate, "canonicalize", annotate]
    dump = DumpIR(tmp_path / "new" / "dumps")
    expected = run(module, steps, dump).operation.get_asm(enable_debug_info=True)
    assert names_in(tmp_path / "new" / "dumps") == [
        "0000-input.mlir",
        "0001-cse.mlir",
        "0002-annotate_1.mlir",
        "0003-canonicalize.mlir",
        "0004-annotate_2.mlir",
    ]
    for label, path in dump.records:
        assert (f"after={label!r}" if label else "the input") in path.read_text().splitlines()[0]
        with new_context():
            resumed = run(ir.Module.parse(path.read_text()), steps, after=label)
            assert resumed.operation.get_asm(enable_debug_info=True) == expected


def test_the_input_of_a_range_knows_its_place(module, tmp_path):
    dump = DumpIR(tmp_path)
    run(module, STEPS, dump, from_="canonicalize")
    assert [record.label for record in dump.records] == ["cse#2", "canonicalize"]


def test_dumps_only_of_changes(module, tmp_path):
    run(module, ["cse", "cse", annotate], DumpIR(tmp_path, only_changed=True))
    assert names_in(tmp_path) == ["0000-input.mlir", "0001-cse_1.mlir", "0002-annotate.mlir"]


def test_the_dump_of_an_inner_operation_holds_what_is_around_it(module, tmp_path):
    dump = DumpIR(tmp_path)
    run(mp.find(module, FUNC)[1], "cse", dump)
    assert str(ir.Module.parse(dump.records[-1].path.read_text())) == str(module)


def test_dumps_survive_a_crash(tmp_path):
    source = """
        with new_context():
            steps = ["cse", lambda op: os._exit(9)]
            passes.pipeline(program(), steps, instruments=[mp.instruments.DumpIR(".")])
    """
    assert run_script(source, cwd=tmp_path, check=False).returncode == 9
    assert names_in(tmp_path) == ["0000-input.mlir", "0001-cse.mlir"]
    with new_context():
        assert mp.op_counts(ir.Module.parse((tmp_path / "0001-cse.mlir").read_text()))[ADD] == 3


def test_a_failed_step_leaves_its_input_last(module, tmp_path):
    with pytest.raises(mp.PassFailure):
        run(module, [nothing, FAILING], DumpIR(tmp_path))
    assert names_in(tmp_path)[-1] == "0001-nothing.mlir"


@pytest.mark.parametrize("name", [ODD_NAME, "..", "x" * 500, "CON:*?", "a\nb", "名前"])
def test_dump_names_are_safe(module, tmp_path, name):
    dump = DumpIR(tmp_path / "dumps")
    run(module, named(name), dump)
    label, path = dump.records[-1]
    assert label == name and path.parent == tmp_path / "dumps"
    assert re.fullmatch(r"0001-[\w-]{1,80}\.mlir", path.name, re.ASCII)
    assert str(ir.Module.parse(path.read_bytes())) == str(module)


def test_dumping_never_touches_other_files(module, tmp_path):
    mine = {"0006-cse.mlir": "old", "notes.txt": "notes", "0008-cse.mlir": "late"}
    for name in list(mine)[:2]:
        (tmp_path / name).write_text(mine[name])

    def cse(op):
        (tmp_path / "0008-cse.mlir").write_text("late")

    dump = DumpIR(tmp_path)
    run(module, [cse], dump)
    assert [record.path.name for record in dump.records] == ["0007-input.mlir", "0009-cse.mlir"]
    assert {name: (tmp_path / name).read_text() for name in mine} == mine


def test_a_bad_dump_directory_stops_the_run_before_any_change(module, tmp_path):
    (tmp_path / "file").touch()
    before = str(module)
    with pytest.raises(OSError, match="file"):
        run(module, "cse", DumpIR(tmp_path / "file"))
    assert str(module) == before


# OpCounts


def test_op_counts(context):
    def multiply(op):
        add = mp.find(op, ADD)[0]
        with ir.InsertionPoint(add):
            ir.Operation.create(MUL, results=[add.result.type], operands=list(add.operands))

    counts = OpCounts()
    run(program(1), ["cse", nothing, multiply], counts)
    assert counts.records == [
        ("cse", "cse", Counter(), Counter({ADD: 1, MUL: 1}), 6, 4),
        ("nothing", "nothing", Counter(), Counter(), 4, 4),
        ("multiply", "multiply", Counter({MUL: 1}), Counter(), 4, 5),
    ]
    assert words(counts.render())[1:] == [
        ["cse", "-2", "4"],
        [ADD, "-1"],
        [MUL, "-1"],
        ["nothing", "4"],
        ["multiply", "+1", "5"],
        [MUL, "+1"],
    ]


# PassLimit


def logged(log):
    return [named(name, lambda op, name=name: log.append(name)) for name in "abc"]


@pytest.mark.parametrize("n", range(8))
def test_the_limit_counts_over_the_runs_of_a_block(module, n):
    limit = PassLimit(n)
    for _ in range(2):
        log = []
        with mp.PassContext(instruments=[limit]):
            run(module, logged(log))
            run(module, logged(log))
        assert log == list("abcabc"[:n])
        assert (limit.last and limit.last.name) == (log[-1] if log else None)
        assert [info.name for info in limit.skipped] == list("abcabc"[n:])


def test_a_required_pass_is_beyond_the_limit(module):
    log = []
    with mp.PassContext(required_pass="a", instruments=[PassLimit(1)]):
        run(module, logged(log))
    assert log == ["a", "b"]


# Progress


@pytest.fixture
def terminal(monkeypatch):
    """A pseudo-terminal, and a function that gives what has been written to it."""
    monkeypatch.setenv("TERM", "xterm")
    master, slave = pty.openpty()
    with open(slave, "w", encoding="utf-8") as file:

        def frames():
            os.write(slave, b"$")
            data = b""
            while not data.endswith(b"$"):
                data += os.read(master, 65536)
            return re.sub(r"\x1b\[[\d;]*m", "", data[:-1].decode()).split("\r\x1b[2K")[1:]

        yield file, frames
    os.close(master)


def test_progress_on_a_terminal(module, terminal):
    file, frames = terminal

    def inner_run(op):
        passes.pipeline(op, "canonicalize")

    steps = [nothing, mp.Pipeline(["cse"], name="tidy"), "cse", named("x" * 500)]
    steps.append(mp.PassManager().add(inner_run, reentrant=True).pipeline)
    with mp.PassContext(disabled_pass="cse#2", instruments=[Progress(file=file)]):
        run(module, steps, after=0)
    shown = frames()
    assert shown[-1] == "" and max(map(len, shown)) < 200
    steps = [re.fullmatch(r"[━─]+ (\S+) .* s  (.{9}).*", f).groups() for f in shown if f]
    assert steps == [("1/3", "tidy > cs"), ("2/3", "x" * 9), ("3/3", "inner_run")]


def test_progress_is_erased_and_goes_on_after_an_exception(module, terminal):
    file, frames = terminal
    broken = mp.PassInstrument(run_before_pass=lambda op, info: 1 / 0)
    with mp.PassContext(instruments=[Progress(file=file)]):
        with pytest.raises(ZeroDivisionError):
            run(module, "cse", broken)
        assert frames()[-1] == ""
        run(module, "canonicalize")
        assert "canonicalize" in frames()[0]


def test_progress_is_silent_in_a_pipe(module, capfd, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    run(module, STEPS, Progress())
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not importlib.util.find_spec("ipykernel"), reason="needs ipykernel")
def test_instruments_in_a_notebook_kernel(tmp_path):
    source = '''
        import json
        from ipykernel.inprocess import InProcessKernelManager

        manager = InProcessKernelManager()
        manager.start_kernel()
        client = manager.client()
        client.start_channels()
        manager.kernel.shell.push(globals())
        client.execute("""if True:
            timing = mp.instruments.PassTimingInstrument()
            with new_context():
                instruments = [timing, mp.instruments.Progress()]
                passes.pipeline(program(), "cse,canonicalize", instruments=instruments)
        \\ntiming""")
        messages = [m for m in client.iopub_channel.get_msgs() if "data" in m["content"]]
        shown = [(m["msg_type"], m["content"]["data"]["text/html"]) for m in messages]
        Path("shown.json").write_text(json.dumps(shown))
    '''
    run_script(source, cwd=tmp_path, env={"IPYTHONDIR": str(tmp_path)})
    kinds, pages = zip(*json.loads((tmp_path / "shown.json").read_text()), strict=True)
    assert kinds == ("display_data", *["update_display_data"] * 2, "execute_result")
    assert "1/2" in pages[0] and "canonicalize" in pages[1] and "done" in pages[2]
    assert pages[3].startswith("<table style=")


# Environment variables


@pytest.mark.parametrize(
    ("variables", "titles"),
    [
        ({"AFTER": "all"}, ["After cse#1", "After cse#2", "After annotate"]),
        ({"BEFORE": "cse#2, annotate,"}, ["Before cse#2", "Before annotate"]),
        ({"BEFORE": "annotate", "AFTER": "cse#1"}, ["After cse#1", "Before annotate"]),
        ({"CHANGED": "1"}, ["After cse#1", "After annotate"]),
        ({"CHANGED": "diff", "AFTER": "cse", "ELIDE": "0"}, ["After cse#1"]),
        ({"AFTER": "0", "BEFORE": "", "CHANGED": "Off"}, []),
    ],
)
def test_the_environment_prints(module, monkeypatch, capsys, variables, titles):
    for name, value in variables.items():
        monkeypatch.setenv(f"MLIR_PASSES_PRINT_{name}", value)
    run(module, ["cse", "cse", annotate])
    dumps = dumps_in(capsys.readouterr().err)
    assert list(dumps) == titles
    assert all(text.startswith("@@") == ("diff" in variables.values()) for text in dumps.values())


@pytest.mark.parametrize("variable", ["TIMING", "PRINT_CHANGED", "PRINT_ELIDE"])
def test_a_wrong_value_names_its_variable(module, monkeypatch, variable):
    monkeypatch.setenv("MLIR_PASSES_PRINT_AFTER", "all")
    monkeypatch.setenv(f"MLIR_PASSES_{variable}", "much")
    with pytest.raises(ValueError, match=f"MLIR_PASSES_{variable} is 'much', expected"):
        run(module, "cse")


def test_the_environment_instruments_a_program_that_knows_nothing_of_it(tmp_path):
    source = """
        with new_context():
            mp.PassManager().add("cse").run(program())
            passes.pipeline(program(), FAILING)
    """
    env = {
        "MLIR_PASSES_TIMING": "1",
        "MLIR_PASSES_DUMP_DIR": "dumps",
        "MLIR_PASSES_REPRODUCER_DIR": "failures",
        "MLIR_PASSES_PRINT_AFTER": "cse,canonicalise",
    }
    result = run_script(source, env=env, cwd=tmp_path, check=False)
    assert result.stdout == "" and "PassFailure" in result.stderr
    assert names_in(tmp_path / "dumps") == ["0000-input.mlir", "0001-cse.mlir", "0002-input.mlir"]
    assert len(names_in(tmp_path / "failures")) == 1
    assert list(dumps_in(result.stderr)) == ["After cse"]
    assert result.stderr.count("Self ms") == 2 and "canonicalize (failed)" in result.stderr
    (warning,) = re.findall(r"MLIR_PASSES_PRINT_AFTER: (.*)", result.stderr)
    assert warning == "'canonicalise' matched no step. did you mean 'canonicalize'?"


def test_dumping_a_detached_operation(module, tmp_path):
    run(module.operation.clone(ip=False), "cse", dump := DumpIR(tmp_path))
    assert "@f0" in dump.records[-1].path.read_text()


def test_a_target_inside_a_step_is_placed(module):
    with pytest.warns(mp.PipelineWarning, match="inside 'until-fixpoint', which is one step"):
        run(module, [mp.until_fixpoint("cse")], PrintIR(after="cse"))
