"""`Explorer`."""

import io
import os
import pickle
import time

import pytest
import rich

import mlir_passes as mp
from support import ADD, FAILING, FUNC, MUL, break_ir, ir, needs_default_host, program, run_script


@pytest.fixture
def ran():
    return []


@pytest.fixture
def marker(ran):
    """Makes passes that log their runs and leave an attribute."""

    def make(name):
        def run(op):
            ran.append(name)
            op.attributes[f"test.{name}"] = ir.UnitAttr.get()

        run.__name__ = name
        return run

    return make


def marks(explorer):
    return "".join(name for name in "abcdefghxyz" if f"test.{name}" in str(explorer.module))


def test_moving_about_runs_each_step_once(module, marker, ran):
    original = str(module)
    explorer = mp.Explorer(module, map(marker, "abcd"))
    assert (explorer.position, ran, explorer.diff()) == (0, [], "")
    assert marks(explorer.step()) == "a"
    assert marks(explorer.run(to="c")) == "abc"
    assert marks(explorer.back()) == "ab"
    assert "test.b" in explorer.diff()
    assert marks(explorer.goto(0)) == "a"
    assert marks(explorer.goto(None)) == ""
    assert marks(explorer.run()) == "abcd"
    assert ran == list("abcd")
    assert str(module) == original


def test_moving_off_either_end_warns(module):
    explorer = mp.Explorer(module)
    for method in (explorer.step, explorer.back, explorer.undo):
        with pytest.warns(mp.PipelineWarning):
            method()
    with pytest.raises(mp.PipelineError, match="no step 'cse'"):
        explorer.goto("cse")


def test_the_module_is_a_copy(module):
    explorer = mp.Explorer(module, "cse")
    before = explorer.module
    break_ir(explorer.module)
    assert mp.op_counts(explorer.run().module)[ADD] == 3
    assert str(before) == str(module)


def test_what_was_built_can_be_pasted(module):
    explorer = (
        mp.Explorer(module).apply(f"{FUNC}(cse)").apply(mp.passes.CANONICALIZE(top_down=False))
    )
    for pasted in (
        eval(repr(explorer.pipeline), {name: getattr(mp, name) for name in dir(mp)}),
        str(explorer.pipeline),
    ):
        assert str(mp.passes.pipeline(program(), pasted)) == str(explorer.module)
    assert explorer.pipeline.labels == ("cse", "canonicalize")


def test_apply_inserts_and_undo_takes_it_back(module, marker):
    explorer = mp.Explorer(module, [marker("a"), marker("b")]).step()
    explorer.apply(marker("x"), marker("y"))
    assert (explorer.pipeline.labels, marks(explorer)) == (("a", "x", "y", "b"), "axy")
    explorer.undo()
    assert (explorer.pipeline.labels, marks(explorer)) == (("a", "b"), "a")


def test_apply_runs_on_the_whole_module_whatever_the_anchor(module):
    seen = []
    explorer = mp.Explorer(module, f"{FUNC}(cse)").run().apply(lambda op: seen.append(op.name))
    assert seen == ["builtin.module"]
    assert explorer.pipeline[0].nesting == (FUNC,)


@pytest.mark.parametrize("bad", [FAILING, break_ir, "no-such-pass", lambda op: 1 / 0])
def test_a_failed_apply_changes_nothing(module, marker, ran, bad):
    explorer = mp.Explorer(module, [marker("a"), marker("b")]).run().back()
    before = explorer.pipeline, explorer.position, str(explorer.module)
    with pytest.raises((mp.Error, ZeroDivisionError)):
        explorer.apply(marker("x"), bad)
    assert (explorer.pipeline, explorer.position, str(explorer.module)) == before
    explorer.run()
    assert ran.count("b") == 1


def test_a_run_stops_before_the_step_that_fails(module, marker):
    explorer = mp.Explorer(module, [marker("a"), break_ir, marker("b")])
    with pytest.raises(mp.PassFailure):
        explorer.run()
    assert (explorer.position, marks(explorer)) == (1, "a")
    explorer.pipeline = explorer.pipeline.remove(break_ir)
    assert marks(explorer.run()) == "ab"


def test_an_edit_runs_from_the_first_difference(module, marker, ran):
    explorer = mp.Explorer(module, map(marker, "abcd")).run()
    ran.clear()
    explorer.pipeline = explorer.pipeline.replace("c", marker("x"))
    assert (explorer.position, ran) == (2, [])
    assert (marks(explorer.run()), ran) == ("abdx", ["x", "d"])
    with pytest.raises(mp.PipelineError):
        explorer.pipeline = "no-such-pass"
    assert explorer.position == 4


def test_a_new_option_is_a_difference(module):
    explorer = mp.Explorer(module, "cse,canonicalize").run()
    explorer.pipeline = "builtin.module(cse,canonicalize{top-down=false})"
    assert explorer.position == 1


@pytest.mark.parametrize("wrap", [lambda item: item, mp.until_fixpoint])
def test_a_new_definition_runs_from_that_pass(module, marker, ran, wrap):
    def define(name):
        @mp.python_pass
        def mine(op):
            marker(name)(op)

    define("x")
    explorer = mp.Explorer(module, [marker("a"), wrap("mine"), marker("b")]).run()
    ran.clear()
    define("y")
    assert marks(explorer.run()) == "aby"
    assert "a" not in ran


