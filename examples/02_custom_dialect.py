"""A dialect of its own, from its definition in IRDL to running code. See docs/tutorial.md."""

import ctypes

from mlir import ir
from mlir.dialects import arith, irdl
from mlir.execution_engine import ExecutionEngine

import mlir_passes as mp
from mlir_passes import passes

DIALECT = """
irdl.dialect @calc {
  irdl.operation @pow {
    %f64 = irdl.is f64
    %exponent = irdl.base "#builtin.integer"
    irdl.operands(base: %f64)
    irdl.results(result: %f64)
    irdl.attributes {"exponent" = %exponent}
  }
  irdl.operation @mean {
    %f64 = irdl.is f64
    irdl.operands(lhs: %f64, rhs: %f64)
    irdl.results(result: %f64)
  }
}
"""

PROGRAM = """
func.func @main(%x: f64, %y: f64) -> f64 attributes {llvm.emit_c_interface} {
  %0 = "calc.pow"(%x) {exponent = 2} : (f64) -> f64
  %1 = "calc.pow"(%0) {exponent = 3} : (f64) -> f64
  %2 = "calc.mean"(%1, %y) : (f64, f64) -> f64
  return %2 : f64
}
"""


def replace(op: ir.Operation, value: ir.Value) -> None:
    op.result.replace_all_uses_with(value)
    op.erase()


@mp.python_pass(op_name="func.func")
def merge_powers(function: ir.Operation) -> None:
    """Rewrites (x**a)**b as x**(a*b)."""
    for outer in mp.find(function, "calc.pow"):
        base = outer.operands[0]
        if isinstance(base.owner, ir.Block) or base.owner.operation.name != "calc.pow":
            continue
        inner, exponent = base.owner.operation, outer.attributes["exponent"]
        product = exponent.value * inner.attributes["exponent"].value
        outer.attributes["exponent"] = ir.IntegerAttr.get(exponent.type, product)
        outer.operands[0] = inner.operands[0]
        if not any(base.uses):
            inner.erase()


@mp.python_pass(op_name="func.func")
def calc_to_arith(function: ir.Operation, pass_: mp.ExternalPass, *, limit: int = 16) -> None:
    """Lowers the dialect, with a multiplication for each unit of an exponent up to `limit`."""
    for op in mp.find(function, "calc.*"):
        with ir.InsertionPoint(op), op.location:
            if op.name == "calc.mean":
                half = arith.constant(op.result.type, 0.5)
                replace(op, arith.mulf(arith.addf(*op.operands), half))
            elif 0 <= (exponent := op.attributes["exponent"].value) <= limit:
                value = arith.constant(op.result.type, 1.0)
                for _ in range(exponent):
                    value = arith.mulf(value, op.operands[0])
                replace(op, value)
            else:
                pass_.signal_pass_failure(f"the exponent is not in 0..{limit}", at=op)


mp.register_pipeline(
    mp.Pipeline([merge_powers, calc_to_arith(limit=8), "lower-to-llvm"], name="calc-to-llvm")
)

with ir.Context():
    irdl.load_dialects(ir.Module.parse(DIALECT))
    module = ir.Module.parse(PROGRAM)

    passes.pipeline(module, "calc-to-llvm", to=passes.MERGE_POWERS)
    print(module)
    passes.pipeline(module, "calc-to-llvm", after=passes.MERGE_POWERS, to=passes.CALC_TO_ARITH)
    print(dict(mp.op_counts(module)))
    passes.pipeline(module, "calc-to-llvm", after=passes.CALC_TO_ARITH)

    x, y, result = (ctypes.pointer(ctypes.c_double(value)) for value in (2.0, 10.0, 0.0))
    engine = ExecutionEngine(module)
    engine.invoke("main", x, y, result)
    assert result[0] == (2.0**6 + 10.0) / 2
    print("mean((2**2)**3, 10) =", result[0])
