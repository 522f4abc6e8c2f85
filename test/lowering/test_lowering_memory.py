"""Programs on buffers: who frees them, what they share, and the stack."""

import numpy as np
import pytest
from lowered import calls, check, dialects, floats, main

import mlir_passes as mp
from mlir_passes import passes
from support import ROOT, host, ir, needs_execution_engine, needs_mlir_22, run_script, sample

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

M = "memref<4xf32>"
START = "%zero = arith.constant 0 : index %one = arith.constant 1 : index"


def test_openmp():
    module = passes.pipeline(sample("up_parallel_rows.mlir"), "convert-scf-to-openmp")
    for pipeline in "lower-to-llvm", mp.find_lowering(module):
        assert dialects(passes.pipeline(host.clone(module), pipeline)) == {"llvm", "omp"}


def prefetching():
    return main(
        f"(%x: {M}) -> f32",
        f"""
        %t = memref.alloc() : {M}
        %own = memref.alloc() : {M}
        affine.prefetch %x[2], read, locality<3>, data : {M}
        linalg.add ins(%x, %x : {M}, {M}) outs(%t : {M})
        linalg.add ins(%t, %x : {M}, {M}) outs(%own : {M})
        %0 = affine.load %own[2] : {M}
        memref.dealloc %own : {M}
        return %0 : f32""",
    )


def test_a_prefetch_leaks_nothing():
    x = floats(4)
    check(prefetching(), [x], 3 * x[2])
    lowered = passes.pipeline(prefetching())
    assert calls(lowered, "malloc") == calls(lowered, "free") == 2


def test_the_marks_of_manual_memory_are_valid_text():
    half = str(passes.pipeline(prefetching(), to="bufferize"))
    rest = passes.pipeline(ir.Module.parse(half), after="bufferize")
    assert str(rest) == str(passes.pipeline(prefetching()))


@needs_mlir_22
def test_a_stored_pipeline_hides_functions_from_mlirs_deallocation():
    stored = (ROOT / "test/release/cfeb99a/lower-to-llvm.txt").read_text()
    lowered = passes.pipeline(prefetching(), stored)
    assert calls(lowered, "malloc") == calls(lowered, "free") == 2


@pytest.mark.parametrize("source", ["%x", "%global"])
def test_a_function_that_returns_a_buffer_returns_no_copy(source):
    module = main(
        f"(%x: {M}) -> f32",
        f"""{START}
        %seven = arith.constant 7.0 : f32
        %global = memref.get_global @numbers : {M}
        %same = call @same(%x) : ({M}) -> {M}
        memref.store %seven, %same[%one] : {M}
        %0 = memref.load {source}[%one] : {M}
        return %0 : f32""",
        f"""
        memref.global "private" @numbers : {M} = dense<1.0>
        func.func private @same(%x: {M}) -> {M} {{
          %global = memref.get_global @numbers : {M}
          return {source} : {M}
        }}""",
    )
    check(module, [floats(4)], 7)


def test_returning_a_view():
    x, view = floats(4), "memref<2xf32, strided<[2], offset: 1>>"
    body = f"%0 = memref.subview %x[1] [2] [2] : {M} to {view} return %0 : {view}"
    check(main(f"(%x: {M}) -> {view}", body), [x], x[1::2])


def test_a_buffer_that_is_kept_in_another():
    module = main(
        "() -> f32",
        f"""{START}
        %box = memref.alloca() : memref<{M}>
        call @fill(%box) : (memref<{M}>) -> ()
        %inner = memref.load %box[] : memref<{M}>
        %0 = memref.load %inner[%zero] : {M}
        memref.dealloc %inner : {M}
        return %0 : f32""",
        f"""func.func private @fill(%box: memref<{M}>) {{
          %new = memref.alloc() : {M}
          %seven = arith.constant 7.0 : f32
          linalg.fill ins(%seven : f32) outs(%new : {M})
          memref.store %new, %box[] : memref<{M}>
          return
        }}""",
    )
    check(module, [], 7)
    assert calls(passes.pipeline(module), "free") == 1


def test_a_program_that_is_partly_in_the_llvm_dialect():
    x = floats(4)
    module = main(
        f"(%x: {M}) -> f32",
        f"""
        %copy = memref.alloc() : {M}
        memref.copy %x, %copy : {M} to {M}
        %address = memref.extract_aligned_pointer_as_index %copy : {M} -> index
        %number = arith.index_cast %address : index to i64
        %pointer = llvm.inttoptr %number : i64 to !llvm.ptr
        llvm.fence seq_cst
        %0 = llvm.call @second(%pointer) : (!llvm.ptr) -> f32
        %1 = math.exp %0 : f32
        %2 = llvm.call @tanhf(%1) : (f32) -> f32
        memref.dealloc %copy : {M}
        return %2 : f32""",
        """
        llvm.func @tanhf(f32) -> f32
        llvm.func @second(%p: !llvm.ptr) -> f32 {
          %q = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, f32
          %0 = llvm.load %q : !llvm.ptr -> f32
          %1 = math.erf %0 : f32
          %2 = arith.addf %0, %0 : f32
          llvm.return %2 : f32
        }""",
    )
    check(module, [x], np.tanh(np.exp(2 * x[1])))


