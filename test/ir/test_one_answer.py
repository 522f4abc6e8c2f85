"""What every room asks of the IR has one answer, in `ir/`."""

import re

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from support import HOST, ROOT, ir, needs_execution_engine, run_script

SOURCE = ROOT / "python" / "mlir_passes"

OWNED = {
    "visibility: see ir/symbols.py": r"sym_visibility",
    "a symbol's name: see ir/symbols.py": r'\["sym_name"\]\.value',
    "all attributes: see attributes_of": r"\]\.attr\b|\.name: \w+\.attr\b",
    "an operation's flags: see flags_of": r'"(overflowFlags|fastmathFlags)"|<fast>"\W+in\b',
    "moving blocks: see ir/editing.py": r"\.append_to\(",
    "the bytes of a constant: see ir/arrays.py": r"\b(dense_bytes|resource_bytes)\(",
    "the dtype of a type: see ir/dtypes.py": r"(np\.dtype\(f?.|ml_dtypes\.)(b?float|u?int)",
    "which host it is: ask host/ for a capability": r"is_before_22",
    "a hash of the IR: see ir/changes.py": r"backend\.fingerprint",
}


@pytest.mark.parametrize("what", OWNED)
def test_no_room_has_a_copy_of_its_own(what):
    paths = (path.relative_to(SOURCE) for path in SOURCE.rglob("*.py"))
    outside = [path for path in paths if path.parts[0] not in ("ir", "host")]
    assert [str(p) for p in outside if re.search(OWNED[what], (SOURCE / p).read_text())] == []


@needs_execution_engine
@pytest.mark.parametrize("visibility", ["", "public"])
def test_jit_leaves_the_argument_of_a_public_function_alone(context, visibility):
    program = mp.jit(
        ir.Module.parse(f"""
            func.func {visibility} @f(%x: tensor<2xi32>, %v: i32) -> tensor<2xi32> {{
              %zero = arith.constant 0 : index
              %y = tensor.insert %v into %x[%zero] : tensor<2xi32>
              return %y : tensor<2xi32>
            }}
            func.func @other(%x: tensor<2xi32>) -> tensor<2xi32> {{ return %x : tensor<2xi32> }}""")
    )
    given = np.int32([1, 2])
    given.flags.writeable = False
    assert program.f(given, 9).tolist() == [9, 2]
    assert given.tolist() == [1, 2]


@pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func")
def test_every_tool_takes_a_large_complex_constant():
    result = run_script("""
        numbers = ", ".join(f"({n}.0, 1.0)" for n in range(200))
        module = ir.Module.parse(f'''
            func.func @f(%a: i32) -> (tensor<200xcomplex<f32>>, i32) {{
              %c = arith.constant dense<[{numbers}]> : tensor<200xcomplex<f32>>
              %0 = arith.addi %a, %a : i32
              %1 = arith.addi %a, %a : i32
              %2 = arith.muli %0, %1 : i32
              return %c, %2 : tensor<200xcomplex<f32>>, i32
            }}''', new_context())
        assert "arith.addi" in mp.trace(module, "cse")[0].diff()
        small = mp.shrink(module, is_bad=lambda op: mp.op_counts(op)["arith.constant"] > 0
                          and "complex" in str(op))
        assert "arith.muli" not in str(small)
        (constant,) = mp.find(module, "arith.constant")
        print(mp.constant(constant.attributes[0].attr)[199])
    """)
    assert result.stdout == "(199+1j)\n"


@needs_execution_engine
@pytest.mark.parametrize(("element", "dtype"), [("i4", ml_dtypes.int4), ("i2", ml_dtypes.int2)])
def test_a_constant_has_the_dtype_that_jit_gives(context, element, dtype):
    module = ir.Module.parse(f"""
        func.func @f() -> tensor<3x{element}> {{
          %c = arith.constant dense<[-2, 1, -1]> : tensor<3x{element}>
          return %c : tensor<3x{element}>
        }}""")
    read, computed = mp.constant(mp.find(module, "arith.constant")[0].result), mp.jit(module).f()
    assert read.dtype == computed.dtype == dtype
    assert read.tolist() == computed.tolist() == [-2, 1, -1]
