"""Defining a dialect, and building and reading its operations, types and attributes."""

import inspect
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import pytest

import mlir_passes as mp
import support
from command import on_one_host
from defined import after, body, error_of, sample
from mlir_passes import dialects, passes
from mlir_passes.dialects import Dialect, Operand, Pure, Region, Result, infer_result
from support import ir


@pytest.fixture
def block(t):
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        yield module


def integer(width):
    return ir.IntegerType.get_signless(width)


def test_builders_and_accessors(t, block):
    one, flag = t.Const(1, integer(8)), t.Const(value=0, result=integer(1))
    total = t.Add(one, rhs=one.result)
    wide = t.Widen(total, 8)
    many = t.Many([one, wide], flag, tag=t.Tag.get("a", 2), fast=True)
    bare = t.Many([], fast=False)
    assert (total.lhs, total.result.type, wide.result.type) == (one.result, integer(8), integer(16))
    assert (one.value, wide.by, many.tag.text, many.tag.number.value) == (1, 8, "a", 2)
    assert (many.first, many.flag) == ([one.result, wide.result], flag.result)
    assert (bare.first, bare.flag, bare.tag, bare.fast) == ([], None, None, None)
    assert t.Wrap(one).box.type == t.Box.get(integer(8))
    assert body(block)[4:6] == [
        't.many fast(%0, %3) if %1 tagged #t.tag<"a", 2> : [i8, i16]',
        "t.many() : []",
    ]
    assert str(total) == "%2 = t.add %0, %0 : i8"
    assert str(inspect.signature(t.Add)) == "(lhs, rhs, *, result=None, loc=None, ip=None)"


def test_a_region_is_built_empty(t, block):
    scope = t.Scope([])
    with ir.InsertionPoint(scope.body.blocks.append()):
        t.Yield([])
    assert body(block) == ["t.scope {", "t.yield", "}"]
    assert t.If(t.Const(1, integer(1))).otherwise is None


def test_a_wrong_call_of_a_builder(t, block):
    one = t.Const(1, integer(8))
    with support.new_context() as other:
        foreign = ir.IntegerType.get_signless(8, other)
    for build, message in [
        (lambda: t.Add(one), "Add needs its operand 'rhs'"),
        (lambda: t.Add(one, 1), "'rhs' of Add takes a value, got 1"),
        (lambda: t.Add(one, rsh=one), "Add has no field 'rsh'; did you mean 'rhs'"),
        (lambda: t.Add(one, one, lhs=one), "two values for 'lhs'"),
        (lambda: t.Keep(one.result), "'values' of Keep takes a sequence"),
        (lambda: t.Const(1, "i8"), "'result' of Const takes a type"),
        (lambda: t.Const(2**70, integer(8)), "does not fit in an i64"),
        (lambda: t.Const(1, foreign), "belongs to another context"),
        (lambda: t.Binary(one, one), "Binary has no name="),
        (
            lambda: t.Add(one, t.Const(1, integer(4))),
            "'rhs' must be 'i8', like the other uses of T",
        ),
    ]:
        with pytest.raises((TypeError, ValueError), match=re.escape(message)):
            build()


def test_types_and_attributes(t):
    module = mp.parse('%0:2 = t.input {a = #t.tag<"x", 1 : i8>} : !t.box<!t.bits<4>>, !t.token')
    (op,) = mp.find(module, t.Input)
    box, token = op.operation.results.types
    assert isinstance(box, t.Box) and not isinstance(box, t.Bits) and isinstance(token, t.Token)
    assert box.element == t.Bits.get(width=4) and box.element.width == 4
    assert isinstance(op.attributes["a"], t.Tag) and op.attributes["a"].number.type == integer(8)
    assert mp.type_parameters(box) == (t.Bits.get(4),) and t.Box.isinstance(box)
    for make, message in [
        (lambda: t.Bits(box), "cannot cast !t.box<!t.bits<4>> to Bits"),
        (lambda: t.Bits.get("4"), "parameter 'width' must be IntegerAttr"),
        (lambda: t.Bits.get(0), "fails its verify_invariants"),
        (lambda: t.Bits.get(1, 2), "has 1 parameters, got 2"),
    ]:
        with pytest.raises((TypeError, ValueError), match=re.escape(message)):
            make()


