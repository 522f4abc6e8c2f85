"""The patterns of `conversion_pass`."""

import pytest

import mlir_passes as mp
from conversions import assert_ir, build, convert, errors, mapping, parse
from mlir_passes import passes
from support import ir, run_script

pytestmark = pytest.mark.usefixtures("context")

TO_I32 = {"!toy.t": "i32"}
TO_PAIR = {"!toy.t": ["i32", "i32"]}


def function(body, type="!toy.t"):
    """`T` stands for the type, and the result is `%r`."""
    text = f"func.func @f(%a: T, %b: T) -> T {{\n{body}\nreturn %r : T\n}}"
    return text.replace("T", type)


ADD = function('%r = "toy.add"(%a, %b) : (T, T) -> T')


@mp.pattern("toy.add")
def lower_add(op, operands):
    return build("arith.addi", operands, ["i32"])


@mp.pattern("toy.add")
def add_pairs(op, operands):
    return tuple(build("arith.addi", pair, ["i32"]) for pair in zip(*operands, strict=True))


def test_a_pattern_sees_the_old_program_and_the_new_values():
    seen = []

    @mp.pattern("toy.add")
    def look(op, operands):
        old = [*op.operands, op.result]
        made_by = [getattr(mp.producer(value), "name", None) for value in op.operands]
        seen.append(({str(v.type) for v in old}, {str(v.type) for v in operands}, made_by))
        return lower_add(op, operands)

    body = """
      %0 = "toy.add"(%a, %b) : (T, T) -> T
      %1 = func.call @f(%0, %0) : (T, T) -> T
      %r = "toy.add"(%0, %1) : (T, T) -> T"""
    module = convert(function(body), TO_I32, [look], illegal="toy.*")
    assert_ir(module, function(body.replace("toy.add", "arith.addi"), "i32"))
    types = {"!toy.t"}, {"i32"}
    assert seen == [(*types, [None, None]), (*types, ["toy.add", "func.call"])]
    assert str(mp.find(module, "arith.addi")[0].location) == 'loc("-":3:12)'


def test_a_constant_can_be_read_on_both_sides():
    seen = []

    @mp.pattern("arith.mulf", operands=[None, "arith.constant"])
    def look(op, operands):
        seen.append((mp.constant(op.operands[1]), mp.constant(operands[1])))

    body = "%k = arith.constant 257.0 : T\n%0 = arith.mulf %a, %b : T\n%r = arith.mulf %0, %k : T"
    assert_ir(convert(function(body, "f32"), {"f32": "bf16"}, [look]), function(body, "bf16"))
    assert seen == [(257.0, 256.0)]


def test_several_values_and_none():
    @mp.pattern("toy.swap")
    def swap(op, operands):
        (low, high), token = operands
        assert token == ()
        return (high, low), (), low

    @mp.pattern("toy.token")
    def token(op, operands):
        return ()

    body = """
      %t = "toy.token"() : () -> !toy.token
      %0:3 = "toy.swap"(%a, %t) : (T, !toy.token) -> (T, !toy.token, i32)
      "toy.use"(%0#2) : (i32) -> ()
      %r = "toy.add"(%0#0, %b) : (T, T) -> T"""
    expected = """
    func.func @f(%a: i32, %b: i32, %c: i32, %d: i32) -> (i32, i32) {
      "toy.use"(%a) : (i32) -> ()
      %0 = arith.addi %b, %c : i32
      %1 = arith.addi %a, %d : i32
      return %0, %1 : i32, i32
    }"""
    table = {**TO_PAIR, "!toy.token": []}
    assert_ir(convert(function(body), table, [swap, token, add_pairs]), expected)


def test_a_use_before_its_definition():
    text = """
    %0 = "toy.add"(%1, %1) : (!toy.t, !toy.t) -> !toy.t
    %1 = "toy.add"(%0, %1) : (!toy.t, !toy.t) -> !toy.t"""
    expected = """
    %0 = arith.addi %2, %2 : i32
    %1 = arith.addi %3, %3 : i32
    %2 = arith.addi %0, %2 : i32
    %3 = arith.addi %1, %3 : i32"""
    assert_ir(convert(text, TO_PAIR, [add_pairs]), expected)


