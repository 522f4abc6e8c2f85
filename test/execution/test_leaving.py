"""A call can always be left, and leaves no memory behind. Each test needs a process of its own."""

import ctypes.util
import os
import sys

import pytest

from support import needs_execution_engine, run_script

pytestmark = needs_execution_engine

PRELUDE = '''
import concurrent.futures, faulthandler, os, platform, signal, sys, threading
import numpy as np, pytest
from mlir_passes.execution import errors

def jit(source, *pipeline, **options):
    with new_context():
        return mp.jit(ir.Module.parse(source), *pipeline, **options)

def assert_no_growth(action):
    """Each action touches 8 MB or more."""
    def resident():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    for _ in range(2):
        action()
    is_measurable = sys.platform == "linux" and "asan" not in os.environ.get("LD_PRELOAD", "")
    before = resident() if is_measurable else 0
    for _ in range(6):
        action()
    assert not is_measurable or resident() - before < 20e6, resident() - before

def failing(kind, function, *arguments, match=None):
    def action():
        with pytest.raises(kind, match=match):
            function(*arguments)
    return action

def signal_soon(number, delay=0.02):
    threading.Timer(delay, signal.pthread_kill, [threading.get_ident(), number]).start()

HOLD = """
    %held = memref.alloc() : memref<8000000xi8>
    %byte = arith.constant 1 : i8
    affine.for %page = 0 to 8000000 step 4096 {
      affine.store %byte, %held[%page] : memref<8000000xi8>
    }"""
'''


def run(script, **options):
    body = "\n".join(line.removeprefix(" " * 8) for line in script.splitlines())
    result = run_script(PRELUDE + body, timeout=60, **options)
    assert result.stderr == ""


def test_a_failed_call_is_left_and_its_memory_freed():
    run('''
        faulthandler.enable()
        program = jit(f"""
            func.func @recurse(%n: index) -> i8 {{
              %m = memref.alloc(%n) : memref<?xi8>
              %zero = arith.constant 0 : index
              %r = call @recurse(%n) : (index) -> i8
              memref.store %r, %m[%zero] : memref<?xi8>
              memref.dealloc %m : memref<?xi8>
              return %r : i8
            }}
            func.func @divide(%a: i32, %b: i32) -> i32 {{ {HOLD}
              %r = arith.divsi %a, %b : i32
              return %r : i32
            }}
            func.func @read(%i: index) -> i8 {{ {HOLD}
              %r = memref.load %held[%i] : memref<8000000xi8>
              return %r : i8
            }}
            func.func @on_stack(%n: index) {{
              %m = memref.alloca(%n) : memref<?xi8>
              %zero = arith.constant 0 : index
              %one = arith.constant 1 : i8
              memref.store %one, %m[%zero] : memref<?xi8>
              return
            }}
            func.func @on_heap(%n: index) -> memref<?xi8> {{
              %m = memref.alloc(%n) : memref<?xi8>
              return %m : memref<?xi8>
            }}
            func.func @free_twice() {{ {HOLD}
              memref.dealloc %held : memref<8000000xi8>
              memref.dealloc %held : memref<8000000xi8>
              return
            }}""", mp.get_pipeline("lower-to-llvm").remove("deallocate"), opt_level=0)
        recurse = failing(errors.StackOverflow, program.recurse, 2000, match="overflowed the stack")
        recurse()
        threading.stack_size(2**20)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(assert_no_growth, recurse).result()
        assert_no_growth(failing(errors.CheckFailed, program.read, -1))
        assert_no_growth(lambda: program.read(0))  # What it forgets to free.
        failing(errors.CheckFailed, program.free_twice, match="freed a buffer twice")()
        if "asan" not in os.environ.get("LD_PRELOAD", ""):
            failing(MemoryError, program.on_heap, 2**47 + 1)()
        for change in (faulthandler.disable, faulthandler.enable, faulthandler.disable):
            change()
            failing(errors.StackOverflow, program.on_stack, 2**32)()
            if platform.machine() == "x86_64":
                assert_no_growth(failing(errors.Crash, program.divide, 1, 0, match="SIGFPE"))
    ''')


