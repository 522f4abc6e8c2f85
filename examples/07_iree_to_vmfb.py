"""Runs a Python pass between two of IREE's phases, compiles to a `.vmfb`, and runs that.

Needs `pip install iree-base-compiler iree-base-runtime`.
"""

from pathlib import Path

import iree.runtime
import numpy as np
from iree.compiler import api, compile_str, ir
from iree.compiler.api.ctypes_dl import PipelineType
from iree.compiler.dialects import arith

import mlir_passes as mp
from mlir_passes import passes

MODEL = """
func.func @square(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = arith.mulf %x, %x : tensor<8xf32>
  return %0 : tensor<8xf32>
}
"""
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]


def saturate(op: ir.Operation) -> None:
    """Caps each product at 6. By now they are scalars, inside `linalg.generic`."""
    for product in mp.find(op, "arith.mulf"):
        with ir.InsertionPoint(product), product.location:
            cap = arith.constant(product.result.type, 6.0)
            mp.replace(product, arith.minimumf(arith.mulf(*product.operands), cap))


def after_any_phase(path: str) -> None:
    """Stops `iree-compile` after a phase, and starts it again from there."""
    halfway = compile_str(MODEL, extra_args=[*FLAGS, "--compile-to=flow"])
    module = ir.Module.parse(halfway, mp.new_context("iree.compiler"))
    passes.pipeline(module, [saturate, "cse"])
    text = module.operation.get_asm(enable_debug_info=True)
    Path(path).write_bytes(compile_str(text, extra_args=[*FLAGS, "--compile-from=flow"]))


def in_a_session(path: str) -> None:
    """Stays in this process, and never prints or parses the IR in between."""
    session = api.Session()
    session.set_flags(*FLAGS)
    module = ir.Module.parse(MODEL, session.context)
    invocation = session.invocation()
    invocation.enable_console_diagnostics()
    invocation.import_module(module.operation)  # IREE borrows it, and changes it in place.

    if not invocation.execute(PipelineType.IREE_COMPILER_PIPELINE_PRECOMPILE):
        raise RuntimeError("IREE's first phases failed")
    passes.pipeline(module, [saturate, "cse"])
    if not invocation.execute():
        raise RuntimeError("IREE's later phases failed")

    with api.Output.open_file(path) as output:
        invocation.output_vm_bytecode(output)
        output.keep()


x = np.arange(8, dtype=np.float32)
for compile_to in (after_any_phase, in_a_session):
    path = f"{compile_to.__name__}.vmfb"
    compile_to(path)
    program = iree.runtime.load_vm_flatbuffer_file(path, driver="local-sync")
    got = program.square(x).to_host()
    np.testing.assert_array_equal(got, np.minimum(x * x, 6))
    print(f"from {path}: {got}")
