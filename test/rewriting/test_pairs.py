"""`pattern_pass` with `(root, function)` pairs."""

import pickle
import random
from types import SimpleNamespace

import pytest

import mlir_passes as mp
from mlir_passes import Pipeline, passes
from support import ADD, FUNC, HOST, MUL, ir, source


def add_to_mul(op, rewriter):
    rewriter.replace_op(op, ir.Operation.create(MUL, [op.result.type], list(op.operands)))


def test_patterns_become_a_pass(module):
    step = mp.pattern_pass([(ADD, add_to_mul), (MUL, lambda op, rewriter: True)], op_name=FUNC)
    assert (step.name, step.nesting) == ("add_to_mul", (FUNC,))
    passes.pipeline(module, [step])
    assert mp.op_counts(module)[ADD] == 0
    plain = mp.pattern_pass({ADD: add_to_mul}, "plain")
    assert pickle.loads(pickle.dumps(plain)) == plain


def test_patterns_can_be_registered(module):
    name = mp.python_pass(mp.pattern_pass({ADD: add_to_mul}, "to-mul", op_name=FUNC))
    assert (name, Pipeline([name])[0].nesting) == (passes.TO_MUL, (FUNC,))
    assert mp.op_counts(passes.pipeline(module, "to-mul,cse", to=passes.TO_MUL))[ADD] == 0
    mp.python_pass("to-mul")(mp.pattern_pass({ADD + "x": add_to_mul}, "to-mul"))
    with pytest.raises(mp.PipelineError, match="unknown operation"):
        passes.pipeline(module, "to-mul")


def test_an_exception_in_a_pattern(module):
    error = ValueError("mine")

    def explode(op, rewriter):
        raise error

    with pytest.raises(ValueError, match="mine") as caught:
        passes.pipeline(module, [mp.pattern_pass([(ADD, explode)], "boom")])
    assert caught.value is error
    assert error.__notes__ == [
        f"in pattern 'explode', on {ADD} at -:2:8",
        "in pass 'boom', on builtin.module",
    ]


def test_mistakes_with_patterns(module):
    with pytest.raises(mp.PipelineError, match=f"(?s)unknown operation.*did you mean '{ADD}'"):
        passes.pipeline(module, ["cse", mp.pattern_pass([(ADD + "x", add_to_mul)])])
    assert str(module) == str(ir.Module.parse(source()))
    with pytest.raises(TypeError, match="expected a pair"):
        mp.pattern_pass([add_to_mul])


def test_pairs_that_never_settle_are_stopped(module):
    with pytest.warns(mp.PipelineWarning, match="did not converge.*'<lambda>'.*returns True where"):
        passes.pipeline(module, [mp.pattern_pass([(ADD, lambda op, rewriter: None)])])


def test_a_generator_is_refused():
    def lazy(op, rewriter):
        yield

    with pytest.raises(TypeError, match="'lazy' is a coroutine or a generator"):
        mp.pattern_pass([(ADD, lazy)])


def run(module, function):
    return passes.pipeline(module, [mp.pattern_pass([(ADD, function)], "mine")])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda op, r: r.erase_op(op), rf"'mine' cannot erase '{ADD}' at -:\d+:8: .* by '{MUL}'"),
        (lambda op, r: r.replace_op(op, list(op.operands)), r"1 result\(s\) .* by 2 value"),
        (lambda op, r: r.replace_op(op, []), r"1 result\(s\) .* by 0 value"),
        (lambda op, r: r.replace_op(op, op), "by itself"),
        (lambda op, r: r.replace_op(op, [op.result]), "by itself"),
        (lambda op, r: r.replace_op(op, op.clone(ip=False)), "never inserted"),
        (lambda op, r: r.erase_op(op.result), "expected a module, an operation or an op view"),
    ],
)
def test_a_mistake_with_the_rewriter(module, function, message):
    with pytest.raises((RuntimeError, ValueError, TypeError), match=message):
        run(module, function)
    module.operation.verify()


@pytest.mark.parametrize("new", [lambda v: v, lambda v: [v], lambda v: v.owner.opview])
def test_the_operation_can_be_read_after_it_was_replaced(module, new):
    seen = []

    def function(op, rewriter):
        product = ir.Operation.create(MUL, [op.result.type], list(op.operands))
        rewriter.replace_op(op, new(product.result))
        seen.append((op.operation.name, str(op.result.type)))
        with rewriter.ip:
            rewriter.erase_op(product.clone())

    assert mp.op_counts(run(module, function))[ADD] == 0
    assert seen == [(ADD, "i32")] * 6


SUB, XOR, CONSTANT = (
    ("comb.sub", "comb.xor", "hw.constant")
    if HOST == "circt"
    else ("arith.subi", "arith.xori", "arith.constant")
)