@pytest.mark.parametrize("pieces", [1, 2])
def test_what_a_pattern_builds_is_converted_further(pieces):
    @mp.pattern("toy.triple")
    def triple(op, operands):
        x = op.operands[0]
        twice = build("toy.add", [x, x], [x.type])
        callee = {"callee": ir.FlatSymbolRefAttr.get("f")}
        return build(
            "toy.add", [build("func.call", [twice, x], [x.type], attributes=callee), x], [x.type]
        )

    spelled_out = """
      %0 = "toy.add"(%a, %a) : (T, T) -> T
      %1 = func.call @f(%0, %a) : (T, T) -> T
      %r = "toy.add"(%1, %a) : (T, T) -> T"""
    table, add = (TO_I32, lower_add) if pieces == 1 else (TO_PAIR, add_pairs)
    module = convert(function('%r = "toy.triple"(%a) : (T) -> T'), table, [triple, add])
    assert str(module) == str(convert(function(spelled_out), table, [add]))
    assert "toy" not in str(module)


def test_a_chain_of_patterns_on_converted_values():
    @mp.pattern("toy.add")
    def first(op, operands):
        return build("mid.add", operands, ["i32"])

    second = mp.pattern("mid.add")(lower_add.function)
    expected = function("%r = arith.addi %a, %b : T", "i32")
    assert_ir(convert(ADD, TO_I32, [first, second], illegal=["toy.*", "mid.*"]), expected)
    assert errors(ADD, TO_I32, [first], illegal="mid.*") == [
        "2: cannot convert 'mid.add': it is illegal, and it has no pattern"
    ]


def test_a_pattern_may_compute_in_the_old_type():
    @mp.pattern("arith.divf")
    def in_f32(op, operands):
        wide = [build("arith.extf", [value], ["f32"]) for value in operands]
        return build("arith.truncf", [build("arith.divf", wide, ["f32"])], ["bf16"])

    expected = """
      %0 = arith.extf %a : T to f32
      %1 = arith.extf %b : T to f32
      %2 = arith.divf %0, %1 : f32
      %r = arith.truncf %2 : f32 to T"""
    module = convert(function("%r = arith.divf %a, %b : T", "f32"), {"f32": "bf16"}, [in_f32])
    assert_ir(module, function(expected, "bf16"))


def test_new_values_are_not_converted_twice():
    @mp.pattern("toy.add")
    def add(op, operands):
        return build("arith.addi", operands, [operands[0].type])

    module = convert(ADD.replace("!toy.t", "i8"), {"i8": "i16", "i16": "i32"}, [add])
    assert_ir(module, function("%r = arith.addi %a, %b : T", "i16"))


def test_a_pattern_gets_its_own_illegal_results():
    @mp.pattern("toy.times")
    def peel(op, operands):
        x, count = op.operands[0], op.attributes["n"].value
        if count == 1:
            return operands[0]
        fewer = {"n": ir.Attribute.parse(str(count - 1))}
        return build("toy.add", [build("toy.times", [x], [x.type], attributes=fewer), x], [x.type])

    def times(count):
        text = function(f'%r = "toy.times"(%a) {{n = {count}}} : (T) -> T')
        return convert(text, TO_I32, [peel, lower_add], illegal="toy.*")

    assert mp.op_counts(times(40)) == {"func.func": 1, "arith.addi": 39, "func.return": 1}
    with pytest.raises(RecursionError, match="the patterns 'peel' keep building illegal"):
        times(0)


@pytest.mark.parametrize("guard", [True, False])
@pytest.mark.parametrize("pieces", [1, 2])
def test_taking_over_regions(pieces, guard):
    @mp.pattern("toy.repeat")
    def repeat(op, operands):
        count, start = operands
        start = list(start) if pieces == 2 else [start]
        loop = build("scf.for", [count] * 3 + start, ["i32"] * pieces, regions=1)
        loop = loop if pieces == 2 else loop.owner.operation
        op.regions[0].blocks[0].append_to(loop.regions[0])
        return loop

    @mp.pattern("toy.yield")
    def yield_(op, operands):
        return build("scf.yield", op.operands)

    body = """
      %n = arith.constant 3 : index
      %r = "toy.repeat"(%n, %a) ({
      ^bb0(%i: index, %x: T):
        %0 = "toy.add"(%x, %b) : (T, T) -> T
        "toy.yield"(%0) : (T) -> ()
      }) : (index, T) -> T"""
    spelled_out = """
      %n = arith.constant 3 : index
      %r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> T {
        %0 = "toy.add"(%x, %b) : (T, T) -> T
        scf.yield %0 : T
      }"""
    table, add = (TO_I32, lower_add) if pieces == 1 else (TO_PAIR, add_pairs)
    with mp.PassContext(guard=guard):
        module = convert(function(body), table, [repeat, yield_, add], illegal="toy.*")
    assert str(module) == str(convert(function(spelled_out), table, [add]))


