"""`pattern_pass` with `@pattern`s."""

import pickle

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import ADD, FUNC, HOST, MUL, ir, program, source

CONSTANT = "hw.constant" if HOST == "circt" else "arith.constant"


@pytest.fixture(autouse=True)
def _allow_any_operation(context):
    context.allow_unregistered_dialects = True


def function(*lines):
    """A function of `%a` and `%b` that returns `%r`."""
    head, *_, end, close = source(1).splitlines()
    return ir.Module.parse("\n".join([head, *lines, end.replace("%2", "%r"), close]))


def run(module, *patterns, **options):
    passes.pipeline(module, [mp.pattern_pass(patterns, "mine", **options)])
    return [op.name for op in mp.find(mp.find(module, FUNC)[0], "*")][:-1]


def build(name, *operands, **attributes):
    i32 = ir.IntegerType.get_signless(32)
    attributes = {key: ir.IntegerAttr.get(i32, value) for key, value in attributes.items()}
    return ir.Operation.create(name, [i32], list(operands), attributes)


def count(n):
    return function(f'%r = "t.count"() {{n = {n} : i32}} : () -> i32')


@mp.pattern(MUL, operands=[None, CONSTANT])
def times_one(op):
    if mp.constant(op.operands[1]) == 1:
        return op.operands[0]


@mp.pattern("t.count")
def count_down(op):
    if n := mp.constant(op.attributes["n"]):
        return build("t.count", n=n - 1)


@pytest.mark.parametrize(("fold", "left"), [(True, [ADD]), (False, [CONSTANT, ADD])])
def test_a_pattern_returns_what_replaces_its_operation(fold, left):
    lines = f"%1 = {CONSTANT} 1 : i32", f"%x = {MUL} %a, %1 : i32", f"%r = {ADD} %x, %b : i32"
    assert run(function(*lines), times_one, fold=fold) == left


def test_the_function_is_entered_only_if_the_operands_match(module):
    seen = []
    spy = mp.pattern(ADD, MUL, operands=[ADD, ADD])(lambda op: seen.append(op.operation.name))
    too_many = mp.pattern(MUL, operands=[None] * 3)(seen.append)
    run(module, spy, too_many, fold=False)
    assert seen == [MUL] * 3


def test_the_location_and_the_insertion_point_are_current():
    module = function(f"%x = {MUL} %a, %b : i32", '%r = "t.old"(%x) : (i32) -> i32')
    location = mp.find(module, "t.old")[0].location
    assert run(module, mp.pattern("t.old")(lambda op: build("t.new", *op.operands)))[1] == "t.new"
    assert mp.find(module, "t.new")[0].location == location


def test_a_pattern_applies_to_its_own_results_as_often_as_it_takes():
    module = count(3000)
    assert run(module, count_down) == ["t.count"]
    assert "n = 0" in str(module)


def test_a_change_in_place_is_tried_again():
    @mp.pattern("t.count")
    def in_place(op):
        if n := mp.constant(op.attributes["n"]):
            op.attributes["n"] = ir.IntegerAttr.get(op.result.type, n - 1)
            return op

    run(module := count(30), in_place, fold=False)
    assert "n = 0" in str(module)


def test_patterns_and_folding_take_turns():
    @mp.pattern("t.count", operands=[CONSTANT])
    def step(op):
        if mp.constant(op.operands[0]):
            less = build(ADD, op.operands[0], build(CONSTANT, value=-1).result)
            return build("t.count", less.result)

    module = function(f"%n = {CONSTANT} 40 : i32", '%r = "t.count"(%n) : (i32) -> i32')
    assert run(module, step) == [CONSTANT, "t.count"]
    assert f"{CONSTANT} 0" in str(module)


def test_the_higher_benefit_goes_first_and_then_the_earlier():
    def to(name, benefit):
        return mp.pattern("t.count", benefit=benefit)(lambda op: build(name))

    assert run(count(0), to("t.low", 1), to("t.high", 2), to("t.late", 2)) == ["t.high"]


def test_what_was_built_before_none_is_removed():
    @mp.pattern("t.count")
    def hesitate(op):
        build("t.second", build("t.first", op.result).result)

    assert run(count(0), hesitate, fold=False) == ["t.count"]


