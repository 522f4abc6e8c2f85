"""Python passes: what can be one, where it runs, and what it is given."""

import contextvars
import functools
import threading

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import (
    ADD,
    FUNC,
    MUL,
    function,
    host,
    ir,
    needs_host,
    new_context,
    program,
    sample,
    symbol,
)


def test_native_and_python_passes_run_in_order(module):
    counts = []
    pm = mp.PassManager("builtin.module")
    pm.add(lambda op: counts.append(mp.op_counts(op)[ADD]))
    pm.add(passes.CSE)
    pm.add(lambda op: counts.append(mp.op_counts(op)[ADD]))
    assert pm.run(module) is None
    assert counts == [6, 3]


def test_a_pass_rewrites_the_ir(module):
    def add_to_mul(op):
        for add in mp.find(op, ADD):
            with ir.InsertionPoint(add):
                mul = ir.Operation.create(MUL, [add.result.type], list(add.operands))
            add.result.replace_all_uses_with(mul.result)
            add.erase()

    mp.PassManager().add(add_to_mul, op_name=FUNC).add("cse").run(module)
    assert mp.op_counts(module)[ADD] == 0
    assert mp.op_counts(module)[MUL] == 6


def test_every_kind_of_callable(module):
    seen = []

    class Object:
        def __call__(self, op, pass_):
            seen.append(pass_.name)

        def method(self, op, pass_):
            seen.append(pass_.name)

    def plain(op, pass_):
        seen.append(pass_.name)

    def prefixed(prefix, op, pass_):
        seen.append(prefix + pass_.name)

    pm = mp.PassManager()
    pm.add(plain).add(plain, "named").add(Object()).add(Object().method)
    pm.add(lambda op, pass_: seen.append(pass_.name))
    pm.add(functools.partial(prefixed, "~"))
    pm.add(lambda *arguments: seen.append(len(arguments)))
    pm.add(lambda op, extra="default": seen.append(extra))
    pm.run(module)
    assert seen == ["plain", "named", "Object", "method", "<lambda>", "~prefixed", 2, "default"]


async def _coroutine(op):
    pass


def _generator(op):
    yield


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (lambda: None, r"called as \(op\) or \(op, pass_\)"),
        (lambda a, b, c: None, "missing a required argument: 'c'"),
        (lambda op, *, key: None, "'key'"),
        (_coroutine, "would run nothing"),
        (_generator, "would run nothing"),
        (dict, "add an instance"),
        (42, "expected a callable, pipeline text"),
        (None, "got None"),
        (["cse"], "make it a Pipeline"),
    ],
)
def test_what_is_not_a_pass(context, item, message):
    with pytest.raises(TypeError, match=message):
        mp.PassManager().add(item)


def test_callable_arguments_are_refused_for_text(context):
    with pytest.raises(TypeError, match="describe a callable"):
        mp.PassManager().add("cse", parallel=True)
    with pytest.raises(ValueError, match="both parallel and reentrant"):
        mp.PassManager().add(print, parallel=True, reentrant=True)


def test_runs_on_a_module_an_operation_and_a_view(module):
    names = []
    pm = mp.PassManager().add(lambda op: names.append((type(op), op.name)))
    for op in (module, module.operation, module.body.operations[0]):
        pm.run(op)
    assert names == [(ir.Operation, name) for name in ("builtin.module", "builtin.module", FUNC)]


def test_context_and_location_are_current():
    context = new_context()
    module = program(1, context)
    seen = []
    pm = mp.PassManager(context=context)
    pm.add(lambda op: seen.append((ir.Context.current, ir.Location.current)), op_name=FUNC)
    pm.run(module)
    assert seen == [(context, module.body.operations[0].location)]


def test_the_callers_location_is_current_again_after_an_exception(module):
    with ir.Location.name("caller") as location:
        with pytest.raises(ZeroDivisionError):
            mp.PassManager().add(lambda op: 1 / 0, op_name=FUNC).run(module)
        assert ir.Location.current == location


def test_calls_are_on_the_callers_thread_in_ir_order():
    variable = contextvars.ContextVar("variable")
    variable.set("set")
    seen = []

    def note(op):
        seen.append((symbol(op), threading.get_ident(), variable.get()))

    with new_context(threads=True):
        mp.PassManager().add(f"{FUNC}(cse)").add(note, op_name=FUNC).run(program(50))
    assert seen == [(f"f{n}", threading.get_ident(), "set") for n in range(50)]


@pytest.fixture
def nested(context):
    inner = f"module @inner {{ {function('deep')} }}"
    return ir.Module.parse(f"{function('top')} module @outer {{ {function('mid')} {inner} }}")


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([FUNC], ["top"]),
        (["builtin.module"], ["outer"]),
        (["builtin.module", FUNC], ["mid"]),
        (["builtin.module", "builtin.module", FUNC], ["deep"]),
        (["any"], ["outer", "top"]),
        (["any", "any"], ["inner", "mid"]),
        (["any", "any", "any"], ["deep"]),
        ([FUNC, "any"], []),
    ],
)
def test_nesting_visits_what_mlir_would(nested, path, expected, parallel):
    seen = []
    pm = target = mp.PassManager("builtin.module")
    for op_name in path:
        target = target.nest(op_name)
    target.add(lambda op: seen.append(symbol(op)), parallel=parallel)
    pm.run(nested)
    assert sorted(seen) == expected