def test_moving_and_cloning_a_regions_operations():
    @mp.pattern("toy.twice")
    def inline(op, operands):
        add, _ = op.regions[0].blocks[0].operations
        copy = add.operation.clone().operation
        add.move_before(op)
        add.operands[0] = copy.result
        return add.result

    body = """
      %r = "toy.twice"() ({
        %0 = "toy.add"(%a, %b) : (T, T) -> T
        "toy.yield"(%0) : (T) -> ()
      }) : () -> T"""
    expected = function("%0 = arith.addi %a, %b : T\n%r = arith.addi %0, %b : T", "i32")
    assert_ir(convert(function(body), TO_I32, [inline, lower_add], illegal="toy.*"), expected)


def test_the_other_outcomes_of_a_pattern():
    @mp.pattern("toy.*", benefit=2)
    def gives_up(op, operands):
        build("toy.junk", [build("toy.junk", operands, ["i32"])])

    @mp.pattern("toy.log")
    def erases(op, operands):
        op.erase()

    @mp.pattern("toy.mark")
    def in_place(op, operands):
        op.attributes["seen"] = ir.UnitAttr.get()
        return op

    @mp.pattern("toy.add")
    def replaces(op, operands):
        mp.replace(op, lower_add(op, operands))

    body = """
      "toy.log"(%a) : (T) -> ()
      %0 = "toy.mark"(%a) : (T) -> T
      %r = "toy.add"(%0, %b) : (T, T) -> T"""
    expected = '%0 = "toy.mark"(%a) {seen} : (T) -> T\n%r = arith.addi %0, %b : T'
    module = convert(function(body), TO_I32, [erases, in_place, replaces, gives_up])
    assert_ir(module, function(expected, "i32"))


def test_illegal_operations_that_are_left():
    @mp.pattern("toy.sub")
    def never(op, operands):
        return None

    body = """%0 = "toy.mul"(%a, %b) : (T, T) -> T
      %1 = "toy.sub"(%0, %b) : (T, T) -> T
      %2 = "toy.mul"(%1, %b) : (T, T) -> T
      %r = "toy.add"(%2, %b) : (T, T) -> T"""
    assert errors(function(body), TO_I32, [lower_add, never], illegal="toy.*") == [
        "2: cannot convert 'toy.mul' (and 1 more): it is illegal, and it has no pattern",
        "3: cannot convert 'toy.sub': it is illegal, and no pattern applies to it",
    ]


@pytest.mark.parametrize(
    ("table", "body", "message"),
    [
        (TO_I32, lambda op, new: build("toy.c", [], ["i64"]), "i64 for result 0 of toy.add, which"),
        (
            TO_I32,
            lambda op, new: new,
            r"\(i32, i32\) for result 0 of toy.add, which becomes i32",
        ),
        (TO_I32, lambda op, new: build("toy.c", new, ["!toy.t"]), "!toy.t .* which becomes i32"),
        (TO_I32, lambda op, new: [], r"\(\) for result 0"),
        (TO_PAIR, lambda op, new: new[0][0], r"i32 for result 0 .* becomes \(i32, i32\)"),
        (TO_I32, lambda op, new: True, "True; return the converted results"),
        (TO_I32, lambda op, new: 3, "3"),
        ({}, lambda op, new: build("toy.c", [], ["i8"]), "i8 .* which keeps the type !toy.t"),
    ],
)
def test_a_wrong_result_names_the_pattern(table, body, message):
    def wrong(op, operands):
        return body(op, operands)

    with pytest.raises((TypeError, ValueError), match=f"pattern 'wrong' returned {message}"):
        convert(ADD, table, [mp.pattern("toy.add")(wrong)])


def test_a_result_that_would_not_last():
    def erased(op, operands):
        value = lower_add(op, operands)
        value.owner.erase()
        return value

    mistakes = {
        "by itself": lambda op, operands: op.result,
        "never inserted": lambda op, operands: build("toy.c", operands, ["i32"], ip=False),
        "the second was erased": erased,
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ValueError, match=message) as caught:
            convert(ADD, TO_I32, [mp.pattern("toy.add")(mistake)])
        assert caught.value.__notes__[0].startswith("in pattern ")


@pytest.mark.parametrize("last", [lambda op, operands: None, lambda op, operands: 1 / 0])
def test_a_failed_conversion_takes_back_what_it_built(last):
    text = function("""
      %k = arith.constant 1 : i8
      %w = arith.extsi %k : i8 to i16
      %0 = "toy.add"(%a, %b) : (T, T) -> T
      %r = "toy.sub"(%0, %k) : (T, i8) -> T""")
    module, types = parse(text), mapping({**TO_PAIR, "i8": "i32"})
    patterns = [add_pairs, mp.pattern("toy.sub")(last)]
    with pytest.raises((mp.PassFailure, ZeroDivisionError)):
        passes.pipeline(module, mp.conversion_pass(patterns, types=types, illegal="toy.*"))
    assert_ir(module, text)


