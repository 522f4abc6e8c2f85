"""A conversion keeps what a constant means, or refuses. The values are Python's and NumPy's."""

import math

import numpy as np
import pytest

import mlir_passes as mp
from conversions import convert, errors, needs_dialects
from support import needs_default_host

pytestmark = [needs_dialects("arith", "func", "scf", "memref"), pytest.mark.usefixtures("context")]


def program(type, a, b, body, before=""):
    """A function that computes `%r` from the constants `%a` and `%b`."""
    return f"""{before}
    func.func @f() -> T {{
      %a = arith.constant {a} : T
      %b = arith.constant {b} : T
      {body}
      return %r : T
    }}""".replace("T", type)


def value(text, old, new):
    return mp.interpret(convert(text, {old: new})).f()


DIVIDE = "%r = arith.divui %x, %b : T"
WAYS = {
    "directly": ("%r = arith.divui %a, %b : T", ""),
    "a select": (f"%t = arith.constant true %x = arith.select %t, %a, %b : T {DIVIDE}", ""),
    "a mask": (f"%x = arith.andi %a, %a : T {DIVIDE}", ""),
    "a sum": (
        "%c = arith.constant 150 : T %d = arith.constant 100 : T %x = arith.addi %c, %d : T "
        + DIVIDE,
        "",
    ),
    "an offset": (
        f"%c = arith.constant -1 : T %y = arith.maxui %a, %b : T "
        f"%x = arith.addi %y, %c : T {DIVIDE}",
        "",
    ),
    "a region": (f"%x = scf.execute_region -> T {{ scf.yield %a : T }} {DIVIDE}", ""),
    "a call": (
        f"%x = func.call @same(%a) : (T) -> T {DIVIDE}",
        "func.func @same(%v: T) -> T { return %v : T }",
    ),
    "a buffer": (
        "%m = memref.alloca() : memref<T> memref.store %a, %m[] : memref<T> "
        f"%x = memref.load %m[] : memref<T> {DIVIDE}",
        "",
    ),
    "a global": (
        f"%m = memref.get_global @g : memref<T> %x = memref.load %m[] : memref<T> {DIVIDE}",
        "memref.global constant @g : memref<T> = dense<250>",
    ),
    "a comparison": (
        "%c = arith.constant 250 : T %x = arith.maxui %a, %b : T %e = arith.cmpi eq, %x, %c : T "
        "%r = arith.extui %e : i1 to T",
        "",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_unsigned_user_gets_the_unsigned_value(way):
    assert value(program("i8", 250, 200, *WAYS[way]), "i8", "i32") == 250 // 200


@pytest.mark.parametrize(
    ("old", "new", "a", "b", "name", "expected"),
    [
        ("i8", "i32", -6, 2, "divsi", -3),
        ("i8", "i32", -6, 2, "addi", -4),
        ("i8", "i128", 250, 3, "remui", 1),
        ("i32", "i8", 5, 200, "minui", 5),
        ("i32", "i8", 5, 255, "andi", 5),
        ("i32", "i8", 5, -128, "minsi", -128),
    ],
)
def test_what_both_types_hold(old, new, a, b, name, expected):
    assert value(program(old, a, b, f"%r = arith.{name} %a, %b : T"), old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "b", "body", "why"),
    [
        ("i32", "i8", 200, "%r = arith.minsi %a, %b : T", "i8 cannot hold its value 200"),
        ("i32", "i8", 200, "%r = arith.addi %a, %b : T", "i8 cannot hold its value 200"),
        ("i32", "i8", -1, "%r = arith.minui %a, %b : T", "i8 cannot hold its value 4294967295"),
        (
            "i8",
            "i32",
            200,
            "%x = arith.divsi %a, %b : T " + DIVIDE,
            "'arith.divsi' reads its value as -56, and 'arith.divui' as 200",
        ),
    ],
)
def test_what_the_new_type_would_misread(old, new, b, body, why):
    (error,) = errors(program(old, 5, b, body), {old: new})
    assert why in error


def test_equal_dense_constants_are_each_read_by_their_own_users():
    text = """
    func.func @f(%x: tensor<2xi8>) {
      %a = arith.constant dense<[250, 3]> : tensor<2xi8>
      %b = arith.constant dense<[250, 3]> : tensor<2xi8>
      %0 = arith.divui %x, %a : tensor<2xi8>
      %1 = arith.divsi %x, %b : tensor<2xi8>
      return
    }"""
    found = mp.find(convert(text, {"i8": "i16"}), "arith.constant")
    assert [mp.constant(op.result).tolist() for op in found] == [[250, 3], [-6, 3]]


HALF = np.finfo(np.float16)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-1.0e9 : f32", HALF.min),
        ("1.0e-12 : f32", HALF.smallest_subnormal),
        ("0xFF800000 : f32", -math.inf),
        ("dense<-1.0e-12> : tensor<2xf32>", [-HALF.smallest_subnormal] * 2),
        ("dense<[1.0e-12, 1.0e9, 0.5]> : tensor<3xf32>", [0, HALF.max, 0.5]),
    ],
)
def test_a_float_stays_finite_and_a_single_one_stays_nonzero(text, expected):
    (op,) = mp.find(convert(f"%0 = arith.constant {text}", {"f32": "f16"}), "arith.constant")
    np.testing.assert_array_equal(mp.constant(op.result), expected)


def test_a_float_wider_than_a_double():
    (op,) = mp.find(convert("%0 = arith.constant 1.5 : f80", {"f80": "f32"}), "arith.constant")
    assert mp.constant(op.result) == 1.5
    huge = "%0 = arith.constant 0x7FFE0000000000000000000000000000 : f128"
    assert "not that of an f64" in errors(huge, {"f128": "f64"})[0]


def test_an_infinity_is_refused_by_a_type_without_one():
    (error,) = errors("%0 = arith.constant 0x7F800000 : f32", {"f32": "f8E4M3FN"})
    assert "cannot hold its value inf" in error


SINE = program(
    "f32", 1.0, 0.0, "%r = func.call @sinf(%a) : (T) -> T", "func.func private @sinf(T) -> T"
)


@pytest.mark.parametrize("op_name", ["", "func.func"])
@pytest.mark.parametrize("new", ["f64", "bf16"])
def test_the_c_library_keeps_its_signatures(new, op_name):
    module = convert(SINE, {"f32": new}, op_name=op_name)
    assert "@sinf(f32) -> f32" in str(module)
    assert float(mp.interpret(module).f()) == pytest.approx(math.sin(1), abs=4e-3)


@needs_default_host
def test_the_c_library_is_really_called_so():
    assert mp.jit(convert(SINE, {"f32": "f64"})).f() == pytest.approx(math.sin(1))


def test_a_buffer_cannot_be_cast_for_the_runner():
    text = """func.func private @printMemrefF32(memref<*xf32>)
    func.func @f(%m: memref<*xf32>) {
      func.call @printMemrefF32(%m) : (memref<*xf32>) -> ()
      return
    }"""
    (error,) = errors(text, {"f32": "f64"})
    assert "@printMemrefF32 is a library's function and keeps its memref<*xf32>" in error


def test_a_pattern_may_ask_for_the_pass():
    @mp.pattern("arith.addi")
    def rename(op, operands, *, pass_):
        seen.append(pass_.name)

    seen = []
    convert(program("i8", 1, 2, "%r = arith.addi %a, %b : T"), None, [rename])
    assert seen == ["rename"]
