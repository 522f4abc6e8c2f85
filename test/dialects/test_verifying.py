"""The verifier of a Python dialect, on parsing and after each step."""

import pytest

import mlir_passes as mp
from defined import after, error_of, needs_func
from mlir_passes import passes
from support import ir

VALUES = "%a, %b, %f = t.input : i8, i16, f32\n"
INVALID = [
    ("%0 = t.add %f, %f : f32", "2:6: 't.add' op operand 'lhs' must be IntegerType, but got 'f32'"),
    ('%0 = "t.add"(%a, %b) : (i8, i16) -> i8', "operand 'rhs' must be 'i8', like the other uses"),
    ('%0 = "t.add"(%a, %a) : (i8, i8) -> i16', "result 'result' must be 'i8'"),
    ('%0 = "t.add"(%a) : (i8) -> i8', "expected 2 operands (lhs, rhs), but found 1"),
    ('"t.add"(%a, %a) : (i8, i8) -> ()', "expected 1 result (result), but found 0"),
    ('"t.plain"() : () -> ()', "requires attribute 'number'"),
    ('"t.plain"() {number = "1"} : () -> ()', "attribute 'number' must be IntegerAttr"),
    ('"t.plain"() ({}) {number = 1} : () -> ()', "expected 0 regions, but found 1"),
    ('"t.many"(%a) : (i8) -> ()', "requires 'operandSegmentSizes'"),
    ('"t.many"(%a) {operandSegmentSizes = array<i32: 2, -1>} : (i8) -> ()', "do not split as"),
    ('%0 = "t.wrap"(%a) : (i8) -> !t.box<i16>', "result 'box' must be Box["),
    ('%0 = "t.widen"(%a) {by = 1} : (i8) -> i16', "is inferred to be 'i9', but got 'i16'"),
    ("%0 = t.widen %a by -1 : i8", "2:6: 't.widen' op cannot narrow"),
    ("t.scope {\n t.yield\n t.yield }", "3:2: 't.yield' op must be the last operation"),
    ("t.scope { t.keep %a : i8 }", "2:1: 't.scope' op has a block with no terminator"),
    ("t.scope { ^bb0: }", "has a block with no terminator"),
    ("t.scope { %0 = builtin.unrealized_conversion_cast to i8 }", "has a block with no terminator"),
    ("t.island { t.yield ^b: t.yield }", "expects region 'body' to have 0 or 1 blocks"),
    ("t.island {\nt.keep %a : i8 }", "3:1: 't.keep' op using value defined outside the region"),
    ('"t.scope"() ({ t.yield }, { t.yield }) : () -> ()', "expected 1 region, but found 2"),
    (
        "t.scope {\n%0 = t.add %a, %1 : i8\n%1 = t.add %a, %a : i8\nt.yield }",
        "3:6: 't.add' op operand #1 does not dominate this use",
    ),
    ("t.scope { %0 = t.scope -> i8 { t.yield %0 : i8 } t.yield }", "does not dominate"),
    ('"t.ad"() : () -> ()', "is not an operation of the dialect 't'; did you mean 't.add'?"),
    ("t.kep %a : i8", "2:1: 't.kep' is not an operation of the dialect 't'; did you mean 't.keep'"),
    ('"tt.keep"() : () -> ()', "unregistered dialect 'tt'; did you mean 't.keep'?"),
    ("%0 = t.input : !t.bist<1>", "2:16: the dialect 't' has no type '!t.bist'; did you mean"),
    ("%0 = t.input : !u.bits<1>", "2:16: the dialect 'u' is unregistered"),
    ("%0 = t.input : !t.bits<0>", "fails its verify_invariants"),
    ("%0 = t.input : !t.bits", "needs its attribute 'width'"),
]


@pytest.mark.parametrize("group", range(2))
def test_invalid_input(t, group):
    for text, message in INVALID[group::2]:
        assert message in error_of(VALUES + text), text


def test_valid_input(t):
    module = mp.parse(
        VALUES + "t.keep %a, %b, %f : i8, i16, f32  t.island { %0 = t.input : i8 }"
        '"t.scope"() ({ t.yield }) : () -> ()  "t.plain"() <{number = 1}> : () -> ()'
    )
    assert mp.find(module, t.Plain)[0].opview.number.value == 1


def test_unregistered_dialects_are_the_users_choice(t, context):
    foreign = '"u.x"() : () -> !u.y'
    for text in (foreign, VALUES + foreign):
        assert "unregistered" in error_of(text)
    assert not context.allow_unregistered_dialects
    context.allow_unregistered_dialects = True
    assert mp.op_counts(after("cse", VALUES + foreign))["u.x"] == 1
    assert "not an operation of the dialect" in error_of('"t.x"() : () -> ()')
    context.allow_unregistered_dialects = False
    assert "unregistered" in error_of(foreign) and mp.parse(VALUES)


def test_what_the_hosts_parser_lets_through(t):
    t.Sample.load()
    for text, message in [
        ('"t.inptu"() : () -> ()', "did you mean 't.input'"),
        ('%0 = "t.input"() : () -> !t.tokne', "has !t.tokne, which no dialect defines"),
        ('%0 = "t.input"() : () -> !t.bits<1, 2>', "whose parameters are wrong"),
    ]:
        with pytest.raises(mp.PassFailure, match=rf"(?s)or was given it.*{message}"):
            passes.pipeline(ir.Module.parse(text), "cse")


@needs_func
def test_among_registered_operations(t):
    assert "1:18: 't.input' op ends a block of 'func.func', but is no terminator" in error_of(
        "func.func @f() { %0 = t.input : i8 }".replace("%0 = ", "")
    )
    calls = "func.func @f() { t.scope { func.call @f() : () -> () t.yield } return }"
    assert mp.parse(calls) and "does not reference" in error_of(calls.replace("call @f", "call @g"))


def test_after_a_step(t, tmp_path):
    def narrow(op):
        mp.find(op, t.Widen)[0].attributes["by"] = ir.Attribute.parse("2")

    def misspell(op):
        with ir.InsertionPoint(op.regions[0].blocks[0]):
            ir.Operation.create("t.kep")

    (path := tmp_path / "a.mlir").write_text(VALUES + "%0 = t.widen %a by 1 : i8 t.keep %0 : i9")
    for instruments in ([], [mp.instruments.PassTimingInstrument()]):
        with pytest.raises(mp.PassFailure, match="pass 'narrow' left invalid IR\n") as caught:
            passes.pipeline(mp.parse(path), ["cse", narrow, "cse"], instruments=instruments)
        assert caught.value.pass_name == "narrow" and ":2:6: error: 't.widen' op" in str(
            caught.value
        )
    with pytest.raises(mp.PassFailure, match=r"(?s)'misspell' left invalid IR.*mean 't.keep'"):
        passes.pipeline(mp.parse("module {}"), mp.until_fixpoint([misspell]))
    manager = mp.PassManager()
    manager.add(narrow)
    manager.enable_verifier(False)
    manager.run((module := mp.parse(path)).operation)
    assert '"t.widen"' in mp.to_text(module)
    with pytest.raises(ir.MLIRError, match="is inferred to be"):
        mp.trace(module, "cse")
