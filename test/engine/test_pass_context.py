"""`PassContext`, and the order of instruments' hooks."""

import asyncio
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlir_passes as mp
from mlir_passes import PassContext, Pipeline, Step, passes
from support import ADD, FAILING, FUNC, MUL, host, ir, new_context, program, source


class Logger(mp.PassInstrument):
    def __init__(self, name, log, veto=False, raises=()):
        super().__init__(name)
        self.log, self.veto, self.raises = log, veto, raises

    def note(self, event):
        self.log.append(f"{self.name}.{event}")
        if event in self.raises:
            raise ValueError(f"{self.name}.{event}")

    def enter_pass_ctx(self):
        self.note("enter")

    def exit_pass_ctx(self):
        self.note("exit")

    def should_run(self, op, info):
        self.note("should")
        return not self.veto

    def run_before_pass(self, op, info):
        self.note("before")

    def run_after_pass(self, op, info):
        self.note("after")

    def run_after_pass_failed(self, op, info, error):
        self.note("failed")
        self.error = error


def events(module, a=None, b=None, level=0, fails=False, **keywords):
    """What A and B see of one pass P, and the chain of exceptions that came out."""
    log, errors = [], []

    def P(op):
        log.append("P")
        if fails:
            raise ValueError("P")

    instruments = [Logger("A", log, **(a or {})), Logger("B", log, **(b or {}))]
    try:
        with PassContext(instruments=instruments, **keywords):
            passes.pipeline(module, [Step(P, opt_level=level)])
    except ValueError as error:
        while error:
            errors.append(str(error))
            error = error.__context__
    assert PassContext.current().instruments == ()
    return (
        " ".join(log).removeprefix("A.enter B.enter ").removesuffix("A.exit B.exit")
        + "|"
        + ",".join(errors)
    )


RUN = "A.before B.before P A.after B.after |"


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, f"A.should B.should {RUN}"),
        ({"a": {"veto": True}}, "A.should B.should |"),
        ({"a": {"veto": True}, "required_pass": ["P"], "level": 9}, RUN),
        ({"disabled_pass": "P", "required_pass": "P"}, "|"),
        ({"level": 3}, "|"),
        ({"level": 3, "opt_level": 3}, f"A.should B.should {RUN}"),
        ({"a": {"raises": ["before"]}}, "A.should B.should A.before |A.before"),
        ({"a": {"raises": ["after"]}, "required_pass": 0}, "A.before B.before P A.after |A.after"),
        (
            {
                "fails": True,
                "required_pass": "P",
                "a": {"raises": ["failed", "exit"]},
                "b": {"raises": ["exit"]},
            },
            "A.before B.before P A.failed B.failed |B.exit,A.exit,A.failed,P",
        ),
    ],
)
def test_hook_order(module, case, expected):
    """Between `A.enter B.enter` and `A.exit B.exit`."""
    assert events(module, **case) == expected


def test_instruments_enter_and_exit_in_order():
    log = []
    with PassContext(instruments=[Logger("A", log), Logger("B", log)]):
        pass
    assert log == ["A.enter", "B.enter", "A.exit", "B.exit"]


def test_those_that_entered_exit_in_reverse():
    log = []
    instruments = [
        Logger("A", log),
        Logger("B", log),
        Logger("C", log, raises=["enter"]),
        Logger("D", log),
    ]
    with pytest.raises(ValueError, match=r"C\.enter"), PassContext(7, instruments=instruments):
        log.append("body")
    assert log == ["A.enter", "B.enter", "C.enter", "B.exit", "A.exit"]
    assert PassContext.current().opt_level == 2


def test_instruments_of_one_run_come_after_the_contexts(module):
    log = []
    with PassContext(instruments=[Logger("A", log)], required_pass="cse"):
        mp.PassManager().add("cse").run(module, instruments=[Logger("B", log)])
    assert " ".join(log) == "A.enter B.enter A.before B.before A.after B.after B.exit A.exit"