def test_atomics():
    x = floats(4)
    module = main(
        f"(%x: {M}) -> {M}",
        f"""{START}
        %old = memref.generic_atomic_rmw %x[%one] : {M} {{
        ^bb0(%value: f32):
          %next = math.exp %value : f32
          memref.atomic_yield %next : f32
        }}
        %0 = memref.atomic_rmw mulf %old, %x[%zero] : (f32, {M}) -> f32
        return %x : {M}""",
    )
    check(module, [x], [x[0] * x[1], np.exp(x[1]), *x[2:]])


@pytest.mark.parametrize("extra", ["", "llvm.fence seq_cst"], ids=["managed", "manual"])
def test_growing_a_buffer_in_a_loop_of_branches(extra):
    module = main(
        "(%n: index) -> memref<?xindex>",
        f"""{START} {extra}
        %first = memref.alloc(%one) : memref<?xindex>
        cf.br ^loop(%zero, %first : index, memref<?xindex>)
      ^loop(%i: index, %old: memref<?xindex>):
        %size = arith.addi %i, %one : index
        %new = memref.realloc %old(%size) : memref<?xindex> to memref<?xindex>
        memref.store %i, %new[%i] : memref<?xindex>
        %more = arith.cmpi slt, %size, %n : index
        cf.cond_br %more, ^loop(%size, %new : index, memref<?xindex>), ^done
      ^done:
        return %new : memref<?xindex>""",
    )
    check(module, [9], np.arange(9))


def test_recursion_with_two_returns():
    module = main(
        "(%n: index) -> index",
        f"""{START}
        %ends = arith.cmpi eq, %n, %zero : index
        cf.cond_br %ends, ^last, ^more
      ^last:
        return %one : index
      ^more:
        %less = arith.subi %n, %one : index
        %rest = call @main(%less) : (index) -> index
        %0 = arith.muli %n, %rest : index
        return %0 : index""",
    )
    check(module, [5], 120)


def test_a_layout_that_is_not_strided():
    tiled = "memref<4xf32, affine_map<(i) -> (i mod 2, i floordiv 2)>>"
    module = main(
        f"(%x: {M}) -> f32",
        f"""
        %t = memref.alloc() : {tiled}
        affine.for %i = 0 to 4 {{
          %v = affine.load %x[%i] : {M}
          affine.store %v, %t[%i] : {tiled}
        }}
        %0 = affine.load %t[2] : {tiled}
        return %0 : f32""",
    )
    check(module, [np.float32([1, 2, 3, 4])], 3)


def test_loops_do_not_grow_the_stack():
    script = '''
    import sys
    sys.path.append(f"{ROOT}/test/lowering")
    from lowered import main
    STEP = """
        %buffer = {alloca}
        %any = memref.cast %buffer : {kind} to memref<*xindex>
        memref.store %i, %buffer[%one] : {kind}
        func.call @add(%any, %sum) : (memref<*xindex>, memref<index>) -> ()"""
    ADD = """func.func private @add(%any: memref<*xindex>, %sum: memref<index>) {
        %buffer = memref.cast %any : memref<*xindex> to memref<?xindex>
        %a = affine.load %buffer[1] : memref<?xindex>
        %b = memref.load %sum[] : memref<index>
        %c = arith.addi %a, %b : index
        memref.store %c, %sum[] : memref<index>
        return
    }"""
    FOR = "scf.for %i = %zero to %n step %one { BODY }"
    LOOPS = [
        FOR,
        "scf.parallel (%i) = (%zero) to (%n) step (%one) { BODY }",
        FOR.replace("BODY", "memref.alloca_scope {scf.for %j = %zero to %one step %one {BODY}}"),
        """scf.while (%i = %zero) : (index) -> index { BODY
            %next = arith.addi %i, %one : index
            %more = arith.cmpi slt, %next, %n : index
            scf.condition(%more) %next : index
        } do { ^bb0(%j: index): scf.yield %j : index }""",
    ]
    with new_context():
        for loop in LOOPS:
            for size, kind in ("", "memref<64xindex>"), ("%size", "memref<?xindex>"):
                step = STEP.format(alloca=f"memref.alloca({size}) : {kind}", kind=kind)
                body = f"""
                    %zero = arith.constant 0 : index
                    %one = arith.constant 1 : index
                    %sum = memref.alloca() : memref<index>
                    memref.store %zero, %sum[] : memref<index>
                    {loop.replace("BODY", step)}
                    %0 = memref.load %sum[] : memref<index>
                    return %0 : index"""
                module = main("(%n: index, %size: index) -> index", body, ADD)
                assert mp.jit(module, opt_level=0).main(10**6, 64) == sum(range(10**6))
    '''
    run_script(script)


ASYNC = f"""{START}
    %t = memref.alloc() : {M}
    %token = async.execute {{
      linalg.add ins(%x, %x : {M}, {M}) outs(%t : {M})
      async.yield
    }}
    %done, %value = async.execute [%token] -> !async.value<f32> {{
      %v = memref.load %t[%one] : {M}
      async.yield %v : f32
    }}
    %0 = async.await %value : !async.value<f32>
    memref.dealloc %t : {M}
    return %0 : f32"""


def test_async():
    module = main(f"(%x: {M}) -> f32", ASYNC)
    for pipeline in "lower-to-llvm", mp.find_lowering(module):
        lowered = passes.pipeline(host.clone(module), pipeline)
        assert dialects(lowered) == {"llvm"}
        assert calls(lowered, "mlirAsyncRuntimeExecute") == 2
