"""What a compiled program is linked with: Python functions, libraries, weights and runtimes."""

import gc
import math
import shutil
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.execution.compiled.linking.weights import take_weights
from mlir_passes.ir.arrays import from_array
from support import ir, needs_execution_engine, run_script

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

CALLER = """
func.func private @outside(f32, memref<?xi32>) -> (i8, memref<*xi32>) ATTRIBUTES
func.func @f(%x: f32, %m: memref<?xi32>) -> (i8, memref<*xi32>) {
  %0:2 = call @outside(%x, %m) : (f32, memref<?xi32>) -> (i8, memref<*xi32>)
  return %0#0, %0#1 : i8, memref<*xi32>
}"""
both_conventions = pytest.mark.parametrize(
    "caller",
    [CALLER.replace("ATTRIBUTES", text) for text in ("", "attributes {llvm.emit_c_interface}")],
    ids=["plain", "c-interface"],
)


def jit(source, **options):
    return mp.jit(ir.Module.parse(source), **options)


@both_conventions
def test_a_python_function_as_a_symbol(caller):
    kept = []

    def outside(x, array):
        kept.append(array)
        array += 1
        return int(x), np.outer(array, array)

    array = np.array([1, 2], np.int32)
    number, table = jit(caller, symbols={"outside": outside}).f(3.0, array)
    assert (number, table.tolist(), array.tolist()) == (3, [[4, 6], [6, 9]], [2, 3])
    assert not np.shares_memory(kept[0], array)


def test_what_a_symbol_raises_or_gets_wrong_reaches_the_caller():
    answers = iter([1, (1.5, [1]), (1, [2])])
    f = jit(CALLER.replace("ATTRIBUTES", ""), symbols={"outside": lambda *_: next(answers)}).f
    array = np.zeros(1, np.int32)
    with pytest.raises(TypeError, match="must return 2 results, got 1"):
        f(0, array)
    with pytest.raises(TypeError, match=r"result 1 of the symbol @outside must be i8, got 1\.5"):
        f(0, array)
    assert f(0, array)[1].tolist() == [2]
    with pytest.raises(StopIteration):
        f(0, array)


def test_a_symbol_may_call_the_program():
    source = """
    func.func private @again(i64) -> i64
    func.func @f(%n: i64) -> i64 {
      %0 = call @again(%n) : (i64) -> i64
      %1 = arith.muli %0, %n : i64
      return %1 : i64
    }"""
    program = jit(source, symbols={"again": lambda n: program.f(n - 1) if n > 1 else 1})
    assert program.f(5) == 120


@both_conventions
def test_a_missing_symbol_is_an_error_at_once(caller, capfd):
    with pytest.raises(mp.Error, match=r"missing symbol: outside\n.*nothing defines @outside"):
        jit(caller)
    assert capfd.readouterr().err == ""


def test_an_unused_symbol():
    with pytest.warns(mp.PipelineWarning, match="no external function 'unusd'"):
        assert list(jit("func.func private @unused()", symbols={"unusd": print})) == []


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_shared_library(tmp_path, capfd):
    library = tmp_path / "libmine.so"
    code = b"""#include <stdio.h>
        int jit_test_triple(int x) { printf("[C]"); return 3 * x; }
        void printOpen(void) { printf("<"); }"""
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=code, check=True)
    source = """
    func.func private @jit_test_triple(i32) -> i32
    func.func @f(%x: i32) -> i32 {
      vector.print punctuation <open>
      %0 = call @jit_test_triple(%x) : (i32) -> i32
      vector.print %0 : i32
      return %0 : i32
    }"""
    assert jit(source, shared_libs=[library, library]).f(2) == 6
    assert capfd.readouterr().out == "<[C]6\n"


def test_a_library_that_is_not_there(tmp_path):
    with pytest.raises(mp.Error, match=r"cannot load a shared library: .*nothing\.so"):
        jit("", shared_libs=tmp_path / "nothing.so")
    assert list(jit("", shared_libs=tmp_path / "libmlir_c_runner_utils.so")) == []  # Built in.


