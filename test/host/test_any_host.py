"""A tour of the library and the command that assumes only what every distribution has."""

import pytest

import mlir_passes as mp
from command import cli, opt
from mlir_passes import passes
from support import (
    ADD,
    FAILING,
    FUNC,
    HOST,
    MUL,
    ROOT,
    break_ir,
    host,
    ir,
    program,
    run_script,
    source,
    symbol,
    writes_to_stderr,
)


def test_python_passes_run_in_order_between_native_ones(module):
    seen = []

    def count(op):
        seen.append((symbol(op), len(mp.find(op, ADD))))

    step = mp.Step(count, op_name=FUNC)
    passes.pipeline(module, [step, "cse", step, f"{FUNC}(canonicalize)"])
    assert seen == [(f"f{n}", adds) for adds in (2, 1) for n in range(3)]


def test_any_selects_what_is_isolated_from_above(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(f'{source(1)} module {{}} "my.op"() ({{}}) : () -> ()')
    seen = []
    passes.pipeline(module, mp.Step(lambda op: seen.append(op.name), op_name="any"))
    assert seen == [FUNC, "builtin.module"]
    with pytest.raises(mp.PipelineError, match="not isolated from above"):
        passes.pipeline(module, f"{ADD}(cse)")


def test_failures_name_their_pass(context):
    def refuse(op, pass_):
        pass_.signal_pass_failure("no")

    for failing, name in ((FAILING, "canonicalize"), (refuse, "refuse"), (break_ir, "break_ir")):
        with pytest.raises(ir.MLIRError) as caught:
            passes.pipeline(program(), [lambda op: None, failing, lambda op: None])
        assert caught.value.pass_name == name
    assert "must be the last operation" in str(caught.value)


def test_the_verifier_can_be_turned_off(module):
    manager = mp.PassManager().add(break_ir)
    manager.enable_verifier(False)
    manager.run(module)
    with pytest.raises(ir.MLIRError):
        module.operation.verify()


@pytest.mark.parametrize("forwards", [False, True])
def test_a_run_leaves_the_context_as_it_was(module, forwards):
    module.context.emit_error_diagnostics = forwards
    passes.pipeline(module, ["cse", lambda op: None])
    seen = []
    handler = module.context.attach_diagnostic_handler(lambda diagnostic: not seen.append(1))
    with handler, pytest.raises(ir.MLIRError):
        ir.Type.parse("?")
    assert bool(seen) == forwards


def test_mistakes_in_text_are_explained(module, capfd):
    with pytest.raises(mp.PipelineError, match="did you mean 'canonicalize'"):
        passes.pipeline(module, "canonicalise")
    with pytest.raises(mp.PipelineError, match="cannot be 'many'"):
        passes.pipeline(module, "canonicalize{max-iterations=many}")
    assert capfd.readouterr().err == ""


def test_a_pattern_rewrites_and_what_it_leaves_dead_is_removed(module):
    @mp.pattern(MUL, operands=[ADD, ADD])
    def first(op):
        return op.operation.operands[0]

    passes.pipeline(module, mp.pattern_pass([first]))
    counts = mp.op_counts(module)
    assert (counts[ADD], counts[MUL]) == (3, 0)


def test_erasing_what_is_used_is_refused(module):
    with pytest.raises(RuntimeError, match="is still used by"):
        passes.pipeline(module, lambda op: mp.find(op, ADD)[0].erase())
    assert module.operation.verify()


@pytest.mark.skipif(FUNC != "func.func", reason="needs the func dialect")
def test_types_are_converted(module):
    def widen(type):
        return ir.IntegerType.get_signless(64) if str(type) == "i32" else None

    passes.pipeline(module, mp.conversion_pass(types=widen))
    assert str(module) == str(ir.Module.parse(source().replace("i32", "i64")))


def test_a_trace_keeps_each_step(module):
    trace = mp.trace(module, ["cse", lambda op: None, "canonicalize"])
    assert [step.changed for step in trace] == [True, False, False]
    assert mp.op_counts(trace[0].module)[ADD] == 3


def test_a_bug_is_shrunk(module):
    small = mp.shrink(module, is_bad=lambda candidate: bool(mp.find(candidate, MUL)))
    counts = mp.op_counts(small)
    assert (counts[FUNC], counts[MUL], counts[ADD]) == (1, 1, 0)


def test_values_of_a_vendors_class_are_never_compared():
    script = """
        import test_any_host as tour

        class Number(ir.Value):  # In a DSL, these build operations.
            __eq__ = __ne__ = __hash__ = __bool__ = None

        ir.register_value_caster(ir.IntegerType.static_typeid, replace=True)(Number)
        with new_context(), ir.Location.unknown():
            tour.test_a_pattern_rewrites_and_what_it_leaves_dead_is_removed(program())
            tour.test_erasing_what_is_used_is_refused(program())
            tour.test_a_bug_is_shrunk(program())
    """
    run_script(script, cwd=ROOT / "test/host")


def test_a_crash_is_found_in_another_process(module):
    def crash(op):
        __import__("os")._exit(3)

    found = mp.bisect(module, ["cse", crash, "canonicalize"], isolate=True)
    assert found.name == "crash"


def test_opt_prints_what_the_host_does(module, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import mlir_passes as mp\n@mp.python_pass\ndef mine(op): ..."
    )
    flags = "--mine", "--cse", "--mlir-print-op-generic", "--mlir-print-ir-after-all"
    result = opt("--load", tmp_path / "mine.py", *flags, text=source())
    host.passmanager.PassManager.parse("builtin.module(cse)").run(module.operation)
    expected = module.operation.get_asm(print_generic_op_form=True).replace('"-"', '"<stdin>"')
    assert result.out.strip() == expected.strip()
    assert result.err.count("IR Dump After") == (2 if writes_to_stderr() else 0)


def test_the_top_package_leads_to_the_host():
    result = cli("trace", "--host", HOST.partition(".")[0], "--cse", text=source())
    assert (result.status, result.err) == (0, "")
    assert "cse" in result.out


def test_hosts_finds_it():
    assert f"{HOST}: installed" in cli("hosts").out
