"""`pattern_pass` against the host's two drivers and xDSL's, and what the guard costs."""

from __future__ import annotations

import multiprocessing
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from harness import Row, arithmetic, compare, peak_bytes, ratio
from mlir import ir, rewrite
from mlir.dialects import arith
from mlir.passmanager import PassManager as HostManager

import mlir_passes as mp

SIZE = 100_000


def _program(operations: int) -> str:
    """Two operations in three are additions, and one in 100 adds to a quotient."""
    lines = arithmetic(operations).replace("arith.muli", "arith.addi").splitlines()
    for number, line in enumerate(lines):
        if "divsi" in line:
            lines[number + 1] = lines[number + 1].replace("xori", "addi")
    return "\n".join(lines)


def _to_or(op: Any) -> Any:
    return arith.ori(op.lhs, op.rhs)


def _is_of_a_quotient(op: Any) -> bool:
    owner = op.lhs.owner
    return not isinstance(owner, ir.Block) and owner.name == "arith.divsi"


def _some_to_or(op: Any) -> Any:
    return arith.ori(op.lhs, op.rhs) if _is_of_a_quotient(op) else None


def _host_to_or(op: Any, rewriter: Any) -> bool:
    with rewriter.ip, op.location:
        rewriter.replace_op(op, arith.OrIOp(op.lhs, op.rhs))
    return False


def _host_some_to_or(op: Any, rewriter: Any) -> bool:
    return _host_to_or(op, rewriter) if _is_of_a_quotient(op) else True


_FILTERED = mp.pattern("arith.addi", operands=["arith.divsi"])(_to_or)
_INSIDE = mp.pattern("arith.addi")(_some_to_or)
_EVERY = mp.pattern("arith.addi")(_to_or)
# Our pattern, the host's, and the targets against the walk driver and the greedy driver.
_CASES = {
    "1% match, by `operands=`": (_FILTERED, _host_some_to_or, 0.4, 0.4),
    "1% match, by a test in the function": (_INSIDE, _host_some_to_or, 1.5, 1),
    "every root is rewritten": (_EVERY, _host_to_or, 1.5, 1),
}


def _host_pass(driver: Callable[[Any, Any], None], function: Any) -> Callable[[Any], None]:
    """As one of the host's passes, so that both sides verify the result."""
    patterns = rewrite.RewritePatternSet()
    patterns.add(arith.AddIOp, function)
    frozen, manager = patterns.freeze(), HostManager()
    manager.add(lambda op, pass_: driver(op, frozen))
    return lambda module: manager.run(module.operation)


def _xdsl_seconds(text: str) -> float:
    """One walk of its rewriter. Nothing is verified."""
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, func
    from xdsl.parser import Parser
    from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

    class Theirs(RewritePattern):
        def match_and_rewrite(self, op: Any, rewriter: Any, /) -> None:
            if isinstance(op, arith.AddiOp) and isinstance(op.lhs.owner, arith.DivSIOp):
                rewriter.replace_op(op, arith.OrIOp(op.lhs, op.rhs))

    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    copies = [module.clone(), module.clone(), module.clone(), module]
    walker = PatternRewriteWalker(Theirs(), apply_recursively=False)
    (seconds,) = compare(walker.rewrite_module, setup=copies.pop, rounds=3)
    return seconds


def _seconds(case: str, side: str, fold: bool) -> tuple[float, Counter[str]]:
    """The time of one run of one side, and the operations that it leaves."""
    ours, theirs, *_ = _CASES[case]
    with ir.Context():
        if side == "ours":
            run = mp.PassManager().add(mp.pattern_pass([ours], fold=fold)).run
        elif fold:
            run = _host_pass(rewrite.apply_patterns_and_fold_greedily, theirs)
        else:
            run = _host_pass(rewrite.walk_and_apply_patterns, theirs)
        run(ir.Module.parse(_program(100)))
        module = ir.Module.parse(_program(SIZE))
        start = time.perf_counter()
        run(module)
        return time.perf_counter() - start, mp.op_counts(module)