def test_a_native_failure_reaches_the_hook_with_its_name(module):
    logger = Logger("A", [])
    with pytest.raises(mp.PassFailure) as caught:
        passes.pipeline(module, [FAILING, "cse"], instruments=[logger])
    assert logger.error is caught.value
    assert caught.value.pass_name == "canonicalize"


def test_info_describes_the_step_in_the_whole_pipeline(module):
    seen = []
    inner = Pipeline(
        [Step(passes.CANONICALIZE(top_down=False), op_name=FUNC, opt_level=1)], name="s"
    )
    spy = mp.PassInstrument("spy", run_before_pass=lambda op, info: seen.append((op, info)))
    passes.pipeline(module, ["canonicalize", "cse", inner], after="cse", instruments=[spy])
    info = mp.PassInfo(
        "canonicalize", "canonicalize#2", 2, 1, (FUNC,), ("s",), {"top-down": "false"}
    )
    assert seen == [(module.operation, info)]


def test_three_ways_to_make_an_instrument(module):
    seen = []

    class Subclass(mp.PassInstrument):
        def __init__(self):
            pass

        def run_after_pass(self, op, info):
            super().run_after_pass(op, info)
            seen.append("subclass")

    @mp.pass_instrument
    class Decorated:
        def __init__(self, word):
            self.word = word

        def run_after_pass(self, op, info):
            seen.append(self.word)

    functions = mp.PassInstrument("f", run_after_pass=lambda op, info: seen.append("functions"))
    assert isinstance(Decorated(""), mp.PassInstrument)
    passes.pipeline(module, "cse", instruments=[Subclass(), Decorated("decorated"), functions])
    assert seen == ["subclass", "decorated", "functions"]


def test_mistakes_with_instruments(module):
    with pytest.raises(TypeError, match="did you mean 'run_after_pass'"):
        mp.PassInstrument("x", run_after=print)
    with pytest.raises(TypeError, match=r"write Logger\(\)"):
        PassContext(instruments=[Logger])
    with pytest.raises(TypeError, match="is not an instrument"):
        PassContext(instruments=[print])
    silent = mp.PassInstrument("silent", should_run=lambda op, info: None)
    with pytest.raises(TypeError, match="should_run returned None") as caught:
        passes.pipeline(module, "cse", instruments=[silent])
    assert caught.value.__notes__ == ["in should_run of silent, for pass 'cse' on builtin.module"]


def test_any_target_can_be_disabled(module):
    seen = []
    spy = mp.PassInstrument(run_after_pass=lambda op, info: seen.append(info.label))
    pipeline = [Pipeline("cse,cse", name="stage"), print, "cse", "canonicalize", "cse"]
    with PassContext(
        instruments=[spy], disabled_pass=["stage", print, "cse#4", passes.CANONICALIZE]
    ):
        passes.pipeline(module, pipeline)
    assert seen == ["cse#3"]


@pytest.mark.parametrize("wrap", [Pipeline, mp.until_fixpoint])
def test_the_context_selects_inside_a_step(context, wrap):
    def ran_cse(level, **keywords):
        pm = mp.PassManager()
        pm.nest("any").add(wrap([Step("cse", opt_level=level), Step("canonicalize", opt_level=3)]))
        with PassContext(**keywords):
            module = passes.pipeline(program(), [Pipeline(pm.pipeline, name="s")])
        return mp.op_counts(module)[ADD] == 3

    assert ran_cse(0)
    assert not ran_cse(3)
    assert not ran_cse(0, disabled_pass="cse")
    assert ran_cse(3, required_pass="cse")
    assert ran_cse(3, required_pass="s")


def test_a_reproducer_leaves_out_what_is_disabled_inside_a_step(module, tmp_path):
    with (
        PassContext(disabled_pass="cse", reproducer_dir=tmp_path),
        pytest.raises(mp.PassFailure) as caught,
    ):
        passes.pipeline(module, [mp.until_fixpoint(["cse", FAILING]), "any(cse,canonicalize)"])
    stored = caught.value.reproducer.read_text().partition("pipeline:")[2]
    assert "any(canonicalize)" in stored
    assert "cse" not in stored


