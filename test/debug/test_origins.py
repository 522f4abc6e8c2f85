"""Which lines of the report an operation is followed to."""

import base64
import json
import zlib

import pytest

import mlir_passes as mp
from mlir_passes.debug.tracing.report_data import report_data
from support import HOST, ir

pytestmark = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func")

CALLS = """
func.func private @square(%a: i32) -> i32 {
  %0 = arith.muli %a, %a : i32 loc(callsite("model.py":1:1 at "main.py":9:9))
  return %0 : i32
}
func.func @f(%a: i32) -> i32 {
  %0 = call @square(%a) : (i32) -> i32 loc("call"("a, b.py":2:1))
  %1 = arith.addi %0, %a : i32 loc(callsite("model.py":3:1 at "main.py":9:9))
  %2 = arith.divui %1, %a : i32 loc(fused<"why">["model.py":4:1, "model.py":5:1])
  %3 = arith.xori %2, %1 : i32 loc(unknown)
  return %3 : i32
}"""


def origins(trace):
    """The names of the origins of each `arith` operation after the last step."""

    def unpacked(text):
        return zlib.decompress(base64.b64decode(text)).decode()

    data = report_data(trace, None)
    names, listing = json.loads(unpacked(data["origins"])), data["listings"][-1]
    pairs = zip(
        unpacked(listing["text"]).split("\n"), json.loads(unpacked(listing["origins"])), strict=True
    )
    return {line.split()[2]: [names[n] for n in own] for line, own in pairs if "arith." in line}


@pytest.mark.skipif(HOST == "jaxlib.mlir", reason="its inliner drops the location of the call")
def test_an_inlined_operation_comes_from_its_own_line_and_from_the_call(context):
    assert origins(mp.trace(ir.Module.parse(CALLS), "inline")) == {
        "arith.muli": ["model.py:1:1", "a, b.py:2:1"],
        "arith.addi": ["model.py:3:1"],
        "arith.divui": ["model.py:4:1", "model.py:5:1"],
        "arith.xori": [],
    }
