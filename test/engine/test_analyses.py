"""`pass_.analysis` and `pass_.preserve`."""

import collections
import time

import pytest

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.instruments import PassTimingInstrument
from support import ADD, FUNC, MUL, ir, new_context, program, run_script, symbol

computed = collections.Counter()
seen = []


@pytest.fixture(autouse=True)
def _afresh():
    computed.clear()
    seen.clear()


def additions(op):
    computed["additions"] += 1
    return len(mp.find(op, ADD))


def doubled(op, pass_):
    computed["doubled"] += 1
    return 2 * pass_.analysis(additions, op)


def look(op, pass_):
    """Checks the result against a fresh one, and changes nothing."""
    seen.append(pass_.analysis(additions))
    assert seen[-1] == len(mp.find(op, ADD))
    pass_.preserve()


def drop_an_addition(op):
    first, second, *_ = mp.find(op, ADD)
    mp.replace(second, first)


def on_functions(run):
    return mp.Step(run, op_name=FUNC)


@pytest.fixture(params=["fused", "observed"])
def run(request, module):
    watching = [mp.PassInstrument(run_after_pass=lambda op, info: None)]
    instruments = watching * (request.param == "observed")
    return lambda *steps: passes.pipeline(module, list(steps), instruments=instruments)


def test_a_result_is_shared_within_a_run_only(run):
    run(look, look, look)
    assert (seen, computed["additions"]) == ([6, 6, 6], 1)
    run(look)
    assert computed["additions"] == 2


@pytest.mark.parametrize(
    "between",
    ["cse", f"{FUNC}(cse)", drop_an_addition, lambda op, pass_: drop_an_addition(op)],
    ids=["native", "nested native", "python", "python with a handle"],
)
def test_any_other_pass_drops_it(run, between):
    run(look, between, look, look)
    assert computed["additions"] == 2
    assert seen[0] > seen[1] == seen[2]


def test_a_pass_keeps_those_that_it_names(run):
    def both(op, pass_):
        seen.append((pass_.analysis(doubled), pass_.analysis(additions)))
        pass_.preserve(additions)

    run(both, both)
    assert seen == [(12, 6), (12, 6)]
    assert computed == {"additions": 1, "doubled": 2}


def test_each_call_of_a_nested_pass_answers_for_its_operation(run):
    def change_f1(op, pass_):
        if symbol(op) == "f1":
            drop_an_addition(op)
        else:
            pass_.preserve()

    run(look, on_functions(look), on_functions(change_f1), on_functions(look), look)
    assert seen == [6, 2, 2, 2, 2, 1, 2, 5]
    assert computed["additions"] == 1 + 3 + 1 + 1


def test_a_nested_pass_shares_an_analysis_of_the_parent(run):
    def ask(op, pass_):
        seen.append(pass_.analysis(additions, op.parent))
        pass_.preserve(additions)

    run(on_functions(ask), look)
    assert (seen, computed["additions"]) == ([6] * 4, 1)


def test_a_result_may_hold_operations(run):
    def multiplications(op):
        return mp.find(op, MUL)

    def count_operands(op, pass_):
        seen.append(sum(len(each.operands) for each in pass_.analysis(multiplications)))
        pass_.preserve()

    run(count_operands, count_operands, "cse", count_operands)
    assert seen == [12, 12, 6]


def test_an_erased_operation_leaves_no_result_for_one_at_its_address(run):
    def ask(op, pass_):
        names = [pass_.analysis(symbol, each) for each in mp.find(op, FUNC)]
        assert names == list(map(symbol, mp.find(op, FUNC)))
        seen.append(names)
        pass_.preserve()

    def renew(op, pass_):
        for each in mp.find(op, FUNC):
            copy = each.clone(ip=ir.InsertionPoint(each))
            copy.attributes["sym_name"] = ir.StringAttr.get(symbol(each) + "x")
            each.erase()
        pass_.preserve()

    run(ask, *[renew, renew, ask] * 4)
    assert seen[-1] == [f"f{number}{'x' * 8}" for number in range(3)]


def test_in_a_fixpoint(run):
    def drop_if_many(op, pass_):
        if pass_.analysis(additions) > 3:
            drop_an_addition(next(f for f in mp.find(op, FUNC) if len(mp.find(f, ADD)) > 1))
        else:
            pass_.preserve()

    run(mp.until_fixpoint([look, drop_if_many]), look)
    assert (seen, computed["additions"]) == ([6, 5, 4, 3, 3], 4)


