"""One rewrite, `divsi` to `divui`, with this library, with the host's bindings and with xDSL."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from bench_patterns import find_and_rewrite, make_unsigned
from harness import Row, arithmetic, compare, ratio
from mlir import ir
from mlir.dialects import arith
from mlir.passmanager import PassManager as HostManager
from xdsl.context import Context
from xdsl.dialects import arith as xarith
from xdsl.dialects import builtin, func
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import Rewriter
from xdsl.transforms.common_subexpression_elimination import cse

import mlir_passes as mp
from mlir_passes import passes


def _hosts(op: Any, pass_: Any) -> None:
    if hasattr(ir, "get_ops_of_type"):
        return make_unsigned(ir.get_ops_of_type(op, arith.DivSIOp))
    found, advance = [], ir.WalkResult.ADVANCE

    def visit(inner: Any) -> Any:
        if inner.name == "arith.divsi":
            found.append(inner)
        return advance

    op.walk(visit)
    make_unsigned(found)


def _job_with_us(text: str) -> str:
    return str(passes.pipeline(ir.Module.parse(text), [find_and_rewrite, passes.CSE]))


def _job_with_xdsl(text: str) -> str:
    context = Context()
    for dialect in (builtin.Builtin, func.Func, xarith.Arith):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    # A plain walk is quicker than xDSL's pattern driver, and nothing is verified.
    for op in [op for op in module.walk() if isinstance(op, xarith.DivSIOp)]:
        Rewriter.replace_op(op, xarith.DivUIOp(op.lhs, op.rhs))
    cse(module)
    Printer(output := io.StringIO()).print_op(module)
    return output.getvalue()


def measure() -> Iterator[Row]:
    with ir.Context():
        large, host, ours = (
            arithmetic(100_000),
            HostManager(),
            mp.PassManager().add(find_and_rewrite),
        )
        host.add(_hosts)
        base, time = compare(
            lambda module: host.run(module.operation),
            ours.run,
            setup=lambda: ir.Module.parse(large),
        )
        how = "get_ops_of_type" if hasattr(ir, "get_ops_of_type") else "op.walk"
        name = f"rewriting 1% of 100,000 operations: host's Python pass with `{how}` / ours"
        yield ratio(name, base, time, at_least=3)

        text = arithmetic(10_000)
        results = (
            mp.op_counts(ir.Module.parse(job(text))) for job in (_job_with_us, _job_with_xdsl)
        )
        assert next(results) == next(results)
        base, time = compare(_job_with_xdsl, _job_with_us, setup=lambda: text, rounds=5)
        name = "parse, rewrite, CSE and print 10,000 operations: xDSL / ours"
        yield ratio(name, base, time, at_least=20)
