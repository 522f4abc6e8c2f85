"""Small functions of each operation that the solver knows, and a check against the interpreter."""

import itertools
import random
import re

import numpy as np

from mlir_passes.checking.proving.formulas.solver import Effort
from mlir_passes.checking.proving.question import Question, Scenario
from mlir_passes.checking.proving.running.attributes import bits_of
from mlir_passes.checking.proving.running.values import floats_of, scalars_of
from mlir_passes.execution.interpreted.errors import UndefinedBehavior
from mlir_passes.execution.interpreted.machine import Machine
from mlir_passes.ir.structure import top_level
from support import ir


def function(arguments, body, results):
    """`@f`, whose arguments are `%a`, `%b` and so on, and whose results are `%r`."""
    parameters = ", ".join(
        f"%{name}: {type}" for name, type in zip("abcde", arguments, strict=False)
    )
    returned = ", ".join(f"%r#{n}" for n in range(len(results)))
    types = ", ".join(results)
    return f"func.func @f({parameters}) -> ({types}) {{\n{body}\nreturn {returned} : {types}\n}}"


def _simple(name, type, arity=2, flags="", result=None):
    operands = ", ".join(["%a", "%b", "%c"][:arity])
    return function([type] * arity, f"%r = {name} {operands} {flags} : {type}", [result or type])


def _cast(name, old, new, flags=""):
    return function([old], f"%r = {name} %a {flags} : {old} to {new}", [new])


def integer_cases(type):
    names = "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori"
    for name in f"{names} shli shrsi shrui maxsi maxui minsi minui".split():
        yield _simple(f"arith.{name}", type)
    for name, flag in itertools.product(["addi", "subi", "muli", "shli"], ["nsw", "nuw"]):
        yield _simple(f"arith.{name}", type, flags=f"overflow<{flag}>")
    for name in ("divsi", "divui", "shrsi", "shrui"):
        yield _simple(f"arith.{name}", type, flags="exact")
    for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
        yield _simple(f"arith.cmpi {name},", type, result="i1")
    for name in ("mulsi", "mului"):
        yield function([type] * 2, f"%r:2 = arith.{name}_extended %a, %b : {type}", [type] * 2)
    yield function([type] * 2, f"%r:2 = arith.addui_extended %a, %b : {type}, i1", [type, "i1"])
    for name in ("absi", "ctlz", "cttz", "ctpop"):
        yield _simple(f"math.{name}", type, 1)
    yield _simple("math.ipowi", type)
    for name in ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"):
        yield _cast(name, type, "index")
        yield _cast(name, "index", type)
    for sign in "su":
        yield _cast(f"arith.ext{sign}i", type, "i80")
        yield _cast("arith.trunci", "i80", type, f"overflow<n{sign}w>")
        for other in ("f16", "f32", "bf16"):
            yield _cast(f"arith.{sign}itofp", type, other)
            yield _cast(f"arith.fpto{sign}i", other, type)


def index_cases():
    names = "add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu"
    for name in f"{names} shl shrs shru and or xor".split():
        yield function(["index"] * 2, f"%r = index.{name} %a, %b", ["index"])
    for name in ("eq", "sle", "ugt"):
        yield function(["index"] * 2, f"%r = index.cmp {name}(%a, %b)", ["i1"])


def float_cases(type):
    for name in ("addf", "subf", "mulf", "divf", "maximumf", "minimumf", "maxnumf", "minnumf"):
        yield _simple(f"arith.{name}", type)
    for flag in ("nnan", "ninf"):
        yield _simple("arith.divf", type, flags=f"fastmath<{flag}>")
    for name in ("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"):
        yield _simple(f"arith.cmpf {name},", type, result="i1")
    for name in ("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"):
        yield _simple(f"arith.cmpf {name},", type, result="i1")
    for name in ("absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt"):
        yield _simple(f"math.{name}", type, 1)
    for name in ("isnan", "isinf", "isfinite", "isnormal"):
        yield _simple(f"math.{name}", type, 1, result="i1")
    yield _simple("arith.negf", type, 1)
    yield _simple("math.copysign", type)
    yield _simple("math.fma", type, 3)
    bits = f"i{re.search(r'[0-9]+', type)[0]}"
    yield _cast("arith.bitcast", bits, type)
    yield function(
        [type] * 2,
        f"%s = arith.mulf %a, %b : {type}\n%r = arith.bitcast %s : {type} to {bits}",
        [bits],
    )
    for lhs, rhs in [(5.0, 3.0), (-7.0, 2.0), (-4.0, -2.0), (1.0, 0.0)]:
        constants = f"%x = arith.constant {lhs} : {type}\n%y = arith.constant {rhs} : {type}"
        yield function([], f"{constants}\n%r = arith.remf %x, %y : {type}", [type])
    if type != "f64":
        yield _cast("arith.extf", type, "f64")
        yield _cast("arith.truncf", "f64", type)
    if type in ("f16", "f32"):
        for mode in ("downward", "upward", "toward_zero", "to_nearest_away"):
            yield _cast("arith.truncf", "f64", type, mode)


def complex_cases():
    type = "complex<f32>"
    for name in ("add", "sub", "mul"):
        yield _simple(f"complex.{name}", type)
    for name, result in [("neg", type), ("conj", type), ("re", "f32"), ("im", "f32")]:
        yield _simple(f"complex.{name}", type, 1, result=result)
    for name in ("eq", "neq"):
        yield _simple(f"complex.{name}", type, result="i1")
    yield function(["f32"] * 2, f"%r = complex.create %a, %b : {type}", [type])
    yield function([], f"%r = complex.constant [1.5 : f32, -2.0 : f32] : {type}", [type])
    yield _cast("complex.bitcast", type, "i64")