def test_an_edit_inserts_on_the_whole_operation_whatever_the_anchor(module):
    seen = []
    with PassContext(edit=lambda pipeline, op: pipeline.insert_after("cse", seen.append)):
        passes.pipeline(module, f"{FUNC}(cse)")
    assert [op.name for op in seen] == ["builtin.module"]


def test_a_task_that_outlives_the_block_calls_no_hooks(module):
    log = []

    async def run():
        passes.pipeline(module, "cse")

    async def main():
        with PassContext(instruments=[Logger("A", log)]):
            task = asyncio.create_task(run())
        await task

    asyncio.run(main())
    assert log == ["A.enter", "A.exit"]


def test_hooks_that_would_never_run():
    async def veto(op, info):
        return False

    with pytest.raises(TypeError, match="should_run is a coroutine"):
        PassContext(instruments=[mp.PassInstrument(should_run=veto)])
    with pytest.warns(mp.PipelineWarning, match="did you mean 'run_after_pass'"):
        type("Misspelled", (mp.PassInstrument,), {"run_after_passes": veto})


def test_a_target_that_matched_nothing_warns(module):
    with (
        pytest.warns(
            mp.PipelineWarning, match="disabled_pass: 'cze' matched no step.*'cse'"
        ) as caught,
        PassContext(disabled_pass=["cze", "canonicalize"]),
    ):
        passes.pipeline(module, "cse")
        passes.pipeline(module, "canonicalize")
    assert [warning.filename for warning in caught] == [__file__]


def test_the_inner_context_replaces_the_outer(module):
    log, configs = [], []
    with PassContext(instruments=[Logger("A", log)], config={"a": 1}) as outer:
        with PassContext(config={"b": 2}):
            passes.pipeline(module, [lambda op, pass_: configs.append(dict(pass_.config))])
        assert PassContext.current() is outer
    assert (log, configs) == (["A.enter", "A.exit"], [{"b": 2}])


def test_threads_and_tasks_have_their_own():
    levels = []

    async def task(level):
        with PassContext(level):
            await asyncio.sleep(0)
            levels.append(PassContext.current().opt_level)

    async def both():
        await asyncio.gather(task(0), task(1))

    with PassContext(3):
        asyncio.run(both())
        thread = threading.Thread(target=lambda: levels.append(PassContext.current().opt_level))
        thread.start()
        thread.join()
    assert levels == [0, 1, 2]


def test_override_instruments(module):
    log = []
    with PassContext(instruments=[Logger("A", log)], required_pass="cse") as context:
        context.override_instruments([Logger("B", log)])
        passes.pipeline(module, "cse")
    assert " ".join(log) == "A.enter A.exit B.enter B.before B.after B.exit"


def test_override_instruments_outside_a_block(module):
    log = []
    PassContext.current().override_instruments([Logger("A", log, veto=True)])
    try:
        passes.pipeline(module, "cse")
    finally:
        PassContext.current().override_instruments([])
    assert log == ["A.enter", "A.should", "A.exit"]


def test_a_hook_may_run_pipelines_unobserved(module):
    counts = []

    def probe(op, info):
        counts.append(mp.op_counts(passes.pipeline(op.clone(), "cse"))[ADD])

    with PassContext(instruments=[mp.PassInstrument(run_before_pass=probe)]):
        passes.pipeline(module, "canonicalize")
    assert counts == [3]


@pytest.mark.parametrize("observed", [False, True])
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("enable_ir_printing", "IR Dump After"),
        ("enable_timing", "Execution time report"),
        ("enable_statistics", "Pass statistics report"),
    ],
)
def test_the_hosts_own_reports(module, capfd, method, expected, observed):
    module.context.enable_multithreading(host.has_tree_printing)
    pm = mp.PassManager().add("cse").add(lambda op: None, "my pass", op_name=FUNC)
    if not hasattr(host.passmanager.PassManager, method):
        with pytest.raises(NotImplementedError, match=method):
            getattr(pm, method)()
        return
    getattr(pm, method)()
    pm.run(module, [Logger("A", [])] if observed else [])
    report = capfd.readouterr().err
    assert expected in report
    if method != "enable_statistics":  # A release build of MLIR keeps none.
        assert "CSE" in report
        assert "my pass" in report