def test_arithmetic_that_llvm_leaves_to_a_library():
    source = """
    llvm.func @f(%x: f64, %n: i32, %a: i64) -> f64 {
      %0 = llvm.intr.powi(%x, %n) : (f64, i32) -> f64
      %1 = llvm.fptosi %0 : f64 to i128
      %2 = llvm.sext %a : i64 to i128
      %3 = llvm.sdiv %1, %2 : i128
      %4 = llvm.sitofp %3 : i128 to f64
      llvm.return %4 : f64
    }
    llvm.func @narrow(%x: f32) -> bf16 {
      %0 = llvm.fptrunc %x : f32 to bf16
      llvm.return %0 : bf16
    }"""
    program = jit(source)
    assert program.f(2, 100, 4) == 2.0**98
    for x in (1.00390625, 1.01171875, -3.1415, 3.4e38):
        assert program.narrow(x) == float(np.float32(x).astype(ml_dtypes.bfloat16))


@pytest.mark.skipif(sys.platform != "linux", reason="names a library of glibc")
def test_a_library_that_the_system_finds():
    source = """
    llvm.func @ns_get16(!llvm.ptr) -> i32
    llvm.func @f(%p: !llvm.ptr) -> i32 {
      %0 = llvm.call @ns_get16(%p) : (!llvm.ptr) -> i32
      llvm.return %0 : i32
    }"""
    data = np.array([1, 2], np.uint8)
    assert jit(source, shared_libs=["libresolv.so.2"]).f(data.ctypes.data) == 258


def test_names_of_the_c_library_are_the_programs_own():
    source = """
    func.func private @sin(f64) -> f64
    func.func @cos(%x: f64) -> (f64, f64) {
      %one = arith.constant 1.0 : f64
      %0 = math.cos %x : f64
      %1 = call @sin(%one) : (f64) -> f64
      return %0, %1 : f64, f64
    }"""
    assert jit(source, symbols={"sin": lambda x: 7}).cos(0) == (1, 7)


def test_a_thread_local_variable():
    source = """
    llvm.mlir.global internal thread_local @x(3 : i32) : i32
    llvm.func @f() -> i32 {
      %0 = llvm.mlir.addressof @x : !llvm.ptr
      %1 = llvm.load %0 : !llvm.ptr -> i32
      llvm.return %1 : i32
    }"""
    assert jit(source, opt_level=0).f() == 3


def test_constructors_and_destructors(capsys):
    functions = "".join(
        f"""llvm.func internal @{name}() {{
          %0 = llvm.mlir.constant({ord(name)} : i32) : i32
          %1 = llvm.call @putchar(%0) : (i32) -> i32
          llvm.return
        }}"""
        for name in "abz"
    )
    tables = "".join(
        f""""llvm.mlir.global_{kind}"() {{
          {kind} = [{", ".join(f"@{name}" for name in names)}],
          priorities = [{", ".join(f"{ord(name)} : i32" for name in names)}],
          data = [{", ".join(["#llvm.zero"] * len(names))}]
        }} : () -> ()"""
        for kind, names in (("ctors", "ba"), ("dtors", "z"))
    )
    others = "llvm.func @putchar(i32) -> i32  llvm.func @main() { llvm.return }"
    module = ir.Module.parse(f"{others} {functions} {tables}")
    program = mp.jit(module)
    assert capsys.readouterr().out == "ab"
    del program
    gc.collect()
    assert capsys.readouterr().out == "z"


@pytest.mark.parametrize("form", ["dense", "resource", "splat"])
def test_weights_stay_out_of_llvm(form):
    elements = {"f32": "float32", "bf16": "bfloat16", "i1": "bool", "i8": "int8", "index": "int64"}
    module, arrays = ir.Module.create(), {}
    for name, dtype in elements.items():
        kind = ir.Type.parse(f"tensor<30x20x{name}>")
        values = np.arange(600).reshape(30, 20) % 7 if form != "splat" else 3
        arrays[name] = np.broadcast_to(np.asarray(values).astype(dtype), (30, 20))
        function = ir.Operation.parse(f"""func.func @{name}() -> {kind} {{
          %0 = arith.constant dense_resource<none> : {kind}
          return %0 : {kind}
        }}""")
        value = from_array(arrays[name], kind, resource="w" if form == "resource" else None)
        mp.find(function, "arith.constant")[0].attributes["value"] = value
        module.body.append(function)
    program = mp.jit(module)
    for name, array in arrays.items():
        np.testing.assert_array_equal(program[name](), array, strict=True)
    weights = take_weights(mp.passes.pipeline(module))
    assert [each.ctypes.data % 64 for each in weights.values()] == [0] * len(elements)