@pytest.mark.parametrize("anchor", ["any", "builtin.module"])
def test_op_name_does_not_nest_under_itself(nested, anchor):
    seen = []
    pm = mp.PassManager(anchor).add(lambda op: seen.append(op), op_name="builtin.module")
    pm.nest(FUNC).add(lambda op: seen.append(symbol(op)), op_name=FUNC)
    pm.nest("any").add(lambda op: seen.append(symbol(op)), op_name=FUNC)
    pm.run(nested)
    assert seen == [nested.operation, "top", "top"]


def test_op_name_of_the_function_that_is_run_on(module):
    seen = []
    pm = mp.PassManager().add(lambda op: seen.append(symbol(op)), op_name=FUNC)
    pm.run(module.body.operations[1])
    pm.run(module)
    assert seen == ["f1", "f0", "f1", "f2"]


def test_a_nest_keeps_its_place(context):
    pm = mp.PassManager("builtin.module")
    functions, anything = pm.nest(FUNC), pm.nest("any")
    pm.add("canonicalize")
    functions.add("cse")
    anything.add("cse").add("canonicalize")
    assert str(pm) == f"builtin.module({FUNC}(cse),any(cse,canonicalize),canonicalize)"
    assert len(pm.pipeline) == 3


def test_siblings_may_be_added_and_erased(context):
    module, seen = program(4), []

    def shuffle(op):
        seen.append(symbol(op))
        if symbol(op) == "f0":
            module.body.operations[3].operation.clone(ir.InsertionPoint(module.body)).attributes[
                "sym_name"
            ] = ir.StringAttr.get("new")
            module.body.operations[1].operation.erase()

    mp.PassManager().add(shuffle, op_name=FUNC).run(module)
    assert seen == ["f0", "f2", "f3"]


def test_the_handle_is_valid_only_during_its_call(module):
    kept = []

    def keep(op, pass_):
        if kept:
            with pytest.raises(RuntimeError, match="only during the call"):
                kept[0].signal_pass_failure()
        assert isinstance(pass_, mp.ExternalPass)
        kept.append(pass_)

    mp.PassManager().add(keep, op_name=FUNC).run(module)
    assert len(kept) == 3
    for use in (lambda p: p.signal_pass_failure(), lambda p: p.name, lambda p: p.config):
        with pytest.raises(RuntimeError, match="only during the call"):
            use(kept[-1])


def test_parallel_calls_overlap_and_see_context_variables():
    context = new_context(threads=True)
    if host.backend.thread_count(context) < 2:
        pytest.skip("needs two cores, and a host that exports its C API")
    both = threading.Barrier(2, timeout=60)
    seen = []

    def meet(op, pass_):
        both.wait()
        seen.append((mp.PassContext.current().opt_level, pass_.config["key"], ir.Context.current))

    with mp.PassContext(3, config={"key": 1}):
        pm = mp.PassManager(context=context).add(meet, op_name=FUNC, parallel=True)
        pm.run(program(2, context))
    assert seen == [(3, 1, context)] * 2


def test_a_reentrant_pass_runs_pipelines(module):
    def on_second(op):
        if symbol(op) == "f1":
            passes.pipeline(op, "cse")

    mp.PassManager().add(on_second, op_name=FUNC, reentrant=True).run(module)
    assert [mp.op_counts(op)[ADD] for op in module.body.operations] == [2, 1, 2]


@pytest.mark.parametrize("parallel", [False, True])
def test_another_pass_may_not(module, parallel):
    pm = mp.PassManager()
    pm.add(lambda op: mp.PassManager().add("cse").run(op), "inner", op_name=FUNC, parallel=parallel)
    with pytest.raises(RuntimeError, match=r"pass 'inner' cannot run a pipeline.*reentrant=True"):
        pm.run(module)


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_pass_may_not_run_its_own_manager(module, reentrant):
    pm = mp.PassManager()
    pm.add(lambda op: pm.run(op), reentrant=reentrant)
    with pytest.raises(RuntimeError, match="already running"):
        pm.run(module)


def test_a_nested_pass_may_not_run_a_pipeline_on_its_parent(module):
    pm = mp.PassManager()
    pm.add(lambda op: passes.pipeline(module, "cse"), op_name=FUNC, reentrant=True)
    with pytest.raises(RuntimeError, match=r"on the enclosing builtin\.module"):
        pm.run(module)


def test_a_manager_runs_again_and_grows(context):
    seen = []
    pm = mp.PassManager().add("canonicalize").add(lambda op: seen.append(1))
    pm.run(program())
    pm.run(program())
    pm.add(lambda op: seen.append(2))
    pm.run(program())
    assert seen == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(
            "circt_alu.mlir", "hw.module(synth-comb-lowering-pipeline)", marks=needs_host("circt")
        ),
        pytest.param("jax_sdy.mlir", "sdy-propagation-pipeline", marks=needs_host("jaxlib.mlir")),
    ],
)
def test_python_passes_around_a_vendors_pipeline(context, name, text):
    seen, native = [], sample(name)
    host.passmanager.PassManager.parse(f"builtin.module({text})").run(native.operation)
    look = mp.Step(lambda op: seen.append(str(op)), op_name=FUNC)
    assert str(passes.pipeline(sample(name), [look, text, look])) == str(native)
    assert len(set(seen)) == 2
