"""`shrink`: how small the result is, what the predicate sees, and that the bug stays the same."""

import os
import time

import pytest

import mlir_passes as mp
from support import ADD, FUNC, HOST, MUL, host, ir, needs_host, new_context, program, sample

RARE = "comb.xor" if HOST == "circt" else "arith.xori"
isolated = pytest.mark.parametrize("isolate", [False, True])
needs_func = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func dialect")


def chain(size, name="main", rare=None):
    """A function in which each operation uses two earlier ones."""
    lines = [f"%v0 = {ADD} %a, %b : i32"]
    for n in range(1, size):
        kind = RARE if n == rare else (ADD, MUL)[n % 2]
        lines.append(f"%v{n} = {kind} %v{n - 1}, %v{max(0, n - 7)} : i32")
    body, last = "\n".join(lines), f"%v{size - 1} : i32"
    if HOST == "circt":
        return (
            f"hw.module @{name}(in %a: i32, in %b: i32, out o: i32) {{ {body}\nhw.output {last} }}"
        )
    return f"func.func @{name}(%a: i32, %b: i32) -> i32 {{ {body}\nreturn {last} }}\n"


def holding(*names, seen=None):
    def is_bad(candidate):
        if seen is not None:
            assert candidate.operation.verify()
            seen.append(str(candidate))
        return all(mp.find(candidate, name) for name in names)

    return is_bad


def names(op):
    return [each.name for each in mp.find(op, "*")]


def test_one_operation_of_700_in_few_tests_each_new_and_valid(context):
    module = ir.Module.parse(chain(700, rare=333))
    original, seen, again = str(module), [], []
    small = mp.shrink(module, is_bad=holding(RARE, seen=seen))
    assert names(small)[:2] == [FUNC, RARE]
    assert len(names(small)) == 3
    assert len(set(seen)) == len(seen) < 60
    assert str(module) == original
    mp.shrink(module, is_bad=holding(RARE, seen=again))
    assert again == seen