def test_an_instrument_without_pass_hooks_leaves_one_native_run(module, capfd):
    pm = mp.PassManager().add("cse").add(lambda op: None).add("canonicalize")
    if not (host.backend.fuses and hasattr(host.passmanager.PassManager, "enable_timing")):
        pytest.skip("needs one native run, and its timing report")
    pm.enable_timing()
    pm.run(module, [mp.PassInstrument(enter_pass_ctx=lambda: None)])
    assert capfd.readouterr().err.count("Execution time report") == 1


def swap_operands(op):
    for mul in mp.find(op, MUL):
        mul.operands[0], mul.operands[1] = mul.operands[1], mul.operands[0]


def duplicate_additions(op):
    for add in mp.find(op, ADD):
        add.clone(ir.InsertionPoint(add))


NAMES = ["cse", "canonicalize", "symbol-dce", "sccp", "strip-debuginfo", "remove-dead-values"]
NATIVE = [name for name in NAMES if host.kind_of(name)] + [
    "canonicalize{top-down=false}",
    f"{FUNC}(cse)",
    f"{FUNC}(canonicalize,cse)",
    "any(cse,canonicalize)",
    "any(any(cse))",
]
PYTHON = [
    mp.PassManager(context=new_context()).add(body, op_name=op_name, **mode).pipeline
    for body in (swap_operands, duplicate_additions)
    for op_name in ("", FUNC, "any")
    for mode in ({}, {"parallel": True}, {"reentrant": True})
]
CONTEXT = new_context(threads=True)


@given(
    st.lists(st.sampled_from(NATIVE), max_size=6)
    | st.lists(st.sampled_from(NATIVE + PYTHON), max_size=6)
)
@settings(max_examples=60)
def test_observed_unobserved_and_the_hosts_run_agree(items):
    def make():
        return ir.Module.parse(f"{source(3)} module @inner {{ {source(2)} }}", CONTEXT)

    plain = str(passes.pipeline(make(), items))
    assert str(passes.pipeline(make(), items, instruments=[Logger("A", [])])) == plain
    if items and all(isinstance(item, str) for item in items):
        module, text = make(), f"builtin.module({','.join(items)})"
        host.passmanager.PassManager.parse(text, CONTEXT).run(module.operation)
        assert str(module) == plain


def test_a_reproducer_is_left_only_by_a_failure(context, tmp_path):
    with PassContext(reproducer_dir=tmp_path / "new"):
        passes.pipeline(program(), "cse")
        assert list((tmp_path / "new").iterdir()) == []
        with pytest.raises(mp.PassFailure, match="--run-reproducer") as caught:
            passes.pipeline(program(), FAILING)
    assert list((tmp_path / "new").iterdir()) == [caught.value.reproducer]


def test_an_edit_may_run_pipelines(module):
    def edit(pipeline, op):
        assert mp.bisect(op, pipeline) is None
        return pipeline + "canonicalize" if mp.trace(op, pipeline)[0].changed else pipeline

    with PassContext(edit=edit):
        assert mp.op_counts(passes.pipeline(module, "cse"))[MUL] == 3


def test_an_instrument_of_both_the_context_and_the_run_counts_once(module):
    log = []
    with PassContext(instruments=[logger := Logger("A", log)]):
        passes.pipeline(module, "cse", instruments=[logger])
    assert log == ["A.enter", "A.should", "A.before", "A.after", "A.exit"]


def test_the_reproducer_variable_can_be_switched_off(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLIR_PASSES_REPRODUCER_DIR", "0")
    passes.pipeline(module, "cse")
    assert list(tmp_path.iterdir()) == []
