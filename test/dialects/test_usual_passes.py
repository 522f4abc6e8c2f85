"""MLIR's usual passes heed a Python dialect. What they do to `arith` says what is expected."""

import re

import pytest

import mlir_passes as mp
from defined import after, body, needs_func
from mlir_passes import passes
from support import HOST, ir, needs_passes

INPUTS = "%a, %b = t.input : i8, i8\n"


def test_canonicalize(t):
    module = after(
        "canonicalize",
        INPUTS
        + """
        %0 = t.max %a, %a : i8
        %1 = t.div %0, %b : i8
        %dead = t.lazy -> i8 { t.yield %1 : i8 }
        %c = t.const 100 : i8
        %wrapped = t.add %c, %c : i8
        %2 = t.add %wrapped, %0 : i8
        %zero = t.const 0 : i8
        %undefined = t.div %c, %zero : i8
        t.scope { %again = t.const 100 : i8  t.yield %again : i8 }
        t.island { %own = t.const 100 : i8  t.keep %own : i8 }
        t.keep %2, %undefined : i8, i8""",
    )
    assert body(module) == [
        "%0 = t.const 100 : i8",
        "%1 = t.const -56 : i8",
        "%2 = t.const 0 : i8",
        "%3:2 = t.input : i8, i8",
        "%4 = t.add %3#0, %1 : i8",
        "%5 = t.div %0, %2 : i8",
        *("t.scope {", "t.yield %0 : i8", "}"),
        *("t.island {", "%6 = t.const 100 : i8", "t.keep %6 : i8", "}"),
        "t.keep %4, %5 : i8, i8",
    ]


@pytest.mark.parametrize("option", ["disable-patterns=t.max", "enable-patterns=other"])
def test_a_pattern_can_be_turned_off(t, option):
    text = INPUTS + "%0 = t.max %a, %a : i8  t.keep %0 : i8"
    assert "t.max" in mp.op_counts(after(f"canonicalize{{{option}}}", text))


def test_folding_wraps_at_any_width(t):
    text = "%c = t.const 60 : i7  %0 = t.add %c, %c : i7  t.keep %0 : i7"
    assert body(after("canonicalize", text))[0] == "%0 = t.const -8 : i7"


def test_cse(t):
    module = mp.parse(
        INPUTS
        + """
        %0 = t.add %a, %b : i8
        %1 = t.add %b, %a : i8
        %2 = t.div %0, %a : i8
        %3 = t.div %1, %a : i8
        %4 = t.div %a, %0 : i8
        %5 = t.div %a, %0 {other} : i8
        %x = t.input : i8
        %y = t.input : i8
        %6 = t.lazy -> i8 { t.yield %2 : i8 }
        %7 = t.lazy -> i8 { t.yield %3 : i8 }
        %8 = t.lazy -> i8 { t.yield %4 : i8 }
        t.scope { %9 = t.add %a, %b : i8  %10 = t.max %a, %b : i8  t.yield %9, %10 : i8, i8 }
        %11 = t.max %a, %b : i8
        t.keep %5, %6, %7, %8, %11 : i8, i8, i8, i8, i8"""
    )
    survivor = mp.find(module, t.Div)[0]
    counts = mp.op_counts(passes.pipeline(module, "cse"))
    assert [counts[f"t.{name}"] for name in ["add", "div", "input", "lazy", "max"]] == [
        1,
        3,
        3,
        2,
        2,
    ]
    assert str(survivor.opview) == "%2 = t.div %1, %0#0 : i8"


@pytest.mark.parametrize("pipeline", ["cse", "canonicalize"])
def test_properties_tell_operations_apart(t, pipeline):
    t.Sample.load()
    module = ir.Module.parse("""
        %0 = "t.const"() <{value = 1}> : () -> i8
        %1 = "t.const"() <{value = 2}> : () -> i8
        %2 = unrealized_conversion_cast %0 : i8 to i1
        "t.keep"(%2, %1) : (i1, i8) -> ()""")
    assert body(passes.pipeline(module, pipeline))[:2] == [
        f"%{n} = t.const {n + 1} : i8" for n in (0, 1)
    ]


TWINS = """
func.func private @callee(%x: i8, %c: i1) -> i8 {
  %0 = MAX %x, %x : i8
  cf.cond_br %c, ^early, ^late
^early:
  return %0 : i8
^late:
  %1 = ADD %0, %x : i8
  %2 = func.call @inner(%1) : (i8) -> i8
  return %2 : i8
}
func.func private @inner(%x: i8) -> i8 {
  %0 = ADD %x, %x : i8
  return %0 : i8
}
func.func private @recursive(%x: i8) -> i8 {
  %0 = ADD %x, %x : i8
  %1 = func.call @recursive(%0) : (i8) -> i8
  return %1 : i8
}
func.func @main(%a: i8, %b: i8, %m: memref<i8>, %n: index, %c: i1) -> (i8, i8, i8, i8, i8) {
  %first = memref.load %m[] : memref<i8>
  %0 = ADD %a, %b : i8
  %second = memref.load %m[] : memref<i8>
  %1 = ADD %b, %a : i8
  %dead = scf.if %c -> i8 {
    %2 = ADD %a, %first : i8
    scf.yield %2 : i8
  } else {
    scf.yield %a : i8
  }
  %k = arith.constant 3 : i8
  %k1 = ADD %k, %k : i8
  %k2 = arith.muli %k1, %k1 : i8
  %k3 = MAX %k2, %k2 : i8
  %k4 = arith.xori %k3, %k2 : i8
  %one = arith.constant 1 : index
  %sum = scf.for %i = %one to %n step %one iter_args(%s = %a) -> i8 {
    %3 = ADD %first, %second : i8
    %4 = arith.muli %3, %0 : i8
    %5 = MAX %4, %1 : i8
    %6 = ADD %5, %s : i8
    memref.store %6, %m[] : memref<i8>
    scf.yield %6 : i8
  }
  %7 = func.call @callee(%a, %c) : (i8, i1) -> i8
  %8 = func.call @recursive(%a) : (i8) -> i8
  return %sum, %k4, %7, %8, %1 : i8, i8, i8, i8, i8
}
"""


