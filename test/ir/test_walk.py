"""`find` and `op_counts`."""

from collections import Counter

import pytest

import mlir_passes as mp
from mlir_passes.ir.changes import fingerprint
from support import ADD, FUNC, MUL, host, ir, run_script, symbol


def test_find_is_in_pre_order_and_strictly_under(module):
    found = mp.find(module, MUL, FUNC, "builtin.module")
    assert [op.name for op in found] == [FUNC, MUL, MUL] * 3
    assert isinstance(found, list)
    assert [symbol(op) for op in found[::3]] == ["f0", "f1", "f2"]
    assert mp.find(found[0].opview, FUNC) == []


def test_find_a_dialect_or_everything(module):
    dialect = ADD.partition(".")[0]
    assert {op.name for op in mp.find(module, f"{dialect}.*")} == {ADD, MUL}
    assert mp.find(module, f"{dialect[:-1]}.*") == []
    assert Counter(op.name for op in mp.find(module, "*")) == mp.op_counts(module)


def test_op_counts(module):
    counts = mp.op_counts(module)
    assert isinstance(counts, Counter)
    assert (counts[FUNC], counts[ADD], counts["builtin.module"], counts.total()) == (3, 6, 0, 18)


@pytest.mark.parametrize(
    ("names", "error"),
    [((), TypeError), ((["a.b"],), TypeError), (("arith",), ValueError), (("*.add",), ValueError)],
)
def test_patterns_that_would_match_nothing(module, names, error):
    with pytest.raises(error):
        mp.find(module, *names)


def test_an_op_view_class_stands_for_its_name(module):
    class AddOp(ir.OpView):
        OPERATION_NAME = ADD

    assert mp.find(module, AddOp) == mp.find(module, ADD)


def test_a_misspelled_operation_of_a_known_dialect_warns(module):
    message = f"'{ADD}x' has no such operation; did you mean '{ADD}'"
    with pytest.warns(mp.PipelineWarning, match=message) as caught:
        assert len(mp.find(module, MUL, ADD + "x")) == 6
    assert caught[0].filename == __file__
    with pytest.warns(mp.PipelineWarning, match=message):
        mp.passes.pipeline(module, [lambda op: mp.find(op, ADD + "x")])
    assert mp.find(module, "elsewhere.op", "builtin.unrealized_conversion_cast") == []


def test_what_is_found_keeps_a_module_that_nothing_else_does():
    result = run_script("""
        import gc, weakref

        def through_a_variable():
            copy = explorer.module
            return mp.find(copy, ADD)[0]

        with new_context() as context:
            explorer, trace = mp.Explorer(program()), mp.trace(program(), "cse")
            # CIRCT's function is valid only in a module.
            inner = FUNC if FUNC == "func.func" else "builtin.module"
            nested = f"module {{ module {{ {source()} }} }}"
            of_function = mp.Explorer(mp.find(ir.Module.parse(nested), inner)[0])
            found = [
                mp.find(explorer.module, ADD)[0],
                mp.find(explorer.module.operation, ADD)[0],
                mp.find(mp.find(explorer.module, FUNC)[0], ADD)[0],
                mp.find(mp.find(of_function.module, "*")[0].parent, ADD)[0],
                mp.find(trace[0].module, ADD)[0],
                through_a_variable(),
                mp.find(passes.pipeline(program(), "cse"), ADD)[0],
                mp.find(mp.find(program(), FUNC)[0], ADD)[0].opview,
                mp.find(program(), ADD).pop(),
                sorted(mp.find(program(), ADD), key=str)[0],
            ]
            value = mp.find(program(), ADD)[0].result
            del explorer, trace, of_function
            gc.collect()
            others = [ir.Module.parse(source().replace(ADD, MUL)) for _ in range(20)]
            print({str(op).split()[2] for op in [*found, value.owner]} == {ADD})

            modules = weakref.WeakSet()
            for _ in range(100):
                last = mp.find((lambda m: modules.add(m) or m)(program()), ADD)[0]
            print(len(modules) < 30)
            del last
            gc.collect()
            print(len(modules))
    """)
    assert (result.stdout, result.stderr) == ("True\nTrue\n0\n", "")


def test_an_operation_that_is_detached_and_dropped_goes_at_once(module):
    product = mp.find(module, MUL)[0]
    mp.find(module, MUL)[1].detach_from_parent()
    assert len(list(product.result.uses)) == 1


def test_a_clone_is_equal_and_independent(module):
    module.operation.attributes["sym_name"] = ir.StringAttr.get("named")
    copy = host.clone(module)
    assert isinstance(copy, ir.Module)
    assert fingerprint(copy) == fingerprint(module)
    mp.find(copy, MUL)[1].erase()
    assert fingerprint(copy) != fingerprint(module)
    assert mp.op_counts(module)[MUL] == 6
