"""Running passes, against the host's own PassManager."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator
from typing import Any

from harness import Row, arithmetic, compare, ratio
from mlir import ir
from mlir.dialects import func
from mlir.passmanager import PassManager as HostManager

import mlir_passes as mp

PIPELINE = "builtin.module(func.func(canonicalize,cse,sccp,loop-invariant-code-motion),symbol-dce)"


def _native() -> Iterator[Row]:
    def host(module: Any) -> None:
        HostManager.parse(PIPELINE).run(module.operation)

    def ours(module: Any) -> None:
        mp.PassManager.parse(PIPELINE).run(module)

    def timed(module: Any) -> None:
        mp.PassManager.parse(PIPELINE).run(module, [mp.instruments.PassTimingInstrument()])

    large = arithmetic(30_000)
    base, plain, observed = compare(
        host, ours, timed, setup=lambda: ir.Module.parse(large), rounds=41
    )
    yield ratio("native pipeline, 30,000 operations: ours / host's", plain, base, at_most=1.05)
    yield ratio("the same with the timing instrument: ours / host's", observed, base, at_most=1.25)

    # Trailing blanks make each text new, so that no earlier parse or check of it is reused.
    blanks = ("".join(b) for b in itertools.product(" \t\n", repeat=8))

    def unseen(module: Any) -> None:
        mp.PassManager.parse(PIPELINE + next(blanks)).run(module)

    small = arithmetic(50, 50)
    base, again, first = compare(
        host, ours, unseen, setup=lambda: ir.Module.parse(small), rounds=1001
    )
    name = "parse and run on 50 operations"
    yield ratio(f"{name}, repeated text: ours / host's", again, base, at_most=1.1)
    yield ratio(f"{name}, new text each time: ours / host's", first, base, at_most=1.5)

    base, again = compare(
        lambda module: HostManager.parse("builtin.module(cse)").run(module.operation),
        lambda module: mp.PassManager.parse("builtin.module(cse)").run(module),
        setup=lambda: ir.Module.parse(small),
        rounds=1001,
    )
    yield ratio(f"{name}, `cse` alone: ours / host's", again, base, at_most=1.5)


def _per_function() -> Iterator[Row]:
    def body(function: Any) -> None:
        function.attributes["sym_name"]

    def loop(module: Any, pass_: Any) -> None:
        for op in module.regions[0].blocks[0].operations:
            if isinstance(op, func.FuncOp):
                body(op)

    host = HostManager("builtin.module")
    host.add(loop)
    ours = mp.PassManager("builtin.module").add(body, op_name="func.func")
    module = ir.Module.parse(arithmetic(30_000, 10))
    base, nested = compare(
        lambda _: host.run(module.operation), lambda _: ours.run(module), rounds=101
    )
    name = "Python pass on 3,000 functions: ours / a loop in the host's Python pass"
    yield ratio(name, nested, base, at_most=1)

    for manager in (host, ours):
        manager.enable_verifier(False)
    base, nested = compare(
        lambda _: host.run(module.operation), lambda _: ours.run(module), rounds=101
    )
    yield ratio("the same with the verifier off", nested, base, at_most=1)


def _find() -> Iterator[Row]:
    module = ir.Module.parse(arithmetic(100_000))

    def walk(_: None) -> list[Any]:
        found = []

        def visit(op: Any) -> Any:
            if op.name == "arith.divsi":
                found.append(op)
            return advance

        advance = ir.WalkResult.ADVANCE
        module.operation.walk(visit)
        return found

    assert len(walk(None)) == len(mp.find(module, "arith.divsi")) == 1000
    base, ours = compare(walk, lambda _: mp.find(module, "arith.divsi"))
    yield ratio("finding 1% of 100,000 operations: `op.walk` / `find`", base, ours, at_least=10)


def _parallel() -> Iterator[Row]:
    data, module = bytes(4 << 20), ir.Module.parse(arithmetic(640, 10))

    def body(function: Any) -> None:
        hashlib.sha256(data)

    one, many = (mp.PassManager().add(body, op_name="func.func", parallel=p) for p in (False, True))
    serial, parallel = compare(lambda _: one.run(module), lambda _: many.run(module))
    yield ratio("a body that releases the GIL: serial / `parallel`", serial, parallel, at_least=1.6)


def measure() -> Iterator[Row]:
    with ir.Context():
        for rows in (_native, _per_function, _find, _parallel):
            yield from rows()
