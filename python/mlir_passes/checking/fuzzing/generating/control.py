"""Recipes for `scf`, `cf`, `affine`, `func` and printing. Every loop ends after a few rounds."""

from __future__ import annotations

from collections.abc import Sequence

from .builder import Builder, Recipe, Unfit, region
from .scalars import is_number
from .types import BOOL, INDEX, Type, Value, joined


def _yielding(
    b: Builder, types: Sequence[Type], *arguments: Value, end: str = "scf.yield"
) -> list[str]:
    with b.block(*arguments) as lines:
        b.line(f"{end} {joined([b.result(each) for each in types])} : {joined(types)}")
    return lines


def _several(b: Builder, type: Type) -> list[Type]:
    """`type`, and now and then a second one."""
    return [type, *([b.pick([*filter(is_number, b.types)])] if b.chance(0.3) else [])]


def _carried(b: Builder, types: Sequence[Type]) -> tuple[list[Value], str]:
    firsts, names = [b.value(each) for each in types], [b.fresh(each) for each in types]
    pairs = [f"{name} = {first}" for name, first in zip(names, firsts, strict=True)]
    return names, f"iter_args({joined(pairs)}) -> ({joined(types)})"


def _if(b: Builder, type: Type) -> Value:
    condition, types = b.value(BOOL), _several(b, type)
    then, otherwise = (region(_yielding(b, types)) for _ in range(2))
    return b.emit_all(types, f"scf.if {condition} -> ({joined(types)}) {then} else {otherwise}")[0]


def _for(b: Builder, type: Type) -> Value:
    types = _several(b, type)
    start, stop = b.index(b.pick((0, 0, 0, 1, 3, -2))), b.below(9)
    step, counter = b.index(b.pick((1, 1, 2, 3))), b.fresh(INDEX)
    names, carried = _carried(b, types)
    body = region(_yielding(b, types, counter, *names))
    text = f"scf.for {counter} = {start} to {stop} step {step} {carried} {body}"
    return b.emit_all(types, text)[0]


def _while(b: Builder, type: Type) -> Value:
    first, zero, one, stop = b.value(type), b.index(0), b.index(1), b.below(5)
    types, value, count = f"{type}, index", b.fresh(type), b.fresh(INDEX)
    head = f"scf.while ({value} = {first}, {count} = {zero}) : ({types}) -> ({types})"
    with b.block(value, count) as before:
        passed = b.result(type) if b.chance(0.3) else value
        goes_on = b.emit(BOOL, f"arith.cmpi slt, {count}, {stop} : index")
        b.line(f"scf.condition({goes_on}) {passed}, {count} : {types}")
    value, count = b.fresh(type), b.fresh(INDEX)
    with b.block(value, count) as after:
        b.line(f"^bb0({value}: {type}, {count}: index):")
        following = b.emit(INDEX, f"arith.addi {count}, {one} : index")
        b.line(f"scf.yield {b.result(type)}, {following} : {types}")
    return b.emit_all([type, INDEX], f"{head} {region(before)} do {region(after)}")[0]


def _switch(b: Builder, type: Type) -> Value:
    selector, numbers = b.value(INDEX), b.random.sample(range(4), b.random.randint(1, 2))
    labels = [*(f"case {number}" for number in numbers), "default"]
    cases = [f"{label} {region(_yielding(b, [type]))}" for label in labels]
    return b.emit(type, "\n".join([f"scf.index_switch {selector} -> {type}", *cases]))


def _execute(b: Builder, type: Type) -> Value:
    return b.emit(type, f"scf.execute_region -> {type} {region(_yielding(b, [type]))}")


def _parallel(b: Builder, type: Type) -> Value:
    first, counter, lhs, rhs = b.value(type), b.fresh(INDEX), b.fresh(type), b.fresh(type)
    bounds = f"({b.index(0)}) to ({b.below(7)}) step ({b.index(b.pick((1, 2)))})"
    total, name = b.fresh(type), b.pick(("addi", "muli", "xori", "maxsi"))
    combining = [
        f"^bb0({lhs}: {type}, {rhs}: {type}):",
        f"{total} = arith.{name} {lhs}, {rhs} : {type}",
        f"scf.reduce.return {total} : {type}",
    ]
    with b.block(counter) as body:
        b.line(f"scf.reduce({b.result(type)} : {type}) {region(combining)}")
    text = f"scf.parallel ({counter}) = {bounds} init ({first}) -> {type} {region(body)}"
    return b.emit(type, text)