def numbered(text):
    """With the values named by their first appearance."""
    names = {}
    return re.sub(r"%[\w-]+", lambda match: f"%{names.setdefault(match[0], len(names))}", text)


@needs_func
@pytest.mark.parametrize(
    "pipeline",
    [
        "cse",
        "canonicalize",
        "func.func(loop-invariant-code-motion)",
        "any(cse,loop-invariant-code-motion)",
        "inline,cse,symbol-dce",
    ],
)
def test_the_same_as_for_a_dialect_in_cpp(t, pipeline):
    def constant(value, type):
        attributes = {"value": ir.IntegerAttr.get(type, int(value))}
        return ir.Operation.create("arith.constant", [type], attributes=attributes)

    t.Sample.materialize_constant = staticmethod(constant)
    ours = after(pipeline, TWINS.replace("ADD", "t.add").replace("MAX", "t.max"))
    theirs = after(pipeline, TWINS.replace("ADD", "arith.addi").replace("MAX", "arith.maxsi"))
    text = mp.to_text(ours).replace("t.add", "arith.addi").replace("t.max", "arith.maxsi")
    if "inline" in pipeline and "@callee" in str(theirs):
        pytest.skip(f"{HOST} inlines no function of its own")
    if "canonicalize" in pipeline or "inline" in pipeline:  # Constants come in any order.
        assert mp.op_counts(mp.parse(text)) == mp.op_counts(theirs)
    else:
        assert numbered(text) == numbered(str(theirs))


@needs_func
def test_effects_stay(t):
    text = """
    func.func @f(%a: i8, %m: memref<i8>, %n: index) {
      scf.for %i = %n to %n step %n {
        %0 = memref.load %m[] : memref<i8>
        t.keep %a : i8
        %1 = memref.load %m[] : memref<i8>
        t.keep %0, %1 : i8, i8
      }
      return
    }"""
    assert body(after("cse,loop-invariant-code-motion", text)) == body(mp.parse(text))


@needs_func
@needs_passes("inline", "symbol-dce")
def test_calls_in_regions(t):
    text = """
    func.func private @twice(%x: i8) -> i8 { %0 = arith.addi %x, %x : i8  return %0 : i8 }
    func.func private @named() { return }
    func.func private @unused() { t.many() : []  return }
    func.func @f(%a: i8) -> i8 {
      %0 = t.scope -> i8 { %1 = func.call @twice(%a) : (i8) -> i8  t.yield %1 : i8 }
      return %0 : i8
    }
    func.func @g() { t.many() of @named : []  return }"""
    for pipeline, left in (("symbol-dce", "twice named f g"), ("inline", "named f g")):
        module = after(pipeline, text)
        assert re.findall(r"func.func.* @(\w+)", str(module)) == left.split()
    assert "func.call" not in mp.op_counts(module)


@needs_func
def test_a_nest_reaches_only_its_operations(t):
    text = "%a = t.const 1 : i8  func.func @f() { %b = t.const 1 : i8  return }"
    module = after("func.func(canonicalize)", text)
    assert [op.parent.name for op in mp.find(module, t.Const)] == ["builtin.module"]


def test_nesting_under_an_isolated_operation(t):
    seen, module = [], mp.parse("t.island {} t.scope { t.yield } t.island {}")
    passes.pipeline(module, mp.Step(lambda op: seen.append(op.name), op_name="t.island"))
    assert seen == ["t.island"] * 2
    with pytest.raises(mp.PipelineError, match=r"MLIR cannot nest 'cse' under 't.island'"):
        passes.pipeline(module, "t.island(cse)")
    with pytest.raises(mp.PipelineError, match="not isolated from above"):
        passes.pipeline(module, mp.Step(print, op_name="t.scope"))


def test_a_step_may_build_the_first_such_operation(t):
    def build(op):
        with ir.InsertionPoint(op.regions[0].blocks[0]):
            t.Const(1, ir.IndexType.get())

    assert body(after([build, "canonicalize"], "module {}")) == []


def test_a_failing_pattern_is_named(t):
    t.Max.canonicalize = lambda self: 1 / 0
    with pytest.raises(ZeroDivisionError) as caught:
        after("cse,canonicalize", INPUTS + "%0 = t.max %a, %b : i8 t.keep %0 : i8")
    assert "on t.max" in caught.value.__notes__[0] and "'canonicalize'" in caught.value.__notes__[1]