def test_a_large_global_keeps_what_is_written_to_it():
    source = """
    memref.global "private" @state : memref<1000xcomplex<f32>> = dense<(1.0, 2.0)>
    func.func @swap(%new: complex<f32>) -> complex<f32> {
      %i = arith.constant 999 : index
      %m = memref.get_global @state : memref<1000xcomplex<f32>>
      %old = memref.load %m[%i] : memref<1000xcomplex<f32>>
      memref.store %new, %m[%i] : memref<1000xcomplex<f32>>
      return %old : complex<f32>
    }"""
    module = ir.Module.parse(source)
    first, second = mp.jit(module), mp.jit(module)
    assert [first.swap(3j), first.swap(0), second.swap(0)] == [1 + 2j, 3j, 1 + 2j]


def test_async_needs_no_library():
    source = """
    func.func @f(%x: f32, %ok: i1) -> f32 {
      %gate = async.runtime.create : !async.token
      %token, %value = async.execute [%gate] -> !async.value<f32> {
        cf.assert %ok, "not ok"
        %0 = arith.addf %x, %x : f32
        async.yield %0 : f32
      }
      %one = arith.constant 1 : index
      %group = async.create_group %one : !async.group
      %rank = async.add_to_group %token, %group : !async.token
      async.runtime.set_available %gate : !async.token
      async.await_all %group
      %1 = async.await %value : !async.value<f32>
      return %1 : f32
    }"""
    pipeline = """async-to-async-runtime, async-runtime-ref-counting, convert-async-to-llvm,
        convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts"""
    f = mp.jit(ir.Module.parse(source), pipeline).f
    assert f(2, True) == 4
    with pytest.raises(mp.Error, match="Awaited async operand is in error state"):
        f(2, False)


def test_nothing_ends_the_process():
    result = run_script('''
        import numpy as np, platform, pytest
        with new_context():
            program = mp.jit(ir.Module.parse("""
                func.func private @abort()
                func.func private @exit(i32)
                func.func @check(%ok: i1) {
                  cf.assert %ok, "100% wrong" loc("model.py":3:4)
                  return
                }
                func.func @stop() { call @abort() : () -> ()  return }
                func.func @leave(%n: i32) { call @exit(%n) : (i32) -> ()  return }
                func.func @divide(%a: i32, %b: i32) -> i32 {
                  %0 = arith.divsi %a, %b : i32
                  return %0 : i32
                }
                func.func @read(%m: memref<1xi8>, %i: index) -> i8 {
                  %0 = memref.load %m[%i] : memref<1xi8>
                  return %0 : i8
                }
                func.func @recurse() { call @recurse() : () -> ()  return }
            """), opt_level=0, checks=False)
            for _ in range(2):
                with pytest.raises(mp.Error, match="in @check\\nmodel.py:3:4: error: 100% wrong$"):
                    program.check(False)
                with pytest.raises(mp.Error, match="called abort"):
                    program.stop()
                with pytest.raises(SystemExit, match="3"):
                    program.leave(3)
                with pytest.raises(mp.Error, match="@read crashed with SIG.*out of bounds"):
                    program.read(np.zeros(1, np.int8), 2**55)
                with pytest.raises(mp.Error, match="overflowed the stack"):
                    program.recurse()
            if platform.machine() == "x86_64":
                with pytest.raises(mp.Error, match="SIGFPE: it divided an integer by zero"):
                    program.divide(1, 0)
                template = "llvm.func @f(%x: i32) -> i32 {{ %0 = {} llvm.return %0 : i32 }}"
                swap = 'llvm.inline_asm "bswap $0", "=r,0" %x : (i32) -> i32'
                assert mp.jit(ir.Module.parse(template.format(swap))).f(1) == 1 << 24
                for body in (swap.replace("bswap", "swap"), '"llvm.intr.vscale"() : () -> i32'):
                    with pytest.raises(mp.Error, match="for this processor.*\\n.*(swap|vscale)"):
                        mp.jit(ir.Module.parse(template.format(body)))
            program.check(True)
            print(program.divide(6, 3))
    ''')
    assert (result.stdout, result.stderr) == ("2\n", "")


