"""Uses of handles that would be a crash with the host's own. Run in a subprocess."""

import gc
import json
import sys
import traceback
from functools import partial

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import ADD, FUNC, HOST, IS_DEFAULT_HOST, MUL, host, ir, new_context, program, source

CONSTANT, SUB = ("hw.constant", "comb.sub") if HOST == "circt" else ("arith.constant", "arith.subi")
CASES = {}


def case(function):
    CASES[function.__name__] = function


def churn():
    """Has whatever was freed be used again."""
    gc.collect()
    return [ir.Module.parse(source().replace(ADD, SUB)) for _ in range(10)]


def is_invalid(use):
    with pytest.raises(RuntimeError, match="invalidated"):
        use()
    return True


def first(module, name):
    return mp.find(module, name)[0]


@case
def the_search_starts_from_a_handle_of_the_hosts():
    """It comes first, so that its first module is older than any use of `find`."""
    if host.is_before_22:
        first(program(), ADD)
    for search in (
        lambda function: first(function, ADD),
        lambda function: mp.producer(function.regions[0].blocks[0].operations[1].results[0]),
    ):
        module = program()
        found = search(module.body.operations[0])
        text, module = str(found), churn()
        assert str(found) == text


@case
def the_module_is_a_temporary():
    found = [
        first(program(), ADD),
        first(program().operation, ADD),
        first(first(program(), FUNC), ADD).opview,
        mp.producer(first(program(), MUL).operands[0]),
        next(iter({id(op): op for op in mp.find(program(), ADD)}.values())),
    ]
    others = churn()
    assert all(ADD in str(op) for op in found) and others


@case
def the_module_is_rebound():
    module = program()
    function, value = first(module, FUNC), first(module, ADD).result
    inner = first(module.body.operations[1], ADD)
    module = churn()
    assert all(ADD in str(each) for each in (function, value, inner))
    assert mp.op_counts(passes.pipeline(function, "cse"))[ADD] == 1
    if IS_DEFAULT_HOST:
        assert mp.jit(function).f0(2, 3) == 25


@case
def a_pass_keeps_what_it_is_given_and_what_it_builds():
    keepers = [
        mp.Step(lambda op: kept.append(op), op_name=FUNC),
        mp.pattern_pass([mp.pattern(ADD)(lambda op: kept.append(op))], fold=False),
        lambda op: kept.append(first(op, ADD).clone(ip=ir.InsertionPoint(first(op, ADD)))),
        mp.Step(lambda op: kept.append(first(op, ADD)), op_name=FUNC),
    ]
    for keeper in keepers:
        kept = []
        passes.pipeline(program(), [keeper])
        others = churn()
        assert kept and all(ADD in str(each) for each in kept) and others


@case
def a_run_does_not_keep_the_module():
    module = program()
    references = sys.getrefcount(module)
    passes.pipeline(module, [lambda op: [each.name for each in mp.find(op, ADD)]])
    assert sys.getrefcount(module) == references


def own_manager(module):
    host.passmanager.PassManager.parse("builtin.module(canonicalize)").run(module.operation)


@case
def a_native_pass_erases_some():
    for run in (
        lambda module: passes.pipeline(module, "canonicalize"),
        lambda module: passes.pipeline(module, [lambda op: None, "canonicalize", lambda op: None]),
        lambda module: passes.pipeline(module, mp.pattern_pass(mp.pattern(ADD)(lambda op: None))),
        own_manager,
    ):
        module = program()
        used, dead = mp.find(module, MUL)[:2]
        view, value, lists = dead.opview, dead.result, (dead.results, dead.operands)
        run(module)
        others = churn()
        for each in (dead, view, value):
            assert is_invalid(each.__str__)
        assert is_invalid(lambda: value.type)  # noqa: B023
        assert is_invalid(dead.clone)
        assert all(is_invalid(partial(list, each)) for each in lists)
        assert is_invalid(lambda: mp.replace(dead, first(module, ADD)))  # noqa: B023
        assert is_invalid(lambda: mp.replace(first(module, MUL), value))  # noqa: B023
        # MLIR 19's bindings can invalidate only all the handles under an operation.
        assert is_invalid(used.__str__) if host.is_before_22 else used == first(module, MUL)
        assert others