def comb_cases():
    def module(body, result="i4"):
        ports = f"in %a: i4, in %b: i4, in %c: i1, out r: {result}"
        return f"hw.module @f({ports}) {{\n%r = {body}\nhw.output %r : {result}\n}}"

    for name in ("add", "mul", "and", "or", "xor"):
        yield module(f"comb.{name} %a, %b, %a : i4")
    for name in ("sub", "divs", "divu", "mods", "modu", "shl", "shrs", "shru", "mux %c,"):
        yield module(f"comb.{name} %a, %b : i4")
    for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "ceq", "wne"):
        yield module(f"comb.icmp {name} %a, %b : i4", "i1")
    yield module("comb.concat %a, %c, %b : i4, i1, i4", "i9")
    yield module("comb.extract %a from 1 : (i4) -> i2", "i2")
    yield module("comb.replicate %a : (i4) -> i12", "i12")
    yield module("comb.parity %a : i4", "i1")
    yield module("comb.reverse %a : i4")
    yield module(
        "comb.truth_table %c, %p -> [false, true, false, false]\n%p = comb.parity %a : i4", "i1"
    )
    yield module("comb.add %k, %a : i4\n%k = hw.constant 3 : i4")


_FLOATS = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    0.5,
    2.5,
    3.0,
    np.inf,
    -np.inf,
    np.nan,
    1e-40,
    6e-8,
    127.5,
    -128.9,
    256.0,
    3e38,
]


def _sample(type, generator, *, is_small):
    element = type.element

    def real():
        return generator.choice([*_FLOATS, *(generator.uniform(-9, 9) for _ in range(6))])

    def number():
        if not element.is_integer:
            return complex(real(), real()) if element.is_complex else real()
        if is_small:
            return generator.randint(-1, 4)
        edges = [0, 1, -1, 2, element.width, element.low, element.high]
        return generator.choice([*edges, *(generator.getrandbits(element.width) for _ in range(3))])

    numbers = [number() for _ in range(int(np.prod(type.sizes)))]
    with np.errstate(all="ignore"):
        array = element.cast(np.array(numbers, object if element.is_integer else None))
    return array[0] if type.kind == "scalar" else array.reshape(type.sizes)


def _seen_by_interpreter(machine, arguments):
    machine.reset()
    try:
        outcome = machine.call("f", *arguments)
    except UndefinedBehavior:
        return "undefined"
    seen = []
    for data, poison, _ in [*outcome.results, *outcome.buffers.values()]:
        is_poison = np.broadcast_to(False if poison is None else poison, data.shape)
        seen.append(
            [None if bad else _plain(x) for x, bad in zip(data.flat, is_poison.flat, strict=True)]
        )
    return seen


def _plain(number):
    """A list of the bits of an integer, or of each float that is no NaN."""
    if isinstance(number, np.complexfloating):
        return _plain(number.real) + _plain(number.imag)
    if isinstance(number, int) or "int" in number.dtype.name or number.dtype == bool:
        return [int(number)]
    return ["nan" if number != number else int.from_bytes(number.tobytes(), "little")]


def _seen_by_solver(run, model, types):
    if model.holds(run.machine.undefined):
        return "undefined"

    def plain(scalar, element):
        if model.holds(scalar.poison):
            return None
        if element.is_integer:
            return [element.wrap(model.bits(scalar.number))]
        parts = floats_of(scalar.number)
        return ["nan" if model.holds(each.is_nan) else model.bits(each.bits()) for each in parts]

    pairs = zip(run.outputs.values(), types, strict=False)
    return [[plain(each, type.element) for each in scalars_of(value)] for value, type in pairs]


def check(text, samples, *, is_small=False):
    """Gives `@f` random arguments, and compares the solver's terms with the interpreter's run.

    It returns how many of the samples were compared.
    """
    module = ir.Module.parse(text)
    [target] = [op for op in top_level(module) if op.attributes["sym_name"].value == "f"]
    machine, generator = Machine(module, functions=["f"], lower=False), random.Random(text)
    entry = machine.entries["f"]
    types = [*entry.results, *(type for type in entry.arguments if type.kind == "memref")]
    effort = Effort(600)
    question = Question(target, target, Scenario(8, 0), effort, fast_math=False)
    run, caller = question.before, question.caller
    terms = run.machine.terms
    for scalar in (each for value in run.outputs.values() for each in scalars_of(value)):
        for part in floats_of(scalar.number):
            part.bits()  # It adds an axiom.
    facts = terms.all(terms.axioms.values()) & question.after.machine.choices.are_usual()
    facts &= caller.can_be_replayed()
    is_open = run.machine.choices.matter() | terms.any(run.machine.unfinished.values())
    compared = 0
    for _ in range(samples if entry.arguments else 1):
        arguments = [_sample(type, generator, is_small=is_small) for type in entry.arguments]
        pinned = terms.all(
            bits.equals(bits_of(number, given.element))
            for given, value in zip(caller._arguments, arguments, strict=True)
            for bits, number in zip(given.bits, np.ravel(value), strict=True)
        )
        model = effort.solve(pinned & facts)
        if not model.holds(is_open):
            expected, got = (
                _seen_by_interpreter(machine, arguments),
                _seen_by_solver(run, model, types),
            )
            assert got == expected, f"{text}\non {arguments}"
            compared += 1
    return compared
