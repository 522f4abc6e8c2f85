"""The built-in runner functions, against MLIR's own libraries under its own `mlir-runner`."""

import glob
import re
import shutil

import ml_dtypes  # noqa: F401
import numpy as np
import pytest

import mlir_passes as mp
from command import cli, run
from support import HOST, ir, needs_execution_engine, run_script

pytestmark = needs_execution_engine

LIBRARIES = sorted(glob.glob("/usr/lib/llvm-22/lib/libmlir_*runner_utils.so.*"))
needs_runner = pytest.mark.skipif(
    not (shutil.which("mlir-runner-22") and LIBRARIES), reason="needs Debian's mlir-22-tools"
)
LOWERING = """--convert-vector-to-scf --expand-strided-metadata --lower-affine --convert-scf-to-cf
    --convert-to-llvm --reconcile-unrealized-casts""".split()  # noqa: SIM905

ELEMENTS = {
    "I8": ("i8", "int8"),
    "I16": ("i16", "int16"),
    "I32": ("i32", "int32"),
    "I64": ("i64", "int64"),
    "Ind": ("index", "int64"),
    "F16": ("f16", "float16"),
    "BF16": ("bf16", "bfloat16"),
    "F32": ("f32", "float32"),
    "F64": ("f64", "float64"),
    "C32": ("complex<f32>", "complex64"),
    "C64": ("complex<f64>", "complex128"),
}
FLOATS = [0, -0.0, 1.5, 1e-7, 6e-5, 65504, 1234567, 100000, np.inf, -np.inf, np.nan, -np.nan]
INTEGERS = [65, 66, 10, 32, 1, 127, 48, 0, 99, 100, 101, 102]


class Program:
    """A `main` that calls runner functions."""

    def __init__(self, c_interface):
        self.c_interface, self.top, self.body = c_interface, {}, []

    def value(self, text, kind):
        self.body.append(f"%v{len(self.body)} = {text}")
        return f"%v{len(self.body) - 1}", kind

    def constant(self, number, kind):
        return self.value(f"arith.constant {number} : {kind}", kind)

    def memref(self, suffix, shape, scale=1):
        element, dtype = ELEMENTS[suffix]
        values = np.array(INTEGERS if dtype.startswith("int") else FLOATS) * scale
        with np.errstate(all="ignore"):
            values = values - 2j if suffix[0] == "C" else values if suffix == "I8" else -values
            data = np.resize(values, shape).astype(dtype).tobytes().hex()
        name, kind = f"@g{len(self.top)}", f"memref<{'x'.join([*map(str, shape), element])}>"
        self.top[name] = f'memref.global "private" {name} : {kind} = dense<"0x{data}">'
        return self.value(f"memref.get_global {name} : {kind}", kind)

    def cast(self, memref, to=None):
        to = to or re.sub(r"<(\d+x)*", "<*x", re.sub(", strided.*", ">", memref[1]), count=1)
        return self.value(f"memref.cast {memref[0]} : {memref[1]} to {to}", to)

    def call(self, name, *operands, result="()"):
        names, kinds = (", ".join(operand[i] for operand in operands) for i in (0, 1))
        attributes = "attributes {llvm.emit_c_interface}" * (self.c_interface and "memref" in kinds)
        self.top[name] = f"func.func private @{name}({kinds}) -> {result} {attributes}"
        text = f"call @{name}({names}) : ({kinds}) -> {result}"
        return self.body.append(text) if result == "()" else self.value(text, result)

    def print(self, value):
        self.body.append("vector.print {} : {}".format(*value))

    def __str__(self):
        return "\n".join([*self.top.values(), "func.func @main() {", *self.body, "return }"])


