"""Each scalar operation against compiled code: exhaustively up to 8 bits, and on edge values above.

Each runs on scalars and on whole arrays, which are different code. Where the result is poison, the
compiled one says nothing; test_poison.py checks where that is.
"""

import itertools
import operator

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.execution.interpreted.core.types import element_named
from mlir_passes.execution.interpreted.core.values import Poison, split
from mlir_passes.execution.interpreted.machine import Machine
from support import ir, needs_default_host

pytestmark = needs_default_host

MOST_SCALAR_CALLS = 300
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
FLOATS = "f16", "bf16", "f32", "f64"
EDGES = [0, 1, 0.5, 1.5, 2.5, 3, 0.1, 1 / 3, 0.49999997, 7, 127.5, 255.9, 1e-3, 1e4, 2**31, 2**63]


def values_of(kind):
    element = element_named(kind)
    if element.is_complex:
        parts = [0.75, -0.5, 2, 1e-4]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], element.dtype)
    if element.width <= 8 and element.is_float:
        return np.arange(1 << element.width, dtype=np.uint8).view(element.dtype)
    if element.is_float:
        facts = ml_dtypes.finfo(element.dtype)
        limits = facts.max, facts.smallest_normal, facts.smallest_subnormal, 1 + facts.eps
        sizes = np.array([*EDGES, *map(float, limits), np.inf])
        with np.errstate(all="ignore"):
            return np.concatenate([sizes, -sizes, [np.nan]]).astype(element.dtype)
    width = element.width
    if width <= 8:
        return element.cast(np.arange(1 << width))
    near = [0, 2, 7, width, *(1 << n for n in (width // 2, 31, width - 2, width - 1))]
    numbers = [sign * n + step for n in near for sign in (1, -1) for step in (-1, 0, 1)]
    return np.unique(element.cast(np.array([*numbers, (1 << 53) + 1, 0x1010_0001], object)))


def program(kind, arity, lines):
    """`@each` has one result a line, and `@all` stores those for each element of its arrays."""
    names = "abc"[:arity]
    results = [result for _, result in lines]
    kinds = ", ".join([kind] * arity)
    return "\n".join(
        [
            f"func.func @each({', '.join(f'%{n}: {kind}' for n in names)})",
            f"-> ({', '.join(results)}) {{",
            *(text.replace("%r", f"%r{n}_") for n, (text, _) in enumerate(lines)),
            f"return {', '.join(f'%r{n}_' for n in range(len(lines)))} : {', '.join(results)} }}",
            f"func.func @all({', '.join(f'%{n}s: memref<?x{kind}>' for n in names)},",
            ", ".join(f"%out{n}: memref<?x{result}>" for n, result in enumerate(results)),
            ") { %zero = arith.constant 0 : index",
            f"%size = memref.dim %as, %zero : memref<?x{kind}>",
            "affine.for %i = 0 to %size {",
            *(f"%{n} = memref.load %{n}s[%i] : memref<?x{kind}>" for n in names),
            f"%r:{len(lines)} = func.call @each({', '.join(f'%{n}' for n in names)})",
            f": ({kinds}) -> ({', '.join(results)})",
            *(f"memref.store %r#{n}, %out{n}[%i] : memref<?x{r}>" for n, r in enumerate(results)),
            "} return }",
        ]
    )


def differing(got, expected, ulps):
    if not element_is_inexact(got):
        return got != expected
    with np.errstate(all="ignore"):
        a, b = (each.astype(np.complex128) for each in (got, expected))
        same = ((a == b) & (np.signbit(a.real) == np.signbit(b.real))) | (np.isnan(a) & np.isnan(b))
        if ulps:
            facts = ml_dtypes.finfo(got.dtype)
            same |= abs(a - b) <= ulps * (
                float(facts.eps) * abs(b) + float(facts.smallest_subnormal)
            )
    return ~same


def element_is_inexact(array):
    return "float" in array.dtype.name or array.dtype.kind == "c"


def check(groups):
    """A group is a type, a number of operands, lines, a filter of operands, and a tolerance."""
    texts = [
        program(kind, arity, lines).replace("@each", f"@each{n}").replace("@all", f"@all{n}")
        for n, (kind, arity, lines, _, _) in enumerate(groups)
    ]
    module = ir.Module.parse("\n".join(texts))
    compiled, machine = mp.jit(module, opt_level=0), Machine(module, lower=False)
    failures = []
    for n, (kind, arity, lines, keep, ulps) in enumerate(groups):
        operands = [each.ravel() for each in np.meshgrid(*[values_of(kind)] * arity)]
        if keep:
            operands = [each[keep(*operands)] for each in operands]
        elements = [element_named(result) for _, result in lines]
        expected = [np.zeros(len(operands[0]), element.dtype) for element in elements]
        compiled[f"all{n}"](*operands, *expected)
        call, wrap = machine.entries[f"each{n}"].call, element_named(kind).wrap
        count = len(operands[0])
        sample = np.random.default_rng(0).permutation(count)[:MOST_SCALAR_CALLS]
        with np.errstate(all="ignore"):
            whole = call(operands)
            scalars = [call([wrap(each[i]) for each in operands]) for i in sample]
        for k, element in enumerate(elements):
            data, origins = split(whole[k], element)
            is_defined = np.ones(count, bool) if origins is None else origins == 0
            assert is_defined.any(), lines[k]
            assert [type(each[k]) is not Poison for each in scalars] == [*is_defined[sample]]
            assert all(type(each[k]) in (Poison, element.scalar) for each in scalars), lines[k]
            single = np.stack([split(each[k], element)[0] for each in scalars])
            for got, at in ((data, np.arange(count)), (single, sample)):
                for i in np.flatnonzero(differing(got, expected[k][at], ulps) & is_defined[at])[:1]:
                    given = [each[at[i]] for each in operands]
                    failures.append(f"{lines[k][0]} of {given}: {got[i]}, not {expected[k][at[i]]}")
    assert not failures, "\n".join(failures)


def same_type(dialect, names, kind, arity):
    operands = ", ".join(["%a", "%b", "%c"][:arity])
    suffix = f" : {kind}" * (dialect != "index")
    return [(f"%r = {dialect}.{name} {operands}{suffix}", kind) for name in names.split()]


def casts(name, kind, targets):
    return [(f"%r = {name} %a : {kind} to {target}", target) for target in targets]


def can_divide(kind):
    element = element_named(kind)
    least, minus_one = element.wrap(1 << element.width - 1), element.wrap(-1)
    return lambda a, b: (b != 0) & ((a.astype(object) != least) | (b.astype(object) != minus_one))


def integer_groups(kind):
    width = element_named(kind).width
    total = "addi subi muli andi ori xori maxsi maxui minsi minui shli shrsi shrui"
    binary = same_type("arith", total, kind, 2)
    binary += [(f"%r = arith.cmpi {p}, %a, %b : {kind}", "i1") for p in INTEGER_PREDICATES.split()]
    for name in ("mulsi_extended", "mului_extended"):
        binary.append((f"%r, %rx = arith.{name} %a, %b : {kind}", kind))
        binary.append((f"%rx, %r = arith.{name} %a, %b : {kind}", kind))
    binary.append((f"%rx, %r = arith.addui_extended %a, %b : {kind}, i1", "i1"))
    others = [f"i{n}" for n in (1, 5, 32, 64, 100)]
    unary = same_type("math", "absi ctlz cttz ctpop", kind, 1)
    unary += casts("arith.trunci", kind, [t for t in others if int(t[1:]) < width])
    for name in ("arith.extsi", "arith.extui"):
        unary += casts(name, kind, [t for t in others if int(t[1:]) > width])
    for name in ("arith.index_cast", "arith.index_castui"):
        unary += casts(name, kind, ["index"])
    for name in ("arith.sitofp", "arith.uitofp"):
        unary += casts(name, kind, ["f32", "f64"])
    divisions = same_type("arith", "divsi divui remsi remui floordivsi", kind, 2)
    divisions += same_type("arith", "ceildivsi ceildivui", kind, 2) * (width > 1)
    groups = [(kind, 2, binary, None, 0), (kind, 1, unary, None, 0)]
    return [*groups, (kind, 2, divisions, can_divide(kind), 0)]


def test_integers(context):
    check([g for width in (1, 3, 4, 8, 20, 32, 64, 128) for g in integer_groups(f"i{width}")])


def test_index_and_powers(context):
    total = same_type(
        "index", "add sub mul and or xor maxs maxu mins minu shl shrs shru", "index", 2
    )
    total += [(f"%r = index.cmp {p}(%a, %b)", "i1") for p in INTEGER_PREDICATES.split()]
    for name in ("index.casts", "index.castu", "arith.index_cast", "arith.index_castui"):
        total += casts(name, "index", ["i8", "i128"])
    divisions = same_type("index", "divs divu rems remu ceildivs ceildivu floordivs", "index", 2)
    check(
        [
            ("index", 2, total, None, 0),
            ("index", 2, divisions, can_divide("index"), 0),
            ("i8", 2, same_type("math", "ipowi", "i8", 2), lambda a, b: (a != 0) | (b >= 0), 0),
        ]
    )


def float_groups(kind):
    width = element_named(kind).width
    binary = same_type("arith", "addf subf mulf maximumf minimumf", kind, 2)
    binary += [(f"%r = arith.cmpf {p}, %a, %b : {kind}", "i1") for p in FLOAT_PREDICATES.split()]
    unary = same_type("arith", "negf", kind, 1) + casts("arith.bitcast", kind, [f"i{width}"])
    unary += casts("arith.extf", kind, [t for t in FLOATS if element_named(t).width > width])
    unary += casts("arith.truncf", kind, [t for t in FLOATS if element_named(t).width < width])
    for name in ("arith.fptosi", "arith.fptoui"):
        unary += casts(name, kind, ["i8", "i32", "i64"])
    return [
        (kind, 2, binary, None, 0),
        (kind, 1, unary, None, 0),
        # An f4 has no NaN.
        (kind, 2, same_type("arith", "divf remf", kind, 2), lambda a, b: (b != 0) | (width > 4), 0),
        # Of two zeros, they may give either.
        (kind, 2, same_type("arith", "maxnumf minnumf", kind, 2), operator.ne, 0),
    ]


def test_floats(context):
    kinds = *FLOATS, "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f4E2M1FN"
    check([group for kind in kinds for group in float_groups(kind)])


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_math_and_complex(context, kind):
    exact = same_type("math", "absf ceil floor trunc round roundeven sqrt", kind, 1)
    exact += [(f"%r = math.is{n} %a : {kind}", "i1") for n in ("nan", "inf", "finite", "normal")]
    functions = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt rsqrt erf erfc"
    functions += " exp exp2 expm1 log log2 log10 log1p"
    power = f"%rx = arith.constant -3 : i32\n%r = math.fpowi %a, %rx : {kind}, i32", kind
    pair = f"complex<{kind}>"
    of_pairs = same_type("complex", "add sub mul div pow atan2", pair, 2)
    of_pairs += [(f"%r = complex.{name} %a, %b : {pair}", "i1") for name in ("eq", "neq")]
    of_pair = "neg conj exp expm1 log log1p sqrt rsqrt sign sin cos tan tanh"
    parts = [(f"%r = complex.{name} %a : {pair}", kind) for name in ("re", "im", "abs", "angle")]
    check(
        [
            (kind, 1, exact, None, 0),
            (kind, 1, same_type("math", functions, kind, 1), None, 4),
            (kind, 1, [power], lambda a: (abs(a) > 1e-9) & (abs(a) < 1e9), 4),
            (kind, 2, same_type("math", "powf atan2 copysign", kind, 2), None, 2),
            (kind, 3, same_type("math", "fma", kind, 3), lambda a, b, c: a > 0.4, 0),
            (pair, 2, of_pairs, lambda a, b: (abs(a * a + b * b) > 0.1) & (abs(a) > 0.1), 40),
            (pair, 1, same_type("complex", of_pair, pair, 1) + parts, lambda a: abs(a) > 0.1, 40),
        ]
    )