@pytest.mark.parametrize("body", ["", '^bb0(%a: !toy.t): "func.return"(%a) : (!toy.t) -> ()'])
def test_a_function_of_the_users_dialect(body):
    @mp.pattern("toy.func")
    def lower(op, operands):
        attributes = {name: op.attributes[name] for name in ("sym_name", "function_type")}
        attributes["sym_visibility"] = ir.StringAttr.get("private")
        new = build("func.func", attributes=attributes, regions=1)
        for block in list(op.regions[0].blocks):
            block.append_to(new.regions[0])
        return new

    body = body.replace("func.return", "toy.return")
    leave = mp.pattern("toy.return")(lambda op, operands: build("func.return", operands[0]))
    signature = '{sym_name = "f", function_type = (!toy.t) -> !toy.t}'
    module = convert(f'"toy.func"() ({{{body}}}) {signature} : () -> ()', TO_PAIR, [lower, leave])
    rest = "{ return %a, %b : i32, i32 }" if body else ""
    assert_ir(module, f"func.func private @f(%a: i32, %b: i32) -> (i32, i32) {rest}")


def test_mistakes_in_the_arguments():
    with pytest.raises(TypeError, match="decorated with @pattern"):
        mp.conversion_pass([lower_add.function])
    with pytest.raises(TypeError, match=r"must take \(op, operands\)"):
        mp.conversion_pass([mp.pattern("toy.add")(lambda op: None)])
    with pytest.raises(mp.PipelineError, match=r"unknown operation 'arith\.adi'"):
        convert(ADD, illegal="arith.adi")


def test_values_are_never_compared():
    run_script("""
        from conversions import *

        class Traced(ir.Value):
            def __eq__(self, other):
                raise AssertionError("a vendor's class would build a comparison")

        with new_context():
            ir.register_value_caster(ir.Type.parse("i8").typeid, replace=True)(Traced)
            text = '''func.func @f(%a: i8) -> i8 {
              %0 = arith.addi %a, %a : i8
              %1 = arith.addi %0, %0 : i8
              return %1 : i8
            }'''
            swap = mp.pattern("arith.addi")(lambda op, operands: operands[0][::-1])
            module = convert(text, {"i8": ["i4", "i4"]}, [swap])
            assert "return %arg0, %arg1" in str(module)
    """)


def test_the_process_survives_failed_conversions():
    run_script("""
        import gc, pytest
        from conversions import *

        text = '''func.func @f(%a: !toy.t) -> !toy.t {
          %0 = "toy.ok"(%a) : (!toy.t) -> !toy.t
          %1 = "toy.bad"(%0) ({ "toy.use"(%0) : (!toy.t) -> () }) : (!toy.t) -> !toy.t
          %2 = "toy.make"() : () -> !toy.t
          %3 = "toy.ok"(%2) : (!toy.t) -> !toy.t
          return %1 : !toy.t
        }'''
        ok = mp.pattern("toy.ok")(lambda op, new: build("toy.new", new, ["i32"]))

        def from_inside(op, new):
            with ir.InsertionPoint.at_block_begin(op.regions[0].blocks[0]):
                return build("toy.new", new, ["i32"])

        def erased(op, new):
            value = build("toy.new", new, ["i32"])
            value.owner.erase()
            return value

        def detach_a_producer(op, new):
            mp.find(op.operation.parent, "toy.make")[0].detach_from_parent()

        mistakes = [
            lambda op, new: 1 / 0,
            lambda op, new: op.erase(),
            lambda op, new: build("toy.new", new, ["i32"], ip=False),
            lambda op, new: op.operation.parent.erase(),
            from_inside,
            erased,
            lambda op, new: mp.find(op, "toy.use")[0].detach_from_parent(),
            detach_a_producer,
        ]
        for guard in (True, False):
            for mistake in mistakes:
                with new_context(), mp.PassContext(guard=guard):
                    module = parse(text)
                    patterns = [ok, mp.pattern("toy.bad")(mistake)]
                    step = mp.conversion_pass(patterns, types=mapping({"!toy.t": "i32"}))
                    expected = ZeroDivisionError, RuntimeError, ValueError, TypeError
                    with pytest.raises(expected):
                        passes.pipeline(module, step)
                    str(module)
                del module
                gc.collect()
    """)