def _patterns() -> Iterator[Row]:
    """The sides take turns in two processes, so that the host's runs without our wrappers."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as ours, ProcessPoolExecutor(1, spawn) as hosts:
        for case, (_, _, *targets) in _CASES.items():
            for fold, target in zip((False, True), targets, strict=True):
                samples = []
                for _ in range(7):
                    mine, my_result = ours.submit(_seconds, case, "ours", fold).result()
                    theirs, their_result = hosts.submit(_seconds, case, "host", fold).result()
                    assert my_result == their_result and my_result["arith.ori"] >= SIZE // 100
                    samples.append((mine, theirs))
                times = map(statistics.median, zip(*samples, strict=True))
                sides = "ours / greedy driver" if fold else "ours with `fold=False` / walk driver"
                yield ratio(f"100,000 operations, {case}: {sides}", *times, at_most=target)

    small = _program(SIZE // 10)
    theirs = _xdsl_seconds(small)
    for case, (pattern, *_) in list(_CASES.items())[:2]:
        run = mp.PassManager().add(mp.pattern_pass([pattern], fold=False)).run
        (seconds,) = compare(run, setup=lambda: ir.Module.parse(small))
        name = f"10,000 operations, {case}: xDSL's one walk / ours with `fold=False`"
        yield ratio(name, theirs, seconds)


def make_unsigned(divisions: list[Any]) -> None:
    for division in divisions:
        with ir.InsertionPoint(division):
            new = arith.divui(*division.operands, loc=division.location)
        division.result.replace_all_uses_with(new)
        division.erase()


def find_and_rewrite(op: Any) -> None:
    make_unsigned(mp.find(op, "arith.divsi"))


def _rewrite_all(op: Any) -> None:
    for old in mp.find(op, "arith.*"):
        with ir.InsertionPoint(old):
            new = arith.ori(*old.operands, loc=old.location)
        old.result.replace_all_uses_with(new)
        old.erase()


def _read(op: Any) -> None:
    for function in mp.find(op, "func.func"):
        for each in function.regions[0].blocks[0]:
            len(each.operands)


def _guard() -> Iterator[Row]:
    module = ir.Module.parse(arithmetic(SIZE))
    for name, body, limit in (
        ("rewriting 1% of", find_and_rewrite, 1.15),
        ("rewriting all of", _rewrite_all, 1.3),
        ("reading", _read, 1.05),
    ):
        manager = mp.PassManager().add(body)

        def unguarded(module: Any, manager: Any = manager) -> None:
            with mp.PassContext(guard=False):
                manager.run(module)

        times = compare(manager.run, unguarded, setup=lambda: module.operation.clone(ip=False))
        yield ratio(f"{name} 100,000 operations: with the guard / without", *times, at_most=limit)


def _erase(count: int) -> tuple[float, int]:
    """The seconds and the bytes that it takes, beyond the IR."""

    def erase_all(op: Any) -> None:
        for each in reversed(mp.find(op, "arith.*")):
            each.erase()

    with ir.Context():
        module = ir.Module.create(ir.Location.unknown())
        text = arithmetic(100).replace("return %v97", "return %a")
        function = ir.Operation.parse(text)
        for number in range(count // 100):
            copy = function.clone(ip=ir.InsertionPoint(module.body))
            copy.attributes["sym_name"] = ir.StringAttr.get(f"f{number}")
        mp.passes.pipeline(function, [erase_all])
        before, start = peak_bytes(), time.process_time()
        mp.passes.pipeline(module, [erase_all])
        return time.process_time() - start, peak_bytes() - before


def _erasures() -> Iterator[Row]:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        few, many = pool.map(_erase, (SIZE, 10 * SIZE))
    name = "erasing 1,000,000 operations / 100,000"
    yield ratio(f"{name}: time", many[0], few[0], at_most=13)
    detail = f"{many[1] >> 20} MB / {few[1] >> 20} MB"
    yield Row(f"{name}: added memory", many[1] / few[1], detail, at_most=13)


def measure() -> Iterator[Row]:
    with ir.Context():
        yield from _patterns()
        yield from _guard()
    yield from _erasures()