def test_the_tests_grow_with_the_logarithm(context):
    counts = []
    for size in (40, 2560):
        text = "".join(chain(size // 4, f"f{n}", size // 8 if n == 2 else None) for n in range(4))
        mp.shrink(ir.Module.parse(text), is_bad=holding(RARE, seen=(seen := [])))
        counts.append(len(seen))
    assert counts[1] <= counts[0] + 5 * 6


def test_what_a_pass_would_erase_is_returned_and_no_result_is_tested_twice(context):
    seen = []
    small = mp.shrink(ir.Module.parse(chain(60, rare=20)), "canonicalize", holding(RARE, seen=seen))
    assert len(names(small)) == 3
    assert mp.find(mp.passes.pipeline(small, "canonicalize"), RARE)
    assert len(set(seen)) == len(seen)


def test_a_signature_that_the_test_needs_stays(context):
    def signature(module):
        return str(module).split("\n")[1]

    module = ir.Module.parse(chain(60, rare=20))
    small = mp.shrink(module, is_bad=lambda m: signature(m) == signature(module) and RARE in str(m))
    assert len(names(small)) == 3


def picky(op, pass_):
    if mp.find(op, RARE):
        pass_.signal_pass_failure(f"too clever: {mp.op_counts(op).total()} operations")
    else:
        pass_.signal_pass_failure("nothing to do")


def raises(op):
    if mp.find(op, RARE):
        raise ValueError("too clever")
    raise ValueError("nothing to do")


@pytest.mark.parametrize("step", [picky, raises])
def test_the_failure_stays_the_same_one(context, step):
    small = mp.shrink(ir.Module.parse(chain(30, rare=9)), ["cse", step])
    assert names(small)[1:-1] == [RARE]


@pytest.mark.parametrize("how", [os.abort, lambda: time.sleep(1000)])
def test_a_crash_or_a_hang(context, how):
    rare = RARE

    def victim(op):
        if mp.find(op, rare):
            how()

    timeout = None if how is os.abort else 0.5
    small = mp.shrink(ir.Module.parse(chain(4, rare=2)), [victim], isolate=True, timeout=timeout)
    assert names(small)[1:-1] == [RARE]


@pytest.mark.parametrize("by_time", [False, True])
def test_an_early_end_gives_the_smallest_so_far(context, capsys, by_time):
    sizes = []

    def is_bad(candidate):
        if len(sizes) == 3:
            if not by_time:
                raise KeyboardInterrupt
            time.sleep(2)
            return False
        sizes.extend([len(names(candidate))] * (RARE in names(candidate)))
        return RARE in names(candidate)

    module = ir.Module.parse(chain(64, rare=9))
    small = mp.shrink(module, is_bad=is_bad, timeout=2 if by_time else None)
    assert 3 < len(names(small)) == sizes[-1] < sizes[0]
    assert "the smallest so far" in capsys.readouterr().err


def test_mistakes_are_refused(module):
    with pytest.raises(TypeError, match="needs a pipeline that fails, or is_bad"):
        mp.shrink(module)
    with pytest.raises(mp.PipelineError, match="nothing to shrink: it does not fail"):
        mp.shrink(module, "cse")
    with pytest.raises(mp.PipelineError, match="finds nothing wrong with the IR"):
        mp.shrink(module, is_bad=lambda m: False)
    with pytest.raises(ValueError, match="positive"):
        mp.shrink(module, is_bad=bool, timeout=0)


@needs_func
def test_a_function_by_itself(context):
    module = ir.Module.parse(chain(20, rare=9))
    small = mp.shrink(module.body.operations[0], is_bad=holding(RARE))
    assert (small.operation.name, names(small)) == (FUNC, [RARE, "func.return"])


NESTED = """
module @outer attributes {my.note = "unneeded"} {
  memref.global "private" constant @table : memref<9xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9]>
  func.func private @inner(%n: index, %x: i32 {my.arg}, %unused: f32) -> (i32, i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %table = memref.get_global @table : memref<9xi32>
    %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %x) -> (i32, i32) {
      %e = memref.load %table[%i] : memref<9xi32>
      %less = arith.cmpi slt, %e, %p : i32
      %s = scf.if %less -> i32 {
        %t = arith.xori %e, %p {my.tag} : i32
        scf.yield %t : i32
      } else {
        scf.yield %p : i32
      }
      %u = arith.muli %q, %s overflow<nsw> : i32
      scf.yield %s, %u : i32, i32
    }
    return %r#0, %r#1 : i32, i32
  }
  func.func @main(%n: index, %x: i32, %f: f32) -> i32 {
    %r:2 = call @inner(%n, %x, %f) : (index, i32, f32) -> (i32, i32)
    return %r#0 : i32
  }
}"""


@needs_func
@pytest.mark.parametrize(
    ("needed", "count", "absent"),
    [
        ("arith.xori", 3, ["my.", "@outer", "private", "->"]),
        ("arith.muli", 3, ["overflow"]),
        ("scf.for", 4, ["iter_args"]),
        ("func.call", 5, ["i32", "index"]),
        ("memref.get_global", 4, ["[1, 2"]),
    ],
)
def test_regions_symbols_values_and_attributes_go(context, needed, count, absent):
    small = mp.shrink(ir.Module.parse(NESTED), is_bad=holding(needed, seen=[]))
    assert len(names(small)) <= count, small
    assert [text for text in absent if text in str(small)] == []


@needs_func
@pytest.mark.parametrize("lowered", [False, True])
def test_branches_are_straightened(context, lowered):
    module = ir.Module.parse(NESTED)
    steps = ["convert-scf-to-cf", *["convert-to-llvm", "reconcile-unrealized-casts"] * lowered]
    if not all(map(host.kind_of, steps)):
        pytest.skip(f"{HOST} cannot lower so far")
    mp.passes.pipeline(module, steps)
    needed = ["llvm.xor", "llvm.mul"] if lowered else ["arith.xori", "arith.muli"]
    small = mp.shrink(module, is_bad=holding(*needed, seen=[]))
    assert sorted(names(small)[1:-1]) == sorted(needed)


@needs_func
@isolated
def test_weights_go_unless_they_matter(context, isolate):
    module = ir.Module.parse("""
        func.func @f() -> tensor<2xi32> {
          %0 = arith.constant dense_resource<first> : tensor<2xi32>
          %1 = arith.constant dense_resource<second> : tensor<2xi32>
          %2 = arith.addi %0, %1 : tensor<2xi32>
          return %2 : tensor<2xi32>
        }
        {-# dialect_resources: {builtin: {
          first: "0x040000000100000002000000", second: "0x040000000300000004000000"
        }} #-}""")
    small = mp.shrink(module, is_bad=lambda m: "dense_resource<second>" in str(m), isolate=isolate)
    assert 'second: "0x040000000300000004000000"' in str(small)
    assert "first" not in str(small)


def test_a_dialect_that_nobody_knows_with_a_cycle(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse("""
        "my.graph"() ({
          %0 = "my.first"(%2) : (!my.wire) -> !my.wire
          %1 = "my.second"(%0) {depth = 3} : (!my.wire) -> !my.bus
          %2 = "my.third"(%1, %2) : (!my.bus, !my.wire) -> !my.wire
          "my.end"(%2) : (!my.wire) -> ()
        }) : () -> ()""")
    small = mp.shrink(module, is_bad=holding("my.second", seen=[]))
    assert len(names(small)) == 2
    assert "depth" not in str(small)


@needs_host("mlir", "iree.compiler", "torch_mlir")
def test_a_verifier_that_crashes_on_a_cut_does_no_harm(context):
    # That of MLIR 19's `linalg.matmul` reads through a null pointer if the body is empty.
    small = mp.shrink(sample("iree_matmul.mlir"), is_bad=holding("linalg.matmul"))
    assert str(small).count("\n") == 6


@pytest.mark.parametrize(
    ("file", "needed"),
    [
        pytest.param("torch_mlp.mlir", "torch.aten.relu", marks=needs_host("torch_mlir")),
        pytest.param("jax_sdy.mlir", "stablehlo.dot_general", marks=needs_host("jaxlib.mlir")),
        pytest.param("circt_alu.mlir", "comb.mux", marks=needs_host("circt")),
    ],
)
def test_the_vendors_dialects(context, file, needed):
    assert names(mp.shrink(sample(file), is_bad=holding(needed, seen=[])))[1:-1] == [needed]


@pytest.mark.parametrize("threads", [False, True])
def test_threading_stays_as_it_was(threads):
    context = new_context(threads)
    mp.shrink(program(1, context), is_bad=holding(MUL))
    assert host.backend.is_threaded(context) == (threads and os.cpu_count() > 1)
