"""Programs that a host's passes get wrong come out right, and each workaround is still needed."""

import contextlib
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pytest
from cases import THIS_HOST, read_cases

import mlir_passes as mp
from mlir_passes.host.worker.jobs import run_forked
from mlir_passes.lowering import faults
from mlir_passes.rewriting.pattern import Pattern
from support import INPUTS, ir, needs_execution_engine, needs_mlir_22, new_context, run_script

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

FAULTS = read_cases(Path(faults.__file__).with_name("programs.mlir"))
WRONG_NUMBERS = read_cases(INPUTS / "wrong_numbers.mlir")
WORKAROUNDS = {
    name: value
    for file in pkgutil.iter_modules(faults.__path__)
    for name, value in vars(importlib.import_module(f"{faults.__name__}.{file.name}")).items()
    if isinstance(value, Pattern)
}


def here(cases):
    return [name for name, case in cases.items() if case.on_this_host("hosts")]


def is_right(case, pipeline=None, level=0):
    module = ir.Module.parse(case.text)
    return case.holds(mp.jit(module, pipeline, opt_level=level))


@contextlib.contextmanager
def without(name):
    pattern = WORKAROUNDS[name.partition("/")[0]]
    function = pattern.function
    object.__setattr__(pattern, "function", lambda op: None)
    try:
        yield
    finally:
        object.__setattr__(pattern, "function", function)


def is_needed(name):
    with without(name), contextlib.suppress(mp.Error):
        return not is_right(FAULTS[name])
    return True


@pytest.mark.parametrize("name", here(WRONG_NUMBERS))
def test_a_program_that_came_out_wrong(name):
    case = WRONG_NUMBERS[name]
    assert is_right(case, level=2)
    assert "stablehlo" in case.text or is_right(case, "lower-to-llvm")


def test_each_workaround_has_a_program_and_a_host_that_needs_it():
    assert set(WORKAROUNDS) == {name.partition("/")[0] for name in FAULTS}
    unneeded = [name for name, case in FAULTS.items() if "needed" not in case.fields]
    assert not unneeded, "no host needs these any more: delete them"


@pytest.mark.parametrize("name", here(FAULTS))
def test_a_workaround(name):
    case = FAULTS[name]
    assert is_right(case)
    if np._core._multiarray_umath.__cpu_features__.get(case.fields.get("unless")):
        pytest.skip("this processor does not show the fault")
    is_listed = case.on_this_host("needed")
    if "crashes" in case.fields and is_listed:
        script = f"""
            import sys
            sys.path.append({str(Path(__file__).parent)!r})
            from test_host_faults import is_needed
            with new_context():
                print("started", flush=True)
                sys.exit(is_needed({name!r}))
        """
        result = run_script(script, check=False)
        assert "started" in result.stdout, result.stderr
        goes_wrong = result.returncode != 0
    else:
        goes_wrong = is_needed(name)
    change = "add" if goes_wrong else "remove"
    assert goes_wrong == is_listed, f"{change} {THIS_HOST} in its line `needed` of programs.mlir"


BESIDE = {
    "tosa.abs": "%0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>",
    "stablehlo.abs": "%0 = stablehlo.abs %x : tensor<2xf32>",
}


@pytest.mark.parametrize("other", BESIDE)
@pytest.mark.parametrize("name", here(FAULTS))
def test_a_workaround_comes_before_the_steps_of_other_dialects(context, name, other):
    context.load_all_available_dialects()
    if not context.is_registered_operation(other):
        pytest.skip(f"this host lacks {other}")
    case, kind = FAULTS[name], "tensor<2xf32>"
    text = f"""{case.text}
        func.func @other(%x: {kind}) -> {kind} {{ {BESIDE[other]} return %0 : {kind} }}"""

    def job(emit):
        with new_context(threads=False), ir.Location.unknown():
            pipelines = [None] if "stablehlo" in text else [None, "lower-to-llvm"]
            return all(case.holds(mp.jit(ir.Module.parse(text), p, opt_level=0)) for p in pipelines)

    assert run_forked(job, timeout=90) is True


def test_a_choice_of_tensors_by_poison_is_harmless_if_it_is_not_used():
    result = run_script("""
        import numpy as np
        module = ir.Module.parse('''
            func.func @f(%x: i32, %keep: i1, %t: tensor<3xi32>, %u: tensor<3xi32>) -> i32 {
              %zero = arith.constant 0 : index
              %far = arith.constant 40 : i32
              %poison = arith.shli %x, %far : i32
              %bit = arith.trunci %poison : i32 to i1
              %twice = arith.addi %t, %t : tensor<3xi32>
              %chosen = arith.select %bit, %twice, %u : tensor<3xi32>
              %square = arith.muli %chosen, %chosen : tensor<3xi32>
              %first = tensor.extract %square[%zero] : tensor<3xi32>
              %result = arith.select %keep, %x, %first : i32
              return %result : i32
            }''', new_context())
        ones = np.ones(3, np.int32)
        for pipeline in (None, "lower-to-llvm"):
            print(mp.jit(module, pipeline).f(5, True, ones, ones))
    """)
    assert result.stdout == "5\n5\n"


@needs_mlir_22
def test_a_mended_quotient_may_have_been_an_affine_symbol():
    module = ir.Module.parse("""
        func.func @f(%x: index, %m: memref<1xindex>) {
          affine.for %i = 0 to 1 {
            %twelve = arith.constant 12 : index
            %count = arith.ceildivsi %x, %twelve : index
            affine.for %j = 0 to %count { affine.store %j, %m[0] : memref<1xindex> }
          }
          return
        }""")
    mp.jit(module, "lower-to-llvm").f(25, last := np.zeros(1, np.int64))
    assert last == 2