def test_storage(t):
    def define(storage):
        return type("Stored", (t.Sample.Type,), {"storage": storage}, name="stored").get().storage

    given = [integer(8), "i8", ir.IntegerType[8], lambda self: integer(8)]
    assert [define(each) for each in given] == [integer(8)] * 4
    for wrong in ("f33", ir.IntegerType, 8):
        with pytest.raises(TypeError, match="the storage of Stored"):
            define(wrong)


def test_they_are_what_patterns_take_and_give(t):
    @mp.pattern(t.Max, operands=[t.Const])
    def swap(op):
        assert isinstance(op, t.Max) and mp.constant(op.lhs) == mp.producer(op.lhs, t.Const).value
        return t.Add(op.rhs, op.rhs)

    text = "%0 = t.input : i8 %1 = t.const 7 : i8 %2 = t.max %1, %0 : i8 t.keep %2 : i8"
    expected = ["%0 = t.input : i8", "%1 = t.add %0, %0 : i8", "t.keep %1 : i8"]
    assert body(after(mp.pattern_pass([swap]), text)) == expected
    with pytest.raises(mp.PipelineError, match=r"unknown operation 't.maks'\ndid you mean 't.max'"):
        after(mp.pattern_pass([mp.pattern("t.maks")(swap.function)]), text)


U = TypeVar("U")
WRONG = [
    ({"x": Operand[int]}, {}, "field 'x' of Wrong: expected a type's class"),
    ({"x": Operand[ir.IntegerAttr]}, {}, "expected a type's class"),
    ({"x": Operand[ir.F32Type | None]}, {}, "None goes outside the brackets"),
    ({"x": Operand[ir.F32Type, ir.F64Type]}, {}, "write a union"),
    ({"x": "Missing"}, {}, "names what is not defined"),
    ({"x": dict}, {}, "expected Operand, Result, Region, an attribute's class"),
    ({"x": Sequence[Region]}, {}, "only operands and results can be a Sequence"),
    ({"x": Sequence[Operand[Any]] | None}, {}, "cannot be optional too"),
    ({"x": Operand[Any]}, {"x": None}, "only what is optional can be None"),
    ({"x": Operand[Any]}, {"x": infer_result()}, "is for results, not for operands"),
    ({"loc": Operand[Any]}, {}, "that name is taken"),
    ({}, {"x": infer_result()}, "needs an annotation"),
    ({"x": Result[U]}, {"x": infer_result()}, "the type of 'x' of Wrong cannot be inferred"),
    ({"x": Result[U]}, {"x": infer_result(lambda y: y)}, "cannot be inferred"),
    ({"x": Operand[U]}, {"evaluate": lambda self: 0}, "evaluate must be a method of (self, x)"),
    ({}, {"canonicalize": lambda self, rewriter: 0}, "must be a method of (self)"),
    ({}, {"canonicalise": lambda self: 0}, "did you mean 'canonicalize'?"),
    ({}, {"assembly_format": 1}, "must be a str"),
]


def test_a_mistake_is_an_error_at_its_definition(t):
    def define(fields, members, **keywords):
        namespace = {"__annotations__": fields, **members}
        type("Wrong", (t.Sample.Operation,), namespace, **{"name": "wrong", **keywords})

    for fields, members, message in WRONG:
        with pytest.raises(TypeError, match=re.escape(message)):
            define(fields, members)
    for keywords, message in [
        ({"name": "a b"}, "takes letters, digits"),
        ({"name": "add"}, "Wrong cannot be 't.add', which Add is already"),
        ({"traits": Pure}, "are a list of those in mlir_passes.dialects"),
        ({"traits": ["Pure"]}, "got 'Pure'"),
        ({"traits": [dialects.ConstantLike]}, "no operands and one result"),
    ]:
        with pytest.raises(TypeError, match=re.escape(message)):
            define({}, {}, **keywords)
    assert "is not an operation of the dialect" in error_of('"t.wrong"() : () -> ()')
    with pytest.raises(ValueError, match="has a dialect 'builtin' already"):
        type("Wrong", (Dialect,), {}, name="builtin")
    with pytest.raises(TypeError, match="a dialect needs a name"):
        type("Wrong", (Dialect,), {})