def test_a_fault_elsewhere_still_ends_the_process():
    script = """
        import ctypes, faulthandler
        faulthandler.enable()
        with new_context():
            mp.jit(program())
        ctypes.string_at(8)
    """
    result = run_script(script, check=False)
    assert result.returncode != 0 and ("Segmentation" in result.stderr or "SEGV" in result.stderr)


def test_many_calls_leave_memory_flat():
    run_script('''
        import contextlib, numpy as np, os, resource
        with new_context():
            program = mp.jit(ir.Module.parse("""
                func.func @f(%t: tensor<?xf32>, %u: tensor<*xf32>, %ok: i1)
                    -> (tensor<?xf32>, tensor<?xf32>, tensor<*xf32>, tensor<99xf32>) {
                  %0 = arith.addf %t, %t : tensor<?xf32>
                  cf.assert %ok, "no"
                  %c = arith.constant dense<1.0> : tensor<99xf32>
                  return %0, %t, %u, %c
                    : tensor<?xf32>, tensor<?xf32>, tensor<*xf32>, tensor<99xf32>
                }"""), opt_level=0)
        x = np.ones(1000, np.float32)

        def peak(calls):
            for n in range(calls):
                with contextlib.suppress(mp.Error):
                    program.f(x[::2], x, n % 10 > 0)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        before = peak(1000)
        assert peak(30_000) < 1.01 * before or "asan" in os.environ.get("LD_PRELOAD", "")
    ''')


CAPTURING = """
func.func @erf(%x: f64) -> f64 {
  %0 = math.erf %x : f64
  return %0 : f64
}
func.func @fmodf(%x: f32, %y: f32) -> f32 {
  %0 = arith.remf %x, %y : f32
  return %0 : f32
}
func.func @memcpy(%m: memref<?xf32>, %n: memref<?xf32>) {
  memref.copy %m, %n : memref<?xf32> to memref<?xf32>
  return
}
func.func @malloc(%n: index) -> memref<?xf32> {
  %0 = memref.alloc(%n) : memref<?xf32>
  return %0 : memref<?xf32>
}
func.func @puts(%ok: i1) { cf.assert %ok, "no"  return }
func.func @__divti3(%x: i128, %y: i128) -> i128 {
  %0 = arith.divsi %x, %y : i128
  return %0 : i128
}
func.func private @tanh(f64) -> f64
func.func @both(%x: f64) -> (f64, f64) {
  %0 = math.tanh %x : f64
  %1 = call @tanh(%x) : (f64) -> f64
  return %0, %1 : f64, f64
}"""


@pytest.mark.parametrize(
    "pipeline", [None, "convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts"]
)
def test_a_function_may_wrap_what_it_is_named_after(pipeline):
    # At this level a function that calls itself overflows the stack, and does not hang.
    program = jit(CAPTURING, pipeline=pipeline, symbols={"tanh": lambda x: 7}, opt_level=0)
    assert program.erf(0.5) == pytest.approx(math.erf(0.5))
    assert program.both(0.5) == pytest.approx((math.tanh(0.5), 7))
    assert (program.fmodf(7, 4), program["__divti3"](2**100, 4)) == (3, 2**98)
    copy = program.malloc(3)
    program.memcpy(np.arange(3, dtype=np.float32), copy)
    assert copy.tolist() == [0, 1, 2]
    with pytest.raises(mp.Error, match="an assertion failed in @puts\n"):
        program.puts(False)


def test_sorting_more_than_there_is():
    source = """
    func.func private @stdSortF32(i64, memref<?xf32>) attributes {llvm.emit_c_interface}
    func.func @f(%n: i64, %m: memref<?xf32>) {
      call @stdSortF32(%n, %m) : (i64, memref<?xf32>) -> ()
      return
    }"""
    array = np.array([3, 2, 1, 0], np.float32)
    with pytest.raises(mp.Error, match="more elements than the memref has"):
        jit(source, opt_level=0).f(4, array[:2])
    assert array.tolist() == [3, 2, 1, 0]