def random_function(seed):
    """Arithmetic with constants, dead code and things to fold."""
    rng, names, lines = random.Random(seed), ["%a", "%b"], []
    for number in range(rng.randint(3, 25)):
        if rng.random() < 0.25:
            lines.append(f"%v{number} = {CONSTANT} {rng.randint(0, 4)} : i32")
        else:
            operands = ", ".join(rng.choice(names[-4:] + names[:1]) for _ in range(2))
            lines.append(f"%v{number} = {rng.choice([ADD, MUL, SUB, XOR])} {operands} : i32")
        names.append(f"%v{number}")
    head, *_, end, close = source(1).splitlines()
    return "\n".join([head, *lines, end.replace("%2", names[-1]), close])


def build(name, *operands):
    return ir.Operation.create(name, [operands[0].type], list(operands))


def double(op, rewriter):
    if mp.constant(op.operands[1]) != 2:
        return True
    rewriter.replace_op(op.operation, build(ADD, op.operands[0], op.operands[0]))


def sub_to_xor(op, rewriter):
    rewriter.replace_op(op.operation, [build(XOR, *op.operands).result])


def absorb(op, rewriter):
    """Its results overlap, so they show the order of the visits."""
    if (inner := mp.producer(op.operands[0], XOR)) is None:
        return True
    rewriter.replace_op(op.operation, build(MUL, inner.operands[1], op.operands[1]))


def swap(op, rewriter):
    first, second = op.operands
    if not mp.producer(first, MUL) or mp.producer(second):
        return True
    op.operands[0], op.operands[1] = second, first


def as_pattern(root, function):
    """The same rewrite as a `@pattern`."""
    rewriter = SimpleNamespace(replace_op=mp.replace)
    return mp.pattern(root)(lambda op: None if function(op, rewriter) else op)


@pytest.mark.parametrize(
    "pairs",
    [
        [(ADD, add_to_mul)],
        [(MUL, double), (SUB, sub_to_xor)],
        [(XOR, absorb)],
        [(ADD, swap)],
        [(SUB, sub_to_xor), (SUB, add_to_mul)],
    ],
)
def test_pairs_give_what_patterns_give_and_do_not_disturb_them(context, pairs):
    patterns = [as_pattern(*pair) for pair in pairs]
    idle = ADD, lambda op, rewriter: True
    steps = list(map(mp.pattern_pass, (pairs, patterns, [idle, *patterns])))
    for text in map(random_function, range(25)):
        assert len({str(passes.pipeline(ir.Module.parse(text), [step])) for step in steps}) == 1


@pytest.mark.parametrize("options", [{}, {"fold": False}])
def test_pairs_apply_to_their_own_results_as_often_as_it_takes(module, options):
    def count(op, rewriter):
        number = mp.constant(op.attributes["n"]) if "n" in op.attributes else 0
        if number == 40:
            return True
        new = op.operation.clone()
        new.attributes["n"] = ir.IntegerAttr.get(op.result.type, number + 1)
        rewriter.replace_op(op, new)

    passes.pipeline(module, [mp.pattern_pass([(ADD, count)], **options)])
    assert str(module).count("n = 40") == 6


@pytest.mark.parametrize("how", ["erase_op", "erase", "detach_from_parent"])
def test_a_pair_may_remove_what_the_driver_has_yet_to_reach(module, how):
    def shorten(op, rewriter):
        if not (additions := [mp.producer(value, ADD) for value in op.operands])[0]:
            return True
        rewriter.replace_op(op, additions[0].operands[0])
        for each in additions:
            rewriter.erase_op(each) if how == "erase_op" else getattr(each.operation, how)()
            assert each.operation.name == ADD

    counts = mp.op_counts(passes.pipeline(module, [mp.pattern_pass([(MUL, shorten)])]))
    assert counts[ADD] == counts[MUL] == 0


def test_invalid_ir_is_reported_and_not_folded(module):
    def drop_terminator(op, rewriter):
        if not (found := mp.find(op.operation.parent, "func.return", "hw.output")):
            return True
        rewriter.erase_op(found[0])

    with pytest.raises(mp.PassFailure, match="'mine' left invalid IR"):
        run(module, drop_terminator)


def test_the_ir_may_be_invalid_between_two_rewrites(module):
    def there_and_back(op, rewriter):
        wide = ir.IntegerType.get_signless(64)
        if "done" in op.attributes:
            return True
        if op.result.type == wide:
            op.attributes["done"] = ir.UnitAttr.get()
        op.result.set_type(op.operands[0].type if op.result.type == wide else wide)

    assert str(run(module, there_and_back)).count("done") == 6


def test_a_replacement_that_was_never_inserted_is_found_before_folding(module):
    def loose(op, rewriter):
        op.result.replace_all_uses_with(op.operation.clone(ip=False).result)

    with pytest.raises(RuntimeError, match=r"'mine' left .* never inserted"):
        run(module, loose)