def test_in_the_explorer(module):
    explorer = mp.Explorer(module)
    for step in (look, "cse", look):
        explorer.apply(step)
    explorer.undo()
    explorer.undo()
    explorer.apply(look)
    assert seen[:2] == [6, 3] and seen[-1] == 6


@pytest.mark.parametrize("hook", ["run_before_pass", "run_after_pass"])
def test_a_hook_that_changes_the_ir_drops_it(module, hook):
    def meddle(op, info):
        if info.index == (hook == "run_before_pass"):
            drop_an_addition(op)

    passes.pipeline(module, [look, look, look], instruments=[mp.PassInstrument(**{hook: meddle})])
    assert (seen, computed["additions"]) == ([6, 5, 5], 2)


def test_a_run_inside_a_pass_drops_it_unless_it_is_on_a_copy(run):
    def outer(op, pass_):
        for target in (program(), op):
            seen.append(pass_.analysis(additions))
            passes.pipeline(target, "cse")
        seen.append(pass_.analysis(additions))

    run(mp.PassManager().add(outer, reentrant=True).pipeline)
    assert (seen, computed["additions"]) == ([6, 6, 3], 2)


def test_threads_compute_a_shared_one_once():
    def slow(op):
        time.sleep(0.02)
        return additions(op)

    def ask(op, pass_):
        seen.append((pass_.analysis(slow, op.parent), pass_.analysis(additions)))
        pass_.preserve()

    with new_context(threads=True):
        pm = mp.PassManager().add(ask, op_name=FUNC, parallel=True)
        passes.pipeline(program(8), [pm.pipeline] * 2)
    assert (seen, computed["additions"]) == ([(16, 2)] * 16, 9)


def test_a_class_is_an_analysis(run):
    class Counts:
        def __init__(self, op, pass_):
            self.additions = pass_.analysis(additions, op)

    run(lambda op, pass_: seen.append(pass_.analysis(Counts).additions))
    assert seen == [6]


def test_mistakes(module):
    def ping(op, pass_):
        return pass_.analysis(pong)

    def pong(op, pass_):
        return pass_.analysis(ping)

    def lazy(op):
        yield op

    for body, kind, message in [
        (lambda p: p.analysis(ping), RuntimeError, "ask for each other: ping -> pong -> ping"),
        (lambda p: p.analysis("additions"), TypeError, "named by its function, got 'additions'"),
        (lambda p: p.preserve([additions]), TypeError, "named by its function"),
        (lambda p: p.analysis(additions, 3), TypeError, "expected a module"),
        (lambda p: p.analysis(lambda: 0), TypeError, r"an analysis is called as \(op\)"),
        (lambda p: p.analysis(lazy), TypeError, "generator"),
        (lambda p: p.analysis(additions, program(1, new_context())), ValueError, "another context"),
    ]:
        with pytest.raises(kind, match=message):
            passes.pipeline(module, lambda op, pass_, body=body: body(pass_))


def test_an_exception_names_the_analysis_and_leaves_no_result(module):
    def broken(op):
        computed["broken"] += 1
        raise KeyError

    def ask_twice(op, pass_):
        with pytest.raises(KeyError):
            pass_.analysis(broken)
        pass_.analysis(broken)

    with pytest.raises(KeyError) as caught:
        passes.pipeline(module, ask_twice)
    assert caught.value.__notes__[0] == "in analysis 'broken', of builtin.module"
    assert computed["broken"] == 2


def test_timing_shows_each_analysis(module):
    def ask(op, pass_):
        pass_.analysis(doubled)
        pass_.preserve(additions)

    timing = PassTimingInstrument()
    passes.pipeline(module, [ask, ask, "cse", ask], instruments=[timing])
    rows = [line.split() for line in str(timing.render()).splitlines()]
    assert [row[0] for row in rows[-3:]] == ["Analyses", "additions", "doubled"]
    assert [row[-1] for row in rows[-2:]] == ["2", "3"]
    steps = [record for record in timing.records if record.path[0] != "Analyses"]
    whole = sum(record.self_seconds for record in timing.records)
    assert whole == pytest.approx(sum(record.seconds for record in steps))


def test_results_go_with_the_run():
    result = run_script("""
        import weakref

        class Result:
            def __init__(self, op):
                weakref.finalize(self, print, "freed")

        def ask(op, pass_):
            pass_.analysis(Result)
            pass_.preserve()

        with new_context():
            passes.pipeline(program(), ask)
        print("after")
    """)
    assert result.stdout == "freed\nafter\n"