def test_a_change_counts_even_if_the_pattern_returns_none():
    @mp.pattern("t.use", operands=["t.old"])
    def forgetful(op):
        op.operands[0] = build("t.new").result

    module = function('%x = "t.old"() : () -> i32', '%r = "t.use"(%x) : (i32) -> i32')
    assert run(module, forgetful) == ["t.old", "t.new", "t.use"]


def test_a_pattern_may_erase_its_operation_and_others():
    @mp.pattern("t.mark")
    def erase_all(op):
        for each in mp.find(op.operation.parent, "t.mark"):
            each.erase()

    module = function(*['"t.mark"() : () -> ()'] * 3, f"%r = {ADD} %a, %b : i32")
    assert run(module, erase_all) == [ADD]


def test_a_pattern_sees_what_is_inside_a_clone():
    module = function('%r = "t.old"() ({ "t.inner"() : () -> () }) : () -> i32')

    @mp.pattern("t.old")
    def copy(op):
        if "copied" not in op.attributes:
            new = op.operation.clone()
            new.attributes["copied"] = ir.UnitAttr.get()
            return new

    erase = mp.pattern("t.inner")(lambda op: [] if "copied" in op.parent.attributes else None)
    assert run(module, copy, erase, fold=False) == ["t.old"]


def test_pure_operations_go_when_they_are_unused():
    lines = [
        '%x = "t.pure"() : () -> i32',
        f"%y = {ADD} %x, %a : i32",
        '%z = "t.pure"(%y) : (i32) -> i32',
        '%r = "t.pure"() : () -> i32',
        '"t.print"(%r) : (i32) -> ()',
        '%u = "other.op"() : () -> i32',
    ]
    kept = ["t.pure", "t.print", "other.op"]
    assert run(function(*lines), count_down, pure="t.*") == kept
    assert run(function(*lines), count_down, pure=["t.*"], fold=False) == ["t.pure", ADD, *kept]


def test_the_warning_names_the_patterns_that_were_still_firing():
    def rename(old, new):
        def function(op):
            return build(new)

        function.__name__ = f"to_{new[2:]}"
        return mp.pattern(old)(function)

    patterns = rename("t.count", "t.ping"), rename("t.ping", "t.pong"), rename("t.pong", "t.ping")
    once = mp.pattern("t.count", benefit=2)(lambda op: build("t.ping"))
    with pytest.warns(mp.PipelineWarning) as caught:
        run(count(0), once, *patterns[1:], max_rewrites=50)
    assert str(caught[0].message) == (
        "the patterns of 'mine' did not converge in 50 rewrites, and these were still firing: "
        "'to_pong', 'to_ping'; if they only need more, raise `max_rewrites`"
    )


def test_max_rewrites_is_exact():
    with pytest.warns(mp.PipelineWarning, match="still firing: 'count_down'"):
        run(module := count(9), count_down, max_rewrites=4)
    assert "n = 5" in str(module)


def test_invalid_ir_is_reported_and_not_folded():
    @mp.pattern("t.count")
    def mistyped(op):
        wide = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 1)
        other = ir.Operation.create(CONSTANT, [wide.type], attributes={"value": wide})
        return build(ADD, build(CONSTANT, value=1).result, other.result)

    with pytest.raises(mp.PassFailure, match="'mine' left invalid IR"):
        run(count(0), mistyped)


def test_invalid_ir_is_not_folded_when_the_context_emits_its_errors(module):
    @mp.pattern(MUL)
    def mistype(op):
        if op.result.type != (byte := ir.IntegerType.get_signless(8)):
            op.result.set_type(byte)
            return op

    module.context.emit_error_diagnostics = True  # An `MLIRError` then holds none.
    before = mp.op_counts(module)
    with pytest.raises(mp.PassFailure):
        run(module, mistype)
    assert mp.op_counts(module) == before


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda op: True, "returned True; return what replaces"),
        (lambda op: False, "returned False"),
        (lambda op: 3, "build a constant operation"),
        (lambda op: [], r"1 result\(s\) of 't.count' at -:2:6 by 0"),
        (lambda op: op.result, "by itself"),
        (lambda op: op.erase(), "still used by"),
    ],
)
def test_a_mistake_names_the_pattern(body, message):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message) as caught:
        run(count(0), mp.pattern("t.count")(body))
    assert caught.value.__notes__[0] == "in pattern '<lambda>', on t.count at -:2:6"