def printing(c_interface):
    """MLIR's libraries have the narrow types and `verifyMemRef` only behind the C interface."""
    p = Program(c_interface)
    for suffix in ELEMENTS:
        is_narrow = suffix in ("I8", "I16", "F16", "BF16")
        if is_narrow and not c_interface:
            continue
        for shape in [(), (1,), (12,), (3, 4), (1, 2, 1), (2, 3, 2, 2)]:
            p.call(f"printMemref{suffix}", p.cast(p.memref(suffix, shape)))
        got, other = (p.cast(p.memref(suffix, (2, 9), scale)) for scale in (1, -1))
        for expected in (got, other, p.cast(p.memref(suffix, (3,)))):
            if c_interface:
                p.print(p.call(f"verifyMemRef{suffix}", got, expected, result="i64"))
        if c_interface and "16" not in suffix:
            p.call(f"printMemrefShape{suffix}", got)
            p.call(f"printMemref1d{suffix}", p.memref(suffix, (3,)))

    whole, kind = p.memref("F32", (4, 6)), "memref<2x3xf32, strided<[12, 2], offset: 7>>"
    part = p.value(f"memref.subview {whole[0]}[1, 1] [2, 3] [2, 2] : {whole[1]} to {kind}", kind)
    copy = p.memref("F32", (2, 3))
    p.body.append(f"memref.copy {part[0]}, {copy[0]} : {kind} to {copy[1]}")
    for each in (part, copy):
        p.call("printMemrefF32", p.cast(each))
    for element, number in (
        ("f16", 0.1),
        ("bf16", 3.14),
        ("f32", 1e10),
        ("f64", 1 / 3),
        ("i8", -3),
        ("index", -1),
        ("i1", 1),
    ):
        p.print(p.constant(f"dense<{number}>", f"vector<2x2x{element}>"))
    p.body.append('vector.print str "héllo\\n"')
    p.call("printFlops", p.constant("1.5e9", "f64"))
    generator = p.call("rtsrand", p.constant(7, "index"), result="!llvm.ptr")
    for most in (10, 2**40):
        p.print(p.call("rtrand", generator, p.constant(most, "index"), result="index"))
    if c_interface:
        for rank in (0, 2, 3, 4):
            p.call(f"printMemref{rank}dF32", p.memref("F32", (2,) * rank))
        order = p.memref("I64", (9,))
        p.call("shuffle", order, generator)
        p.call("printMemrefI64", p.cast(order))
        p.call("stdSortI64", p.constant(5, "index"), order)
        p.call("printMemrefI64", p.cast(order))
        kind = "memref<1x2xvector<4x4xf32>>"
        vectors, zero = p.value(f"memref.alloca() : {kind}", kind), p.constant(0, "index")
        vector = p.constant(f"dense<{np.arange(16.0).reshape(4, 4).tolist()}>", "vector<4x4xf32>")
        for at in (zero, p.constant(1, "index")):
            p.body.append(f"memref.store {vector[0]}, {vectors[0]}[{zero[0]}, {at[0]}] : {kind}")
        p.call("printMemrefVector4x4xf32", vectors)
    p.call("rtdrand", generator)
    return str(p)


def masked(result):
    streams = result.data, result.err.encode()
    return result.status, *(re.sub(rb"base@ = 0x\w+", b"base", s).split(b"\n") for s in streams)


def under_mlir_runner(source, *flags):
    lowered = run(["mlir-opt-22", *LOWERING], source)
    assert lowered.status == 0, lowered.err
    return run(["mlir-runner-22", f"-shared-libs={','.join(LIBRARIES)}", *flags], lowered.data)


@needs_runner
@pytest.mark.parametrize("c_interface", [False, True])
def test_the_output_is_mlir_runners(c_interface):
    source = printing(c_interface)
    expected = masked(under_mlir_runner(source, "-entry-point-result=void"))
    assert expected[0] == 0 and len(expected[1]) > 100
    assert masked(cli("run", "--host", HOST, *LOWERING, text=source)) == expected


@needs_runner
@pytest.mark.parametrize(
    ("kind", "number"),
    [("f32", "-42.125"), ("f32", "0xFF800000"), ("f32", "0xFFC00000"), ("i32", -7), ("i64", 2**40)],
)
def test_the_result_is_printed_as_mlir_runner_does(kind, number):
    source = f"""func.func @entry() -> {kind} {{
      %0 = arith.constant {number} : {kind}
      vector.print %0 : {kind}
      return %0 : {kind}
    }}"""
    flags = "-e", "entry", f"-entry-point-result={kind}", "-O3"
    ours = cli("run", "--host", HOST, f"-shared-libs={','.join(LIBRARIES)}", *flags, text=source)
    # mlir-runner has a buffer for the result and another for the rest, and flushes the first first.
    assert sorted(ours.out.split()) == sorted(under_mlir_runner(source, *flags).out.split())
    assert ours.status == 0 and ours.out.count("\n") == 2


def test_what_mlirs_libraries_have_only_behind_the_c_interface(context, capsys):
    p = Program(c_interface=False)
    first, second = (p.memref("I16", (2,), scale) for scale in (1, 2))
    p.call("printMemref1dI16", first)
    p.print(p.call("verifyMemRefI16", p.cast(first), p.cast(second), result="i64"))
    mp.jit(ir.Module.parse(str(p))).main()
    out, err = capsys.readouterr()
    assert out.endswith("sizes = [2] strides = [1] data = \n[-65,  -66]\n2\n")
    assert err == "-65 != -130 offset = 0\n-66 != -132 offset = 1\n"


SPEAKER = """
llvm.mlir.global internal constant @format("%d%%\\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @rtclock() -> f64
func.func private @python()
func.func @f(%n: i32) -> f64 {
  vector.print %n : i32
  call @python() : () -> ()
  %0 = llvm.mlir.addressof @format : !llvm.ptr
  %1 = llvm.call @printf(%0, %n) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %2 = call @rtclock() : () -> f64
  return %2 : f64
}"""


def test_printing_goes_to_sys_stdout(context, capsys):
    f = mp.jit(ir.Module.parse(SPEAKER), symbols={"python": lambda: print("between")}).f
    assert 0 < f(3) <= f(4)
    assert capsys.readouterr().out == "3\nbetween\n3%4\nbetween\n4%"


def test_printing_keeps_its_place_in_a_pipe():
    result = run_script(
        f"""
        with new_context():
            f = mp.jit(ir.Module.parse({SPEAKER!r}), symbols={{"python": lambda: print("b")}}).f
        print("a")
        f(1)
        print("c")
    """,
        env={"PYTHONUNBUFFERED": ""},
    )
    assert result.stdout == "a\n1\nb\n1%c\n"
