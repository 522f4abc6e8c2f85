"""`pattern_pass` with `(root, function)` pairs, and against the host's own driver."""

import pickle

import pytest

import mlir_passes as mp
from mlir_passes import Pipeline, passes
from support import ADD, FUNC, MUL, ir, source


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
        f"in pattern 'explode', on {ADD}",
        "in pass 'boom', on builtin.module",
    ]


def test_mistakes_with_patterns(module):
    with pytest.raises(mp.PipelineError, match=f"(?s)unknown operation.*did you mean '{ADD}'"):
        passes.pipeline(module, ["cse", mp.pattern_pass([(ADD + "x", add_to_mul)])])
    assert str(module) == str(ir.Module.parse(source()))
    with pytest.warns(mp.PipelineWarning, match="did not converge"):
        passes.pipeline(module, [mp.pattern_pass([(ADD, lambda op, rewriter: None)])])
    with pytest.raises(TypeError, match="expected a pair"):
        mp.pattern_pass([add_to_mul])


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