def test_checkpoints_stay_under_the_budget_and_come_back(module, marker, ran):
    explorer = mp.Explorer(module, map(marker, "abcdefgh"))
    explorer.memory_budget = budget = 3 * explorer._history.start.memory
    explorer.run()
    for position in (7, 0, 3, 5, 1, 6, 2, 4):
        assert marks(explorer.goto(position)) == "abcdefgh"[: position + 1]
        assert f"test.{'abcdefgh'[position]}" in explorer.diff()
        assert explorer._history.checkpoints.memory <= budget
    assert len(ran) > 8
    explorer.memory_budget = 0
    assert marks(explorer.goto(-1)) == "abcdefgh"
    with pytest.raises(ValueError, match="number of bytes"):
        explorer.memory_budget = "1 GB"


def test_a_step_follows_the_context_and_is_recomputed_under_the_same(module):
    def configured(op, pass_):
        op.attributes[f"test.{pass_.config.get('mark', 'z')}"] = ir.UnitAttr.get()

    explorer = mp.Explorer(module, [configured, "cse"], memory_budget=0)
    with mp.PassContext(config={"mark": "x"}):
        assert marks(explorer.run()) == "x"
    assert marks(explorer.back()) == "x"
    assert marks(explorer.goto(None).run()) == "z"


def test_it_shows_where_it_is(module):
    explorer = mp.Explorer(module, "cse,canonicalize").step()
    assert [line.split()[:3] for line in repr(explorer).splitlines()[2:]] == [
        [">", "cse", "changed"],
        ["canonicalize"],
    ]
    assert "@@" in explorer._repr_html_()


def test_suggest_leaves_out_what_idles_fails_crashes_or_hangs(module):
    mp.python_pass("crashes")(lambda op: os.abort())
    mp.python_pass("hangs")(lambda op: time.sleep(1000))
    mp.python_pass("idles")(lambda op: None)
    mp.python_pass("breaks")(lambda op: break_ir(op))
    mp.python_pass("erases")(lambda op: mp.find(op, MUL)[1].erase())
    explorer = mp.Explorer(module)
    among = ["crashes", "erases", "hangs", "idles", "breaks", FAILING, "cse"]
    found = explorer.suggest(among, timeout=2)
    assert found == [("cse", {ADD: -3, MUL: -3}), ("erases", {MUL: -1})]
    assert f"-1 {MUL}" in repr(found)
    assert f"-1 {MUL}" in found._repr_html_()
    assert list(found.failures) == ["crashes", "hangs", "breaks", FAILING]
    assert "'crashes' crashed (Aborted)\n'hangs' timed out\n'breaks' failed:\n" in repr(found)
    assert str(explorer.module) == str(module)
    with pytest.raises(mp.PipelineError, match="did you mean 'cse'"):
        explorer.suggest(["csee"])


def test_suggest_shows_why_a_named_pass_failed(module):
    mp.python_pass("raises")(lambda op: {}["<b>[red]"])
    mp.python_pass("refuses")(lambda op, pass_: pass_.signal_pass_failure("no divider"))
    found = mp.Explorer(module).suggest(["raises", "refuses"])
    assert found == []
    rich.print(found, file=(shown := io.StringIO()))
    for text in (repr(found), repr(pickle.loads(pickle.dumps(found))), shown.getvalue()):
        assert "KeyError: '<b>[red]'" in text
        assert "no divider" in text
        assert "No pass" not in text
    assert "&lt;b&gt;" in found._repr_html_()
    idle = mp.python_pass("idle")(lambda op: None)
    assert repr(mp.Explorer(module).suggest([idle])) == "No pass would change the IR."


@needs_default_host
def test_suggest_tries_the_whole_catalogue_and_leaves_no_trace(tmp_path):
    result = run_script(
        """
        mp.python_pass("too-early", requires="sccp")(lambda op: mp.find(op, MUL)[1].erase())
        with new_context():
            explorer = mp.Explorer(program())
            found = explorer.suggest()
            names = [each.name for each in found]
            assert {"cse", "convert-arith-to-llvm", "lower-to-llvm"} <= set(names), names
            assert not {"symbol-dce", "too-early"} & set(names), names
            assert names.index("cse") < names.index("canonicalize") < names.index("inline")
            assert len(repr(found).splitlines()) < len(names) / 2
            explorer.apply(names[0])
            assert explorer.diff()
        """,
        cwd=tmp_path,
        env={"TMPDIR": str(tmp_path)},
    )
    assert (result.stdout, result.stderr, list(tmp_path.iterdir())) == ("", "", [])


def test_suggest_warns_of_a_pass_that_it_cannot_send(module):
    unit = ir.UnitAttr.get()

    @mp.python_pass
    def tag(op):
        op.attributes["test.tag"] = unit

    with pytest.warns(mp.PipelineWarning, match="'tag' was not tried"):
        assert [name for name, _ in mp.Explorer(module).suggest(["tag", "cse"])] == ["cse"]
