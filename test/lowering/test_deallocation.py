"""What the lowering allocates for tensors is freed once, after its last use."""

import ctypes.util

import numpy as np
import pytest
from heap import T, Writer, counting
from lowered import dialects

import mlir_passes as mp
from mlir_passes import passes
from support import IS_DEFAULT_HOST, ir, needs_execution_engine, needs_mlir_22, sample

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

X, Y = np.float32([1, 10, 100, 1000]), np.float32([7, 70, 700, 7000])
M = "memref<4xf32>"
START = "%zero = arith.constant 0 : index %one = arith.constant 1 : index"


def test_random_programs():
    names = [f"f{seed}" for seed in range(8 if IS_DEFAULT_HOST else 3)]
    module = ir.Module.parse("".join(Writer(name).program(name) for name in names))
    leaking = mp.get_pipeline("lower-to-llvm").remove("deallocate", "mp-drop-self-copies")
    program, reference = counting(module), mp.jit(module, leaking, opt_level=0)
    for name in names:
        for bits in range(16):
            assert program[name](X, Y, bits) == reference[name](X, Y, bits), (name, bits)
            assert program.live_blocks() == 0, (name, bits)


def doubling(inside="", others=""):
    """`@main` doubles a tensor `%n` times, each time in a new buffer, and through a call."""
    return ir.Module.parse(f"""{others}
    func.func private @double(%x: {T}) -> {T} {{
      %blank = tensor.empty() : {T}
      %0 = linalg.add ins(%x, %x : {T}, {T}) outs(%blank : {T}) -> {T}
      return %0 : {T}
    }}
    func.func @main(%x: {T}, %n: index) -> f32 {{ {START}
      %last = scf.for %i = %zero to %n step %one iter_args(%old = %x) -> {T} {{
        %new = func.call @double(%old) : ({T}) -> {T}
        {inside}
        scf.yield %new : {T}
      }}
      %0 = tensor.extract %last[%one] : {T}
      return %0 : f32
    }}""")


NEIGHBOURS = {
    "llvm elsewhere": (
        "",
        "func.func @g(%a: i32) -> i32 { %0 = llvm.add %a, %a : i32 return %0 : i32 }",
    ),
    "llvm here": ("llvm.fence seq_cst", ""),
    "a returned global": (
        f"%table = func.call @table() : () -> {M}",
        f"""memref.global "private" @numbers : {M} = dense<1.0>
        func.func private @table() -> {M} {{
          %0 = memref.get_global @numbers : {M} return %0 : {M} }}""",
    ),
    "manual memory": (
        f"""%own = memref.alloc() : {M}
        %box = memref.alloca() : memref<{M}>
        memref.store %own, %box[] : memref<{M}>
        %same = memref.load %box[] : memref<{M}>
        %address = memref.extract_aligned_pointer_as_index %same : {M} -> index
        memref.dealloc %same : {M}""",
        "",
    ),
    "a task": (
        f"""%token = async.execute {{
          %sum = arith.addf %new, %new : {T}
          %v = tensor.extract %sum[%one] : {T}
          %is_number = arith.cmpf ord, %v, %v : f32
          cf.assert %is_number, "the buffer has been freed"
          async.yield
        }}""",
        "",
    ),
}


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_whatever_else_the_module_holds(neighbour):
    program = counting(doubling(*NEIGHBOURS[neighbour]))
    for rounds in 0, 1, 5:
        assert program.main(X, rounds) == 10 * 2**rounds
        assert program.live_blocks() == 0


@needs_mlir_22
def test_a_buffer_is_freed_after_its_last_use():
    steps = "".join(f"%x{n + 1} = call @double(%x{n}) : ({T}) -> {T}\n" for n in range(9))
    chain = f"func.func @chain(%x0: {T}) -> {T} {{ {steps} return %x9 : {T} }}"
    module = passes.pipeline(doubling(others=chain), to="deallocate")
    names = [op.name for op in mp.find(mp.find(module, "func.func")[0], "*")]
    assert names[:5] == ["func.call", "func.call", "memref.dealloc", "func.call", "memref.dealloc"]


def test_a_loop_of_branches():
    module = ir.Module.parse(f"""func.func @main(%n: index) -> f32 {{ {START}
        %half = arith.constant 0.5 : f32
        %first = memref.alloc() : {M}
        linalg.fill ins(%half : f32) outs(%first : {M})
        cf.br ^test(%zero, %first : index, {M})
      ^test(%i: index, %old: {M}):
        %more = arith.cmpi slt, %i, %n : index
        cf.cond_br %more, ^body, ^done
      ^body:
        %new = memref.alloc() : {M}
        linalg.add ins(%old, %old : {M}, {M}) outs(%new : {M})
        %next = arith.addi %i, %one : index
        cf.br ^test(%next, %new : index, {M})
      ^done:
        %0 = memref.load %old[%one] : {M}
        return %0 : f32
    }}""")
    program = counting(module)
    assert [program.main(0), program.main(4), program.live_blocks()] == [0.5, 8, 0]


ENCODINGS = {
    "CSR": "(i, j) -> (i : dense, j : compressed)",
    "CSC": "(i, j) -> (j : dense, i : compressed)",
    "COO": "(i, j) -> (i : compressed(nonunique), j : singleton)",
}


@pytest.mark.parametrize("encoding", ENCODINGS if IS_DEFAULT_HOST else ["CSR"])
def test_sparse_tensors_are_freed_and_a_sparse_argument_is_not_written(encoding):
    dense = "tensor<9x7xf32>"
    sparse = f"tensor<9x7xf32, #sparse_tensor.encoding<{{map = {ENCODINGS[encoding]}}}>>"
    # The values are looked at through a buffer, of which bufferization does not know the origin.
    module = ir.Module.parse(f"""
    func.func @double(%s: {sparse}) -> {sparse} {{
      %0 = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}} outs(%s : {sparse}) {{
      ^bb0(%x: f32):
        %y = arith.addf %x, %x : f32
        linalg.yield %y : f32
      }} -> {sparse}
      return %0 : {sparse}
    }}
    func.func @main(%a: {dense}) -> (f32, f32) {{ {START}
      %s = sparse_tensor.convert %a : {dense} to {sparse}
      %values = sparse_tensor.values %s : {sparse} to memref<?xf32>
      %twice = call @double(%s) : ({sparse}) -> {sparse}
      %back = sparse_tensor.convert %twice : {sparse} to {dense}
      %old = memref.load %values[%zero] : memref<?xf32>
      %new = tensor.extract %back[%one, %one] : {dense}
      return %old, %new : f32, f32
    }}""")
    program = counting(module)
    assert program.main(np.arange(1, 64, dtype=np.float32).reshape(9, 7)) == (1, 18)
    assert program.live_blocks() == 0


def test_openmp_just_before_branches():
    lowering = mp.get_pipeline("lower-to-llvm")
    lowering = lowering.insert_before("convert-scf-to-cf", "convert-scf-to-openmp")
    module = sample("up_parallel_rows.mlir")
    if library := ctypes.util.find_library("omp"):
        x, sums = np.arange(30, dtype=np.float32).reshape(6, 5), np.zeros(6, np.float32)
        mp.jit(module, lowering, shared_libs=[library]).row_sums(x, sums)
        assert sums.tolist() == x.sum(1).tolist()
    assert dialects(passes.pipeline(module, lowering)) == {"llvm", "omp"}
