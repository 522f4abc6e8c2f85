"""`mlir-passes run`. test/execution compares its output with `mlir-runner`'s."""

import re

import ml_dtypes
import numpy as np
import pytest

from command import cli, on_one_host, refusal
from mlir_passes.cli.console.errors import CommandError
from mlir_passes.cli.loading.values import as_literal, read_value
from mlir_passes.execution.value_types import scalar_type
from support import HOST, host, needs_default_host, needs_execution_engine, source

SCALE = """
func.func @scale(%t: tensor<2x?xf32>, %k: f32, %m: memref<2xbf16>) -> (tensor<2x?xf32>, f32) {
  %0 = arith.addf %t, %t : tensor<2x?xf32>
  %1 = arith.truncf %k : f32 to bf16
  linalg.fill ins(%1 : bf16) outs(%m : memref<2xbf16>)
  return %0, %k : tensor<2x?xf32>, f32
}
func.func private @check(%ok: i1) -> i32 {
  %0 = arith.constant 7 : i32
  vector.print %0 : i32
  cf.assert %ok, "not ok"
  return %0 : i32
}"""
INPUTS = "--input=2x2xf32=1,2,3,4", "--input=1.5", "--input=2xbf16"


def run(*arguments, text=SCALE, **options):
    return cli("run", "--host", HOST, *arguments, text=text, **options)


def test_it_interprets_if_asked_to_or_if_the_host_cannot_compile():
    flags = ["--interpret"] * (not needs_execution_engine.args[0])
    assert run(*flags, "--input=3", "--input=4", text=source(1)).out == "49\n"


@on_one_host
def test_interpreting_stops_at_undefined_behaviour():
    text = source(1).replace("arith.muli", "arith.divsi")
    result = run("--interpret", "--input=0", "--input=0", text=text)
    assert "'arith.divsi' at <stdin>:4:8 divides by zero" in refusal(result)


@needs_execution_engine
def test_checks_and_the_object_file(tmp_path):
    (tmp_path / "read.mlir").write_text("""func.func @read_beyond(%m: memref<4xi32>) -> i32 {
      %part = memref.subview %m[0][2][1] : memref<4xi32> to memref<2xi32, strided<[1]>>
      %3 = arith.constant 3 : index
      %0 = memref.load %part[%3] : memref<2xi32, strided<[1]>>
      return %0 : i32
    }""")
    flags = "read.mlir", "--input=4xi32=5,6,7,8", "--dump-object-file"
    message = refusal(run(*flags, cwd=tmp_path))
    assert "read.mlir:4:12: error: out-of-bounds access: index 3 in dimension 0" in message
    assert refusal(run(*flags[:2], "--lower-to-llvm", cwd=tmp_path)) == message
    assert run(*flags, "--no-checks", "--object-filename=a.o", cwd=tmp_path).out == "8\n"
    checked, unchecked = ((tmp_path / name).read_bytes() for name in ("read.mlir.o", "a.o"))
    assert b"read_beyond" in checked and b"out-of-bounds" in checked
    assert b"read_beyond" in unchecked and b"out-of-bounds" not in unchecked
    assert b"mlir_passes" not in checked


@needs_execution_engine
@pytest.mark.parametrize("passes", [[], ["--to=bufferize"], ["-lower-to-llvm", "--O2"]])
def test_it_lowers_whatever_is_left(passes):
    result = run(*passes, *INPUTS)
    assert (result.out, result.err) == ("2x2xf32=2.0,4.0,6.0,8.0\nf32=1.5\n", "")


@needs_execution_engine
def test_files_in_and_out(tmp_path):
    array = np.arange(6, dtype=np.float32).reshape(3, 2).T
    np.save(tmp_path / "a.npy", array)
    np.save(tmp_path / "m.npy", np.zeros(2, ml_dtypes.bfloat16))
    flags = "--input @a.npy --input=f32=3 --input=@m.npy --output=@b.npy --output= --output @m.npy"
    result = run(*flags.split(), cwd=tmp_path)
    assert (result.status, result.out, result.err) == (0, "", "")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), 2 * array, strict=True)
    assert np.load(tmp_path / "m.npy").view(ml_dtypes.bfloat16).tolist() == [3, 3]


@needs_execution_engine
def test_a_failed_assertion_follows_what_was_printed():
    assert run("-e", "check", "--input=true").out == "7\n7\n"
    result = run("-e", "check", "--input=false")
    assert (result.status, result.out) == (1, "7\n")
    assert result.err == (
        "mlir-passes: error: an assertion failed in @check\n<stdin>:11:3: error: not ok\n"
    )