def test_an_operand_that_was_never_inserted_is_found_before_folding():
    @mp.pattern("t.count")
    def loose(op):
        return build("t.new", op.operation.clone(ip=False).result)

    with pytest.raises(RuntimeError, match=r"'mine' left 't.new'.*never inserted"):
        run(count(0), loose)


def test_mistakes_in_making_the_pass():
    with pytest.raises(TypeError, match=r"'<lambda>' must take \(op\)"):
        mp.pattern_pass([mp.pattern(ADD)(lambda op, operands: None)])
    with pytest.raises(TypeError, match="decorated with @pattern"):
        mp.pattern_pass([lambda op: None])
    with pytest.raises(ValueError, match="negative"):
        mp.pattern_pass([times_one], max_rewrites=-1)
    with pytest.raises(mp.PipelineError, match=f"(?s)unknown operation.*did you mean '{ADD}'"):
        run(program(), mp.pattern(MUL, operands=[ADD + "x"])(lambda op: None))


def test_it_nests_pickles_and_needs_no_guard_from_the_context():
    step = mp.pattern_pass([count_down], op_name=FUNC, fold=False, pure="t.*", max_rewrites=9)
    assert (step.name, step.nesting) == ("count_down", (FUNC,))
    assert (loaded := pickle.loads(pickle.dumps(step))) == step
    with mp.PassContext(guard=False):
        assert "n = 0" in str(passes.pipeline(count(5), [loaded]))


def test_a_pattern_may_ask_for_the_pass():
    @mp.pattern("t.count")
    def rename(op, *, pass_):
        return build(pass_.config["name"], n=pass_.analysis(mp.op_counts)["t.count"])

    with mp.PassContext(config={"name": "t.new"}):
        assert run(module := count(0), rename) == ["t.new"]
    assert "n = 1" in str(module)


def third_producer(op):
    for _ in range(3):
        op = mp.producer(op.operands[0])
    return op


@pytest.mark.parametrize(
    "look",
    [
        lambda op, module: third_producer(op),
        lambda op, module: op.operation.parent.regions[0].blocks[0].operations[0],
        lambda op, module: mp.find(module, "t.first")[0],
        lambda op, module: module.body.operations[0].regions[0].blocks[0].operations[0],
    ],
    ids=["producers", "parent", "find", "module"],
)
def test_a_pattern_is_tried_again_when_what_it_read_has_changed(look):
    @mp.pattern("t.reader")
    def read(op):
        return build("t.done") if "mark" in look(op, module).attributes else None

    @mp.pattern("t.last")
    def change_the_first(op):
        mp.find(module, "t.first")[0].attributes["mark"] = ir.UnitAttr.get()
        return build("t.end", *op.operands)

    module = function(
        '%0 = "t.first"() : () -> i32',
        '%1 = "t.pass"(%0) : (i32) -> i32',
        '%2 = "t.pass"(%1) : (i32) -> i32',
        '%3 = "t.reader"(%2) : (i32) -> i32',
        '%r = "t.last"(%a) : (i32) -> i32',
    )
    assert "t.done" in run(module, read, change_the_first, fold=False)


def test_a_pattern_is_tried_again_when_its_argument_has_another_number():
    @mp.pattern("t.reader")
    def read(op):
        return build("t.done") if ir.BlockArgument(op.operands[0]).arg_number == 0 else None

    @mp.pattern("t.holder")
    def drop_the_first(op):
        if len((block := op.regions[0].blocks[0]).arguments) == 2:
            block.erase_argument(0)
            return op

    if not hasattr(ir.Block, "erase_argument"):
        pytest.skip(f"{HOST} cannot erase an argument")
    body = '^bb0(%x: i32, %y: i32): %0 = "t.reader"(%y) : (i32) -> i32'
    module = function(f'%r = "t.holder"() ({{ {body} }}) : () -> i32')
    assert "t.done" in run(module, read, drop_the_first, fold=False)