def _call(b: Builder, type: Type, *, has_branches: bool = False) -> Value:
    """Blocks of their own are simplest in a function of their own."""
    kinds = [BOOL] * has_branches + _several(b, type)
    operands, name = [b.value(each) for each in kinds], f"@{b.name}_{b.fresh(type).name[1:]}"
    parameters = [b.fresh(each) for each in kinds]
    with b.function(parameters) as lines:
        result = _branches(b, type, parameters[0]) if has_branches else b.result(type)
        b.line(f"func.return {result} : {type}")
    head = joined([f"{each}: {each.type}" for each in parameters])
    b.symbols.append(f"func.func private {name}({head}) -> {type} {region(lines)}")
    return b.emit(type, f"func.call {name}({joined(operands)}) : ({joined(kinds)}) -> {type}")


def _branches(b: Builder, type: Type, condition: Value) -> Value:
    merged, skipped = b.fresh(type), f"^end({b.value(type)} : {type})"
    if b.chance(0.7):
        b.line(f"cf.cond_br {condition}, ^then, {b.pick(('^else', '^else', skipped))}")
    else:
        selector = b.value(Type("i32"))
        b.line(f"cf.switch {selector} : i32, [default: ^then, 0: ^else, 1: {skipped}]")
    for label in ("^then", "^else"):
        with b.block() as lines:
            b.line(f"cf.br ^end({b.result(type)} : {type})")
        b.line("\n".join([f"{label}:", *lines]))
    b.line(f"^end({merged}: {type}):")
    return merged


def _assert(b: Builder, type: Type) -> Value:
    """One that holds for most arguments."""
    value, one = b.value(type), b.constant(type)
    holds = b.emit(BOOL, f"arith.cmpi ne, {value}, {one} : {type}")
    if not b.is_outermost or type.bits == 1:
        raise Unfit
    if b.chance(0.2):
        holds = b.emit(BOOL, "arith.constant true")
    b.line(f'cf.assert {holds}, "it is not that number"')
    return value


def _print(b: Builder, type: Type) -> Value:
    if not b.is_outermost:
        raise Unfit
    b.line(f"vector.print {(value := b.value(type))} : {type}")
    return value


def _is_scalar_integer(type: Type) -> bool:
    return type.kind == "int" and not type.container


def _expression(b: Builder, depth: int = 2) -> str:
    if depth == 0 or b.chance(0.2):
        return b.pick(("s0", "s1", "s0", str(b.random.randint(-4, 8))))
    operator = b.pick(("+", "-", "*", "floordiv", "ceildiv", "mod"))
    factor = b.random.randint(-3, 4) if operator == "*" else b.pick((1, 2, 3, 4, 8))
    rhs = _expression(b, depth - 1) if operator in "+-" else factor
    return f"({_expression(b, depth - 1)} {operator} {rhs})"


def _symbols(b: Builder) -> str:
    """Small ones, since it is not said what an affine expression that overflows gives."""
    return f"()[{b.below(20)}, {b.below(7)}]"


def _affine(name: str, count: int) -> Recipe:
    def write(b: Builder, type: Type) -> Value:
        results = joined([_expression(b) for _ in range(count)])
        return b.emit(type, f"{name} affine_map<()[s0, s1] -> ({results})>{_symbols(b)}")

    return Recipe(name, INDEX.__eq__, write)


def _affine_for(b: Builder, type: Type) -> Value:
    types, counter = _several(b, type), b.fresh(INDEX)
    names, carried = _carried(b, types)
    bounds = f"{b.pick((0, 0, 1, -2))} to {b.random.randrange(9)} step {b.pick((1, 1, 2, 3))}"
    body = region(_yielding(b, types, counter, *names, end="affine.yield"))
    return b.emit_all(types, f"affine.for {counter} = {bounds} {carried} {body}")[0]


def _affine_if(b: Builder, type: Type) -> Value:
    test = f"affine_set<()[s0, s1] : ({_expression(b)} {b.pick(('>=', '=='))} 0)>{_symbols(b)}"
    then, otherwise = (region(_yielding(b, [type], end="affine.yield")) for _ in range(2))
    return b.emit(type, f"affine.if {test} -> {type} {then} else {otherwise}")


RECIPES = (
    Recipe("scf.if", is_number, _if),
    Recipe("scf.for", is_number, _for),
    Recipe("scf.while", is_number, _while),
    Recipe("scf.index_switch", is_number, _switch),
    Recipe("scf.execute_region", is_number, _execute),
    Recipe("scf.parallel", _is_scalar_integer, _parallel),
    Recipe("cf.assert", _is_scalar_integer, _assert),
    Recipe("vector.print", _is_scalar_integer, _print),
    Recipe("func.call", is_number, _call),
    Recipe("cf.cond_br", is_number, lambda b, type: _call(b, type, has_branches=True)),
    _affine("affine.apply", 1),
    _affine("affine.min", 2),
    _affine("affine.max", 2),
    Recipe("affine.for", is_number, _affine_for),
    Recipe("affine.if", is_number, _affine_if),
)
