"""The guard. The passes are in `guard_cases.py`, and all run in one process, which must live."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import mlir_passes as mp
from guard_cases import CORRECT, MISTAKES
from mlir_passes import passes
from mlir_passes.host.backends.base import is_valid
from support import MUL, host, ir, new_context, program, run_script


@pytest.fixture(scope="module")
def process():
    return run_script("import guard_cases; guard_cases.main()", check=False)


@pytest.fixture(scope="module")
def outcomes(process):
    return {name: rest for name, *rest in map(json.loads, process.stdout.splitlines())}


def test_the_process_exits_cleanly(process):
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_an_error_that_names_the_pass(outcomes, name):
    error, _ = outcomes[name]
    for fragment in (f"pass {name!r}", *MISTAKES[name][1]):
        assert fragment in error


@pytest.mark.parametrize("name", CORRECT)
def test_it_simply_works(outcomes, name):
    assert outcomes[name] == [None, CORRECT[name][1]]


def test_without_the_guard_a_pass_that_erases_its_operation_gets_only_our_error():
    result = run_script("""
        with new_context(), mp.PassContext(guard=False):
            try:
                passes.pipeline(program(), [mp.Step(lambda op: op.erase(), op_name=FUNC)])
            except RuntimeError as error:
                print(error)
    """)
    assert "erased or moved the operation that it runs on" in result.stdout
    assert result.stderr == ""


def test_what_a_pass_keeps_can_be_read_after_the_run():
    result = run_script("""
        import gc
        from guard_cases import block, get, open_context, parse

        def keep(op):
            kept.extend([get(op, "dead").clone(ip=False), get(op, "x"), get(op, "loop").result])
            for name in ("use", "loop"):
                get(op, name).erase()

        with open_context() as context:
            kept = []
            passes.pipeline(parse(context), [keep])
            gc.collect()
            others = [parse(context) for _ in range(20)]
            for each in kept:
                try:
                    # CUTLASS has a subclass of `Value` that prints as "?".
                    text = ir.Value.__str__(each) if isinstance(each, ir.Value) else str(each)
                    print(text.split('"')[1])
                except RuntimeError:
                    print("invalid")
    """)
    lines = result.stdout.split()
    assert (
        lines[:2] == ["invalid"] * 2 if host.is_before_22 else lines == ["t.dead", "t.x", "t.loop"]
    )
    assert result.stderr == ""


def test_an_operation_may_be_detached_in_one_pass_and_inserted_in_the_next(module):
    def take(op):
        kept.append(mp.find(op, MUL)[1].detach_from_parent())

    def put(op):
        ir.InsertionPoint(mp.find(op, "*")[4]).insert(kept.pop())

    kept, before = [], str(module)
    assert str(passes.pipeline(module, [take, put])) == before


def test_each_thread_of_a_parallel_pass_is_guarded():
    result = run_script("""
        import time

        def rewrite(op):
            for each in mp.find(op, ADD):
                time.sleep(0.001)
                mp.replace(each, each.operands[0])
                assert each.name == ADD
            if symbol(op) == wrong:
                mp.find(op, MUL)[0].erase()

        with new_context(threads=True):
            manager = mp.PassManager().add(rewrite, op_name=FUNC, parallel=True)
            for wrong in ("f7", None):
                try:
                    manager.run(module := program(40))
                    print(mp.op_counts(module)[ADD])
                except RuntimeError as error:
                    print(f"pass 'rewrite' cannot erase '{MUL}'" in str(error))
    """)
    assert (result.stdout, result.stderr) == ("True\n0\n", "")


def test_other_threads_and_code_outside_a_pass_get_the_hosts_own_methods(module):
    def erase_frees():
        with new_context():
            other = program()
            dead = mp.find(other, MUL)[1]
            dead.erase()
            return not is_valid(dead)

    def body(op):
        with ThreadPoolExecutor(1) as pool:
            seen.append(pool.submit(erase_frees).result())
        (dead := mp.find(op, MUL)[1]).erase()
        seen.append(dead.name)

    seen = []
    passes.pipeline(module, [body])
    assert [*seen, erase_frees()] == [True, MUL, True]


def test_random_changes_never_kill_the_process():
    result = run_script("import mutations; mutations.main(range(600))", timeout=300, check=False)
    *seeds, endings = result.stdout.splitlines()
    assert result.returncode == 0, f"after seed {endings}\n{result.stderr[-3000:]}"
    assert len(seeds) == 600
    assert endings.split()[-2:] == ["RuntimeError", "passed"] and "PassFailure" in endings