@needs_default_host
def test_llvms_matrix_flags():
    text = """llvm.func @main() -> f32 {
      %a = llvm.mlir.constant(dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>) : vector<4xf32>
      %b = llvm.mlir.constant(dense<[0.0, 1.0]> : vector<2xf32>) : vector<2xf32>
      %0 = llvm.intr.matrix.multiply %a, %b
        {lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 1 : i32}
        : (vector<4xf32>, vector<2xf32>) -> vector<2xf32>
      %first = llvm.mlir.constant(0 : i32) : i32
      %1 = llvm.extractelement %0[%first : i32] : vector<2xf32>
      llvm.return %1 : f32
    }"""
    flags = "-enable-matrix", "-matrix-default-layout=row-major"
    assert run(*flags, text=text).out == "2.000000e+00\n"


@needs_execution_engine
@pytest.mark.skipif(not host.is_before_22, reason="this MLIR has no vector.flat_transpose")
def test_a_row_major_operation_is_left_to_llvm():
    text = """func.func @main() {
      %a = arith.constant dense<[0, 1, 2, 3, 4, 5]> : vector<6xi32>
      %0 = vector.flat_transpose %a {rows = 2 : i32, columns = 3 : i32}
        : vector<6xi32> -> vector<6xi32>
      vector.print %0 : vector<6xi32>
      return
    }"""
    flags = "-enable-matrix", "-matrix-default-layout=row-major"
    assert "only after --convert-vector-to-llvm" in refusal(run(*flags, text=text))
    lowered = run("-convert-vector-to-scf", "-convert-vector-to-llvm", *flags, text=text)
    assert lowered.out == "( 0, 3, 1, 4, 2, 5 )\n"


@on_one_host
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-e", "scales"], "entry point not found: there is no @scales\ndid you mean 'scale'?"),
        ([], "needs 3 --input, got 0"),
        ([*INPUTS, "--entry-point-result=void"], "--entry-point-result=void does not fit @scale("),
        ([*INPUTS, *["--output=-"] * 4], "has values for 3 --output, got 4"),
        ([*INPUTS, "--output=out.npy"], "--output takes @FILE.npy"),
        (["--input=2x2xf64=0", *INPUTS[1:]], "argument 1 of @scale must be tensor<2x?xf32>"),
        (["--dump-object-file"], "needs --object-filename when the input is no file"),
        ([*INPUTS, "--shared-libs=none.so"], "cannot load a shared library"),
    ],
)
def test_mistakes(flags, message):
    assert message in refusal(run(*flags))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2x2xf32=1,2,3,4", np.array([[1, 2], [3, 4]], np.float32)),
        (" 2x2xi8 = [1 2] [-3 0x10]\r\n", np.array([[1, 2], [-3, 16]], np.int8)),
        ("3xui64=18446744073709551615", np.full(3, 2**64 - 1, np.uint64)),
        ("2xf64", np.zeros(2)),
        ("0xf16=", np.zeros(0, np.float16)),
        ("2xi1=true,0", np.array([True, False])),
        ("2xbf16=inf,0.1", np.array([np.inf, 0.1], ml_dtypes.bfloat16)),
        ("complex<f32>=1-2j", np.array(1 - 2j, np.complex64)),
    ],
)
def test_literals(text, expected):
    np.testing.assert_array_equal(read_value(text), expected, strict=True)
    kind = scalar_type(re.sub(r"^(\d+x)*", "", text.partition("=")[0].strip()))
    np.testing.assert_array_equal(read_value(as_literal(kind, expected)), expected, strict=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2xf32=1,2,3", "2xf32 needs 2 values, or one for all, and has 3"),
        ("2xf32=1,two", "'two' is not a number"),
        ("f32=0x7FC00000", "could be a float's value or its bits"),
        ("i8=1.5", "must be i8"),
        ("ui8=-1", "from 0 to 255"),
        ("?xf32=1", "cannot read the value"),
        ("a.npy", "write @FILE.npy"),
        ("99999x99999xf32", "too many for a literal"),
        ("@nothing.npy", "cannot open input file 'nothing.npy'"),
        (f"@{__file__}", "is not an array in NumPy's .npy format"),
    ],
)
def test_wrong_values(text, message):
    with pytest.raises(CommandError) as caught:
        read_value(text)
    assert message in str(caught.value)


@needs_default_host
def test_a_pass_that_builds_a_dialect_which_it_does_not_declare():
    text = """func.func @main(%m: memref<?xf32>, %i: index) -> f32 {
      %view = memref.subview %m[%i] [1] [1]
        : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
      %zero = arith.constant 0 : index
      %0 = memref.load %view[%zero] : memref<1xf32, strided<[1], offset: ?>>
      return %0 : f32
    }"""
    flags = "--generate-runtime-verification", "--input=2xf32=1,2"
    assert run(*flags, "--input=1", text=text).out == "2.000000e+00\n"
    assert "out-of-bounds" in run(*flags, "--input=2", text=text).err
