"""The `ml_program` dialect. A token has no contents: it only orders the operations of a graph."""

from __future__ import annotations

import numpy as np

from ....ir.attributes import as_elements, attribute
from ....ir.symbols import name_of
from ..core.operation import Op, Run, operation, read_constant, returning, yields
from ..core.values import Value, is_array, poison_of, rearranged
from ..errors import Undefined, Unsupported

yields("ml_program.return", "ml_program.output")

_TOKEN = ()


@operation("ml_program.subgraph", graph=True)
def subgraph(op: Op) -> Run:
    return lambda: None


@operation("ml_program.token")
def token(op: Op) -> Run:
    return lambda: _TOKEN


@operation("ml_program.global_load", "ml_program.global_load_const", "ml_program.global_load_graph")
def global_load(op: Op) -> Run:
    symbol, initial = op.symbol("global"), None
    if (found := attribute(symbol, "value")) is not None:
        if as_elements(found) is None and str(found).startswith("#ml_program.extern"):
            raise Unsupported(f"@{name_of(symbol)} is not defined in this module")
        initial = read_constant(found, op.type)
    elif op.type.shape is not None and None not in op.type.shape:
        initial = poison_of(op.origin("read a global that was never written"), op.type)

    def run(*tokens: Value) -> list[Value]:
        if (value := op.runtime.globals.get(symbol, initial)) is None:
            raise Undefined(f"reads @{name_of(symbol)}, which has neither a value nor a shape")
        return [value, _TOKEN]

    return returning(op, run)


@operation("ml_program.global_store", "ml_program.global_store_graph")
def global_store(op: Op) -> Run:
    symbol, element = op.symbol("global"), op.operand_types[0].element

    def run(value: Value, *tokens: Value) -> Value:
        # A tensor may be the caller's own array, which can change before the next call.
        kept = rearranged(np.copy, element, value) if is_array(value) else value
        op.runtime.globals[symbol] = kept
        return _TOKEN

    return run
