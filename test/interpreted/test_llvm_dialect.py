"""A program means the same before and after it is lowered to the LLVM dialect."""

import pytest
from interpreting import interpreted, needs_dialects

import mlir_passes as mp
from mlir_passes import passes
from support import ir, needs_mlir_22, needs_passes

pytestmark = needs_dialects("llvm.func")

PROGRAM = """
memref.global "private" @table : memref<2x2xi16> = dense<[[1, -2], [300, 4]]>
func.func @f(%n: index, %x: f32) -> (i64, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %table = memref.get_global @table : memref<2x2xi16>
  %heap = memref.alloc(%n) {alignment = 64} : memref<?xi64>
  %stack = memref.alloca(%n) : memref<?xi64>
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.andi %i, %c1 : index
    %short = memref.load %table[%j, %c0] : memref<2x2xi16>
    %long = arith.extsi %short : i16 to i64
    %bits = math.ctlz %long : i64
    memref.store %bits, %heap[%i] : memref<?xi64> }
  memref.copy %heap, %stack : memref<?xi64> to memref<?xi64>
  memref.dealloc %heap : memref<?xi64>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i64 {
    %v = memref.load %stack[%i] : memref<?xi64>
    %t, %carry = arith.addui_extended %s, %v : i64, i1
    scf.yield %t : i64 }
  %lanes = vector.broadcast %x : f32 to vector<3xf32>
  %roots = math.sqrt %lanes : vector<3xf32>
  %total = vector.reduction <add>, %roots : vector<3xf32> into f32
  vector.print %roots : vector<3xf32>
  vector.print str "done\\n"
  return %sum, %total : i64, f32
}"""


@needs_passes("convert-vector-to-llvm", "convert-to-llvm", "finalize-memref-to-llvm")
def test_a_lowered_program(context, capsys):
    module = ir.Module.parse(PROGRAM)
    for _ in ("before", "after"):
        assert mp.interpret(module).f(3, 4.0) == (63 + 55 + 63, 6.0)
        assert capsys.readouterr().out.startswith("( 2, 2, 2 )\ndone\n")
        passes.pipeline(
            module,
            "convert-vector-to-scf,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,"
            "reconcile-unrealized-casts",
        )
    assert {name.partition(".")[0] for name in mp.op_counts(module)} == {"llvm"}


def test_undefined_behaviour(context):
    f = interpreted("""llvm.func @f(%i: i32, %x: i8) -> i8 {
      %two = llvm.mlir.constant(2 : i32) : i32
      %p = llvm.alloca %two x !llvm.struct<(i8, i32)> : (i32) -> !llvm.ptr
      %q = llvm.getelementptr %p[1, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i32)>
      llvm.store %two, %q : i32, !llvm.ptr
      %at = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i8
      %byte = llvm.load %at : !llvm.ptr -> i8
      %r = llvm.add %byte, %x overflow<nsw> : i8
      llvm.return %r : i8 }""").f
    assert f(12, 1) == 3
    for arguments, message in (
        ((12, 127), "overflowed in spite of nsw"),
        ((11, 1), "never written"),
        ((16, 1), "it uses 1 bytes at offset 16, of 16"),
    ):
        with pytest.raises(mp.UndefinedBehavior, match=message):
            f(*arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("sadd.sat", (32000, 1000), 32767),
        ("usub.sat", (3, 4), 0),
        ("fshl", (0x1234, 0x5678, 20), 0x2345),
        ("fshr", (0x1234, 0x5678, 4), 0x4567),
        ("bswap", (0x1234,), 0x3412),
        ("bitreverse", (0x1234,), 0x2C48),
    ],
)
def test_intrinsics(context, name, arguments, expected):
    values, types = ", ".join(f"%a{n}" for n in range(len(arguments))), ["i16"] * len(arguments)
    f = interpreted(f"""llvm.func @f({values.replace(",", ": i16,")}: i16) -> i16 {{
      %r = "llvm.intr.{name}"({values}) : ({", ".join(types)}) -> i16
      llvm.return %r : i16 }}""").f
    assert f(*arguments) == expected


@needs_mlir_22
def test_constructors_are_refused(context):
    with pytest.raises(mp.Error, match="nothing runs when a module is loaded"):
        interpreted("""llvm.func @f() { llvm.return }
          llvm.mlir.global_ctors ctors = [@f], priorities = [0 : i32], data = [#llvm.zero]""")


def test_a_pointer_cannot_be_passed(context):
    with pytest.raises(mp.Error, match="interpret it before it is lowered to LLVM"):
        interpreted("llvm.func @f(%p: !llvm.ptr) { llvm.return }").f(0)