def test_a_dialect_that_is_defined_again_replaces_the_first(t):
    module = mp.parse("%0 = t.const 1 : i8")

    class Sample(Dialect, name="t", host=support.HOST): ...

    class Const(Sample.Operation, name="const"):
        value: "int"
        result: "Result[Any]"
        assembly_format = "`is` $value `as` type($result) attr-dict"

    assert body(module) == ["%0 = t.const is 1 as i8"]
    assert type(mp.find(module, Const)[0].opview) is Const
    assert "not an operation of the dialect" in error_of("%0 = t.input : i8")
    t.Sample.load()
    assert body(module) == ["%0 = t.const 1 : i8"]


def test_a_temporary_definition_gives_way_again(t):
    module = mp.parse("%0 = t.const 1 : !t.token")
    with mp.temporary_registrations():
        assert sample().Const is not t.Const
    op = module.body.operations[0].operation.opview
    assert type(op) is t.Const and type(op.result.type) is t.Token


def test_loading():
    before = support.new_context()
    with mp.temporary_registrations():
        module = sample()
        generic = '"t.plain"() {number = 1} : () -> ()'
        assert mp.find(ir.Module.parse(generic, mp.new_context(support.HOST)), module.Plain)
        with pytest.raises(ir.MLIRError):
            ir.Module.parse(generic, before)
        module.Sample.load(before)
        module.Sample.load(before)
        assert mp.find(passes.pipeline(ir.Module.parse(generic, before), "cse"), module.Plain)
    with pytest.raises(ir.MLIRError, match="unregistered dialect"):
        mp.parse(generic, before)


def test_a_pass_may_use_a_dialect_that_its_context_has_not_loaded():
    def build(op):
        with ir.InsertionPoint(op.regions[0].blocks[0]):
            module.Plain(1)
        assert mp.parse("module {}") and mp.parse("%0 = t.input : !t.token")

    early, late = (ir.Module.parse("", support.new_context()) for _ in range(2))
    with pytest.raises(RuntimeError, match="define or import it before the run"):
        passes.pipeline(early, lambda op: sample().Plain(1))
    module = sample()
    assert mp.op_counts(passes.pipeline(late, build)) == {"t.plain": 1}


@on_one_host
def test_mypy_knows_fields_and_builders(tmp_path):
    pytest.importorskip("mypy", reason="needs mypy")
    (tmp_path / "user.py").write_text("""
from collections.abc import Sequence
from typing import Any, TypeVar
from mlir_passes.dialects import Dialect, Operand, Pure, Region, Result, infer_result
class Sat(Dialect, name="sat"): ...
T = TypeVar("T")
class Q(Sat.Type, name="q"):
    bits: int
class Shift(Sat.Operation, name="shift", traits=[Pure]):
    value: Operand[T]
    result: Result[T] = infer_result()
    by: int
    more: Sequence[Operand[Q]]
    body: Region[Any]
    otherwise: Region[Any] = None
    flag: Operand[Any] | None = None
    assembly_format = ""
def use(x: Any) -> int:
    op = Shift(x, 1, [x], loc=x)
    Shift(x)  # wrong
    Shift(x, "1", [])  # wrong
    Shift(x, 1, [], falg=x)  # wrong
    op.vlaue  # wrong
    op.by.upper()  # wrong
    Q.get(1).bist  # wrong
    print(op.body, op.operation, op.location, op.results, op.value.type)
    return op.by + Q.get(16).bits
""")
    files = ["user.py", *Path(dialects.__file__).parent.glob("*.py")]  # The rest is slow to read.
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=skip", *files]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    lines = (tmp_path / "user.py").read_text().split("\n")
    wrong = {str(number) for number, line in enumerate(lines, 1) if "# wrong" in line}
    assert set(re.findall(r"user.py:(\d+): error", said)) == wrong, said
