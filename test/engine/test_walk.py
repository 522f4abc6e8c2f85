"""`find` and `op_counts`."""

from collections import Counter

import pytest

import mlir_passes as mp
from support import ADD, FUNC, MUL, host, ir, symbol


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


def test_a_clone_is_equal_and_independent(module):
    module.operation.attributes["sym_name"] = ir.StringAttr.get("named")
    copy = host.clone(module)
    assert isinstance(copy, ir.Module)
    assert host.fingerprint(copy) == host.fingerprint(module)
    mp.find(copy, MUL)[1].erase()
    assert host.fingerprint(copy) != host.fingerprint(module)
    assert mp.op_counts(module)[MUL] == 6