def test_a_signal_stops_an_endless_call_if_its_handler_raises():
    run('''
        forever = """func.func @{}(%stop: memref<i8>) {{ {}
              scf.while : () -> () {{
                {}
                %zero = arith.constant 0 : i8
                %flag = memref.atomic_rmw addi %zero, %stop[] : (i8, memref<i8>) -> i8
                %go = arith.cmpi eq, %flag, %zero : i8
                scf.condition(%go)
              }} do {{ scf.yield }}
              return
            }}"""
        bodies = {
            "spin": "",
            "allocate": "%m = memref.alloc() : memref<5000xi8>",
            "wait": """%time = arith.constant 100 : i32
                %r = func.call @sleep(%time) : (i32) -> i32""",
        }
        source = "".join(forever.format(name, HOLD, body) for name, body in bodies.items())
        program = jit("func.func private @sleep(i32) -> i32 " + source, opt_level=0)
        stop = np.zeros((), np.int8)

        def interrupt(name):
            with pytest.raises(KeyboardInterrupt):
                signal_soon(signal.SIGINT, 0.05)
                program[name](stop)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        assert_no_growth(lambda: interrupt("spin"))
        for name in ("allocate", "allocate", "allocate", "wait"):
            interrupt(name)

        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            signal_soon(signal.SIGALRM)
            program.spin(stop)
        signal.signal(signal.SIGINT, lambda *_: stop.fill(1))
        signal_soon(signal.SIGINT)
        assert program.spin(stop) is None
    ''')


def test_a_fault_elsewhere_reaches_a_handler_that_came_later():
    script = """
        import ctypes, faulthandler
        with new_context():
            f = mp.jit(program(1), opt_level=0).f0
        f(1, 2)
        faulthandler.enable()
        f(1, 2)
        ctypes.string_at(8)
    """
    result = run_script(script, check=False, timeout=60)
    assert result.returncode != 0 and result.stderr.count("Fatal Python error") == 1


OPENMP = os.environ.get("MLIR_PASSES_TEST_LIBOMP") or ctypes.util.find_library("omp")


@pytest.mark.skipif(not OPENMP or sys.platform != "linux", reason="needs libomp, on Linux")
def test_a_failure_in_a_parallel_loop_ends_only_the_call():
    script = '''
        source = """func.func @f(%at: memref<?xindex>, %table: memref<?xi64>) -> i64 {
          %0 = arith.constant 0 : index
          %1 = arith.constant 1 : index
          %zero = arith.constant 0 : i64
          %n = memref.dim %at, %0 : memref<?xindex>
          %sum = scf.parallel (%i) = (%0) to (%n) step (%1) init (%zero) -> i64 {
            %j = memref.load %at[%i] : memref<?xindex>
            %x = memref.load %table[%j] : memref<?xi64>
            scf.reduce(%x : i64) { ^body(%a: i64, %b: i64):
              %c = arith.addi %a, %b : i64
              scf.reduce.return %c : i64
            }
          }
          return %sum : i64
        }"""
        lowering = mp.get_pipeline("lower-to-llvm")
        pipeline = lowering.insert_before("convert-scf-to-cf", "convert-scf-to-openmp")
        f = jit(source, pipeline, shared_libs=[os.environ["OPENMP"]], opt_level=0).f
        table = np.arange(3)
        for wrong in ([0], [5], [11], range(12)):
            at = np.ones(12, np.int64)
            assert f(at, table) == 12
            at[wrong] = 3
            failing(errors.CheckFailed, f, at, table, match="index 3 in dimension 0")()
    '''
    run(script, env={"OPENMP": OPENMP, "OMP_NUM_THREADS": "6", "KMP_BLOCKTIME": "0"})