@case
def another_constant_takes_the_address():
    lines = "".join(
        f"%c{n} = {CONSTANT} {n + 2} : i32\n%s{n + 1} = {ADD} %s{n}, %c{n} : i32\n"
        for n in range(30)
    )
    head, *_, end, close = source(1).splitlines()
    text = f"{head} %s0 = {CONSTANT} 1 : i32\n{lines}{end.replace('%2', '%s30')}{close}"
    module = ir.Module.parse(text)
    constants = dict.fromkeys(mp.find(module, CONSTANT))
    passes.pipeline(module, "canonicalize")
    assert all(is_invalid(op.__str__) for op in constants)


@case
def a_python_pass_erases_what_was_found_before():
    module = program()
    function, addition = first(module, FUNC), first(module, ADD)
    passes.pipeline(module, [lambda op: first(op, FUNC).erase()])
    others = churn()
    assert is_invalid(function.__str__) and others
    assert is_invalid(addition.__str__) if host.is_before_22 else ADD in str(addition)


@case
def replacing_and_erasing_outside_a_pass():
    module = program()
    op, twin, function = first(module, MUL), first(module, MUL), mp.find(module, FUNC)[1]
    value, inner = op.results[0], first(function, ADD)
    argument = function.regions[0].blocks[0].arguments[0]
    mp.replace(op, op.operands[0])
    function.erase()
    others = churn()
    for use in (lambda: op.results[0], lambda: twin, lambda: value):
        assert is_invalid(lambda: str(use()))  # noqa: B023
    assert is_invalid(inner.__str__) and is_invalid(argument.__str__) and others


@case
def a_symbol_table_erases():
    for erase in (lambda table, op: table.erase(op), lambda table, op: table.__delitem__("f0")):
        module = program()
        function, inner = first(module, FUNC), first(module, ADD)
        erase(ir.SymbolTable(module.operation), function)
        others = churn()
        assert is_invalid(function.__str__) and is_invalid(inner.__str__) and others


@case
def what_moves_keeps_its_new_module():
    for move in (
        lambda op, module: module.body.append(op),
        lambda op, module: op.move_before(module.body.operations[0]),
        lambda op, module: ir.InsertionPoint(module.body).insert(op.detach_from_parent()),
    ):
        function = first(program(), FUNC)
        inner = first(function, ADD)
        move(function, ir.Module.parse("module { module {} }"))
        others = churn()
        assert ADD in str(function) and ADD in str(inner) and others


@case
def what_is_inside_a_detached_operation_keeps_it():
    module = program()
    inner = first(module, ADD)
    first(module, FUNC).detach_from_parent()
    others = churn()
    assert ADD in str(inner) and others


@case
def a_pattern_caches_a_constant():
    def run(use, **options):
        cache = []

        @mp.pattern(MUL)
        def decrement(op):
            if not cache:
                one = {"value": ir.IntegerAttr.get(op.result.type, 1)}
                cache.append(ir.Operation.create(CONSTANT, [op.result.type], [], one).result)
            return use(op.operands[0], cache[0])

        step = mp.pattern_pass([decrement], **options)
        passes.pipeline(program(1), [step, "canonicalize"])
        others = churn()
        with pytest.raises((RuntimeError, ValueError), match=r"invalidated|in another module"):
            passes.pipeline(program(1), [step])
        assert others

    for fold in (True, False):
        run(lambda a, one: ir.Operation.create(SUB, [a.type], [a, one]), fold=fold)
        run(lambda a, one: ir.Operation.create(SUB, [a.type], [one, one]), fold=fold)
        run(lambda a, one: one, fold=fold)


def main():
    for name, function in CASES.items():
        error = ""
        try:
            with new_context(), ir.Location.unknown():
                function()
        except BaseException:
            error = traceback.format_exc()
        print(json.dumps([name, error]), flush=True)
