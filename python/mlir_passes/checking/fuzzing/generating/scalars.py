"""Recipes for `arith`, `index`, `math` and `complex`. Most also work on vectors and tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from .builder import Builder, Recipe
from .types import BOOL, INDEX, Type, Value, joined, literal

INTEGERS = "i1", "i8", "i16", "i32", "i64"
FLOATS = "f16", "f32", "f64"
Fits = Callable[[Type], bool]

_OVERFLOW = "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"
_FAST = "fastmath<fast>", "fastmath<nnan>", "fastmath<nnan,ninf>", "fastmath<nsz>"
_ORDERS = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_ORDERS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"


def of_kind(*kinds: str) -> Fits:
    """Accepts the values, and so no memrefs, whose elements are of these kinds."""
    return lambda type: type.kind in kinds and type.container != "memref"


is_int, is_float, is_integer = of_kind("int"), of_kind("float"), of_kind("int", "index")
is_number = of_kind("int", "index", "float")


def _is_bool(type: Type) -> bool:
    return type.element == "i1" and type.container != "memref"


def _safe_operand(name: str, b: Builder, type: Type) -> Callable[[], float] | None:
    if ".sh" in name:
        return lambda: b.random.randrange(type.bits)
    if is_integer(type) and ("div" in name or "rem" in name or "mod" in name):
        return lambda: int(literal(b.number(type), type)) or 1
    return None


def _uniform(names: str, fits: Fits, arity: int, flags: tuple[str, ...] = ()) -> Iterator[Recipe]:
    """Operations whose operands and result have one type. The first word is their dialect."""

    def write(name: str, b: Builder, type: Type) -> Value:
        safe = _safe_operand(name, b, type)
        operands = [b.value(type, safe if position else None) for position in range(arity)]
        suffix = "" if name.startswith("index.") else f" : {type}"
        return b.emit(type, f"{name} {joined(operands)} {b.flag(*flags)}{suffix}")

    dialect, *words = names.split()
    return (Recipe(f"{dialect}.{w}", fits, partial(write, f"{dialect}.{w}")) for w in words)


def _casts(names: str, fits: Fits, source: Callable[[Type, Type], bool]) -> Iterator[Recipe]:
    """`source` tells whether the first type may be cast to the second."""

    def write(name: str, b: Builder, type: Type) -> Value:
        element = b.element(lambda each: source(each, type), (*INTEGERS, *FLOATS, "index"))
        operand = b.value(type.of(element))
        return b.emit(type, f"{name} {operand} : {operand.type} to {type}")

    return (Recipe(name, fits, partial(write, name)) for name in names.split())


def _is_index_cast(old: Type, new: Type) -> bool:
    return {old.kind, new.kind} == {"int", "index"}


def _is_narrower(old: Type, new: Type) -> bool:
    return old.kind == new.kind and old.bits < new.bits


def _is_bitcast(old: Type, new: Type) -> bool:
    return {old.kind, new.kind} == {"int", "float"} and old.bits == new.bits


def _compare(name: str, fits: Fits, orders: str, b: Builder, type: Type) -> Value:
    compared = type.of(b.element(fits, ("i32", "f32")))
    lhs, rhs = b.value(compared), b.value(compared)
    flags = b.flag(*_FAST) if compared.kind == "float" else ""
    return b.emit(type, f"{name} {b.pick(orders.split())}, {lhs}, {rhs} {flags} : {compared}")


def _select(b: Builder, type: Type) -> Value:
    condition = b.value(type.of("i1") if b.chance(0.7) else BOOL)
    operands = joined([condition, b.value(type), b.value(type)])
    types = f"{condition.type}, {type}" if condition.type.container else type
    return b.emit(type, f"arith.select {operands} : {types}")


def _extended(name: str, b: Builder, type: Type) -> Value:
    operands = joined([b.value(type), b.value(type)])
    types = [type, type.of("i1") if "add" in name else type]
    text = f"{name} {operands} : {joined(types) if 'add' in name else type}"
    return b.pick([each for each in b.emit_all(types, text) if each.type == type])


def _index_compare(b: Builder, type: Type) -> Value:
    return b.emit(type, f"index.cmp {b.pick(_ORDERS.split())}({b.value(INDEX)}, {b.value(INDEX)})")


def _index_constant(b: Builder, type: Type) -> Value:
    return b.emit(type, f"index.constant {literal(b.number(type), type)}")


def _integer_power(b: Builder, type: Type) -> Value:
    base, power = b.value(type), b.constant(type.of("i32"), lambda: b.random.randint(-3, 8))
    return b.emit(type, f"math.fpowi {base}, {power} : {type}, {power.type}")


def _is_complex(type: Type) -> bool:
    return type.kind == "complex" and not type.container


def _is_part(type: Type) -> bool:
    return str(type) in ("f32", "f64")


def _complex_create(b: Builder, type: Type) -> Value:
    part = Type(f"f{type.bits}")
    return b.emit(type, f"complex.create {b.value(part)}, {b.value(part)} : {type}")


def _complex_part(name: str, b: Builder, type: Type) -> Value:
    operand = b.value(Type(f"complex<{type}>"))
    return b.emit(type, f"{name} {operand} : {operand.type}")


_EXTENDED = "arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended"
RECIPES = (
    Recipe("arith.constant", is_number, Builder.constant),
    *_uniform("arith addi subi muli shli", is_integer, 2, _OVERFLOW),
    *_uniform("arith andi ori xori shrsi shrui maxsi maxui minsi minui", is_integer, 2),
    *_uniform("arith divsi divui remsi remui ceildivsi ceildivui floordivsi", is_integer, 2),
    *_uniform("arith addf subf mulf divf remf", is_float, 2, _FAST),
    *_uniform("arith maximumf minimumf maxnumf minnumf", is_float, 2, _FAST),
    *_uniform("arith negf", is_float, 1, _FAST),
    *(Recipe(name, is_int, partial(_extended, name)) for name in _EXTENDED),
    Recipe("arith.cmpi", _is_bool, partial(_compare, "arith.cmpi", is_integer, _ORDERS)),
    Recipe("arith.cmpf", _is_bool, partial(_compare, "arith.cmpf", is_float, _FLOAT_ORDERS)),
    Recipe("arith.select", is_number, _select),
    *_casts("arith.extsi arith.extui", is_int, _is_narrower),
    *_casts("arith.extf", is_float, _is_narrower),
    *_casts("arith.trunci", is_int, lambda old, new: _is_narrower(new, old)),
    *_casts("arith.truncf", is_float, lambda old, new: _is_narrower(new, old)),
    *_casts("arith.sitofp arith.uitofp", is_float, lambda old, new: is_int(old)),
    *_casts("arith.fptosi arith.fptoui", is_int, lambda old, new: is_float(old)),
    *_casts("arith.index_cast arith.index_castui", is_integer, _is_index_cast),
    *_casts("arith.bitcast", of_kind("int", "float"), _is_bitcast),
    Recipe("index.constant", INDEX.__eq__, _index_constant),
    *_uniform("index add sub mul and or xor shl shrs shru maxs maxu mins minu", INDEX.__eq__, 2),
    *_uniform("index divs divu rems remu ceildivs ceildivu floordivs", INDEX.__eq__, 2),
    Recipe("index.cmp", BOOL.__eq__, _index_compare),
    *_casts("index.casts index.castu", lambda t: is_integer(t) and not t.container, _is_index_cast),
    *_uniform("math absi ctlz cttz ctpop", is_int, 1),
    *_uniform("math ipowi", is_int, 2),
    *_uniform("math absf ceil floor round roundeven trunc sqrt rsqrt cbrt", is_float, 1, _FAST),
    *_uniform("math exp exp2 expm1 log log2 log10 log1p erf", is_float, 1, _FAST),
    *_uniform(
        "math sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", is_float, 1, _FAST
    ),
    *_uniform("math powf atan2 copysign", is_float, 2, _FAST),
    *_uniform("math fma", is_float, 3, _FAST),
    Recipe("math.fpowi", is_float, _integer_power),
    Recipe("complex.create", _is_complex, _complex_create),
    *_uniform("complex add sub mul div", _is_complex, 2),
    *_uniform("complex neg conj", _is_complex, 1),
    *(
        Recipe(name, _is_part, partial(_complex_part, name))
        for name in ("complex.re", "complex.im", "complex.abs")
    ),
)
