"""What the solver says of pairs of functions. Above all, what it must not call proved."""

import re
import signal

import pytest

from mlir_passes.checking.proving.refinement import check_refinement
from support import ir, needs_default_host

pytestmark = [needs_default_host, pytest.mark.usefixtures("context")]

INTEGERS = "(%x: i64, %y: i64) -> i64"
FLOATS = "(%x: f32, %y: f32) -> f32"
BUFFERS = "(%m: memref<2xi32>, %n: memref<2xi32>, %x: i32) -> i32"
DECLARED = """
func.func private @outside(i64) -> i64
memref.global "private" @state : memref<i64> = dense<0>
"""


def module(signature, body, prelude=DECLARED):
    """`%k8` is the constant 8 of the result's type, `%i1` an index, and `T` that type."""
    type = signature.rpartition("-> ")[2]
    suffix = ".0" if type[0] == "f" else ""
    lines = [f"%k{n} = arith.constant {n}{suffix} : T" for n in set(re.findall(r"%k(\d+)", body))]
    lines += [f"%i{n} = arith.constant {n} : index" for n in range(3)]
    lines += body.replace("BUFFER", "memref<2xi32>").split(";")
    if not lines[-1].strip().startswith("return"):
        lines.append("return %r")
    text = re.sub(r"\bT\b", type, "\n".join(lines) + " : T")
    return ir.Module.parse(f"{prelude} func.func @f{signature} {{\n{text}\n}}")


def ask(signature, before, after, seconds=60, **options):
    pair = module(signature, before), module(signature, after)
    return check_refinement(*pair, "f", seconds=seconds, **options)


def counting(bound):
    return (
        f"%r = scf.for %i = %k0 to {bound} step %k1 iter_args(%s = %x) -> T : T {{;"
        "%t = arith.addi %s, %k1 : T; scf.yield %t : T; }"
    )


STORES = "memref.store %k1, %m[%i0] : BUFFER; memref.store %k2, %n[%i0] : BUFFER;"
STATE = "%g = memref.get_global @state : memref<i64>;"
CALL = "func.call @outside({}) : (T) -> T;"
BITS = "%b = arith.bitcast {} : f32 to i32; %r = arith.sitofp %b : i32 to f32"

RIGHT = {
    "a shift for a product": (
        INTEGERS,
        "%r = arith.muli %x, %k8 : T",
        "%r = arith.shli %x, %k3 : T",
    ),
    "undefined input": (INTEGERS, "%r = arith.divsi %x, %x : T", "return %k1"),
    "poison in the input": (
        INTEGERS,
        "%s = arith.addi %x, %k1 overflow<nsw> : T; %r = arith.maxsi %s, %x : T",
        "%r = arith.addi %x, %k1 : T",
    ),
    "unused poison": (INTEGERS, "return %x", "%p = arith.shli %x, %y : T; return %x"),
    "a bounded loop": (
        INTEGERS,
        "%n = arith.andi %y, %k3 : T;" + counting("%n"),
        "%n = arith.andi %y, %k3 : T; %r = arith.addi %x, %n : T",
    ),
    "a long constant loop": (INTEGERS, counting("%k100"), "%r = arith.addi %x, %k100 : T"),
    "doubling": (FLOATS, "%r = arith.mulf %x, %k2 : T", "%r = arith.addf %x, %x : T"),
    "nsz": (FLOATS, "%r = arith.addf %x, %k0 fastmath<nsz> : T", "return %x"),
    "nnan and ninf": (FLOATS, "%r = arith.subf %x, %x fastmath<nnan,ninf> : T", "return %k0"),
    "fewer flags": (
        FLOATS,
        "%r = arith.addf %x, %y fastmath<fast> : T",
        "%r = arith.addf %y, %x : T",
    ),
    "the same flags": (
        FLOATS,
        "%r = arith.mulf %x, %k2 fastmath<contract> : T",
        "%r = arith.addf %x, %x fastmath<contract> : T",
    ),
    "either zero": (FLOATS, "%r = arith.maxnumf %x, %y : T", "%r = arith.maxnumf %y, %x : T"),
    "one of the zeros": (
        FLOATS,
        "%r = arith.maxnumf %x, %k0 : T",
        "%c = arith.cmpf oge, %x, %k0 : T; %r = arith.select %c, %x, %k0 : T",
    ),
    "an unknown function": (
        FLOATS,
        "%s = arith.mulf %x, %k1 : T; %r = math.exp %s : T",
        "%r = math.exp %x : T",
    ),
    "the payload of a NaN": (
        FLOATS,
        "%s = arith.mulf %x, %k1 : T;" + BITS.format("%s"),
        BITS.format("%x"),
    ),
    "the last store": (
        BUFFERS,
        STORES + "%r = memref.load %n[%i0] : BUFFER",
        STORES + "return %k2",
    ),
    "memory that was never written": (
        BUFFERS,
        "%b = memref.alloca() : BUFFER; %r = memref.load %b[%i0] : BUFFER",
        "return %x",
    ),
    "a global that is read twice": (
        INTEGERS,
        STATE + "%a = memref.load %g[] : memref<T>; %b = memref.load %g[] : memref<T>;"
        "%r = arith.subi %a, %b : T",
        "return %k0",
    ),
    "the same calls": (
        INTEGERS,
        "%s = arith.addi %x, %x : T; %r = " + CALL.format("%s"),
        "%s = arith.shli %x, %k1 : T; %r = " + CALL.format("%s"),
    ),
}

WRONG = {
    "a lost assertion": (
        INTEGERS,
        '%c = arith.cmpi ne, %x, %y : T; cf.assert %c, "equal"; return %x',
        "return %x",
    ),
    "a mask for a remainder": (
        INTEGERS,
        "%r = arith.remsi %x, %k8 : T",
        "%r = arith.andi %x, %k7 : T",
    ),
    "a product that overflows": (
        INTEGERS,
        "%p = arith.muli %x, %y : T; %r = arith.divsi %p, %y : T",
        "return %x",
    ),
    "a new flag": (
        INTEGERS,
        "%r = arith.addi %x, %y : T",
        "%r = arith.addi %x, %y overflow<nuw> : T",
    ),
    "an unused division": (INTEGERS, "return %x", "%q = arith.divui %x, %y : T; return %x"),
    "a late round": (
        INTEGERS,
        "%n = arith.andi %y, %k7 : T;" + counting("%n"),
        "%n = arith.andi %y, %k7 : T; %m = arith.minui %n, %k6 : T; %r = arith.addi %x, %m : T",
    ),
    "cancelling": (FLOATS, "%s = arith.addf %x, %y : T; %r = arith.subf %s, %y : T", "return %x"),
    "the sign of zero": (FLOATS, "%r = arith.addf %x, %k0 : T", "return %x"),
    "a NaN": (FLOATS, "%r = arith.maximumf %x, %y : T", "%r = arith.maxnumf %x, %y : T"),
    "neither zero": (
        FLOATS,
        "%r = arith.addf %x, %k0 fastmath<nsz> : T",
        "%c = arith.cmpf oeq, %x, %k0 : T; %r = arith.select %c, %k1, %x : T",
    ),
    "in spite of flags": (
        FLOATS,
        "%r = arith.addf %x, %y fastmath<fast> : T",
        "%r = arith.subf %x, %y fastmath<fast> : T",
    ),
    "one array twice": (
        BUFFERS,
        STORES + "%r = memref.load %m[%i0] : BUFFER",
        STORES + "return %k1",
    ),
    "a lost store": (BUFFERS, STORES + "return %x", "return %x"),
    "a store out of bounds": (BUFFERS, "return %x", "memref.store %x, %m[%i2] : BUFFER; return %x"),
    "a lost initial value": (
        BUFFERS,
        "return %x",
        "%b = memref.alloca() : BUFFER; %r = memref.load %b[%i0] : BUFFER",
    ),
    "a lost store to a global": (
        INTEGERS,
        STATE + "memref.store %x, %g[] : memref<T>; return %x",
        "return %x",
    ),
    "a new assertion": (
        INTEGERS,
        "return %x",
        '%c = arith.cmpi ne, %x, %y : T; cf.assert %c, "equal"; return %x',
    ),
}

OPEN = {
    "no bound": (
        INTEGERS,
        counting("%y"),
        counting("%y"),
        r"'scf.for' at \S+ has no known bound; it holds for up to 64 rounds",
    ),
    "no end": (
        INTEGERS,
        "return %x",
        "%c = arith.cmpi eq, %x, %y : T;"
        "scf.while : () -> () { scf.condition(%c) } do { scf.yield }; return %x",
        None,
    ),
    "no meaning": (
        INTEGERS,
        "%r = llvm.freeze %x : T",
        "return %x",
        "'llvm.freeze' at .* has no meaning",
    ),
    "a zero that is left open": (
        FLOATS,
        "%r = arith.addf %x, %y : T",
        "%r = arith.addf %x, %y fastmath<nsz> : T",
        "the sign of a zero",
    ),
    "a new licence to approximate": (
        FLOATS,
        "%r = arith.divf %x, %y : T",
        "%r = arith.divf %x, %y fastmath<arcp> : T",
        "fastmath flags",
    ),
    "another order, as flags allow": (
        FLOATS,
        "%s = arith.addf %x, %y fastmath<fast> : T; %r = arith.subf %s, %y fastmath<fast> : T",
        "return %x",
        "fastmath flags",
    ),
    "a new payload": (
        FLOATS,
        BITS.format("%x"),
        "%s = arith.mulf %x, %k1 : T;" + BITS.format("%s"),
        "bits of a NaN",
    ),
    "arguments that overlap in part": (
        BUFFERS,
        "memref.store %x, %m[%i0] : BUFFER; %r = memref.load %n[%i1] : BUFFER",
        "%r = memref.load %n[%i1] : BUFFER; memref.store %x, %m[%i0] : BUFFER",
        "result 1 differs if arguments 1 and 2 overlap; it holds where no two arguments overlap",
    ),
    "a later call": (
        INTEGERS,
        STATE + "%r = memref.load %g[] : memref<T>",
        "return %k0",
        "earlier calls left in @state",
    ),
    "a race": (
        BUFFERS,
        "memref.store %x, %m[%i0] : BUFFER; return %x",
        "scf.parallel (%i) = (%i0) to (%i2) step (%i1) {"
        "memref.store %x, %m[%i0] : BUFFER }; return %x",
        "the iterations of 'scf.parallel' at .* may race",
    ),
    "dynamic sizes": (
        "(%t: tensor<?xi32>, %x: i32) -> i32",
        "return %x",
        "return %x",
        r"takes a tensor<\?xi32>, .*; it holds where all dynamic sizes are 1 or 2 or 3",
    ),
    "a layout": (
        "(%m: memref<2xi32, strided<[?]>>, %x: i32) -> i32",
        "return %x",
        "return %x",
        "has a layout",
    ),
    "too many elements": (
        "(%t: tensor<9999xi32>, %x: i32) -> i32",
        "return %x",
        "return %x",
        "9999 elements",
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right(name):
    answer = ask(*RIGHT[name])
    assert (answer.verdict, answer.reason) == ("proved", "")


@pytest.mark.parametrize("name", WRONG)
def test_wrong(name):
    assert ask(*WRONG[name]).verdict == "candidate"


@pytest.mark.parametrize("name", OPEN)
def test_open(name):
    *pair, reason = OPEN[name]
    answer = ask(*pair, seconds=reason and 60)
    assert answer.verdict == "unknown"
    assert re.search(reason or "too long to be unrolled|no known bound", answer.reason)


@pytest.mark.parametrize(
    "after",
    [
        "%r = " + CALL.format("%x"),
        "%a = " + CALL.format("%y") + "%r = " + CALL.format("%x"),
        "%q = arith.divui %x, %y : T; %r = " + CALL.format("%x") + "%a = " + CALL.format("%y"),
    ],
    ids=["lost", "swapped", "a division before a call that may not return"],
)
def test_calls_of_external_functions_are_kept(after):
    before = (
        "%r = " + CALL.format("%x") + "%a = " + CALL.format("%y") + "%q = arith.divui %x, %y : T"
    )
    answer = ask(INTEGERS, before, after, confirm=lambda arguments: False)
    assert answer.verdict == "unknown"
    assert "@outside" in answer.reason


def test_a_changed_global_or_signature_is_not_proved():
    body = STATE + "%r = memref.load %g[] : memref<T>"
    changed = module(INTEGERS, body, DECLARED.replace("dense<0>", "dense<1>"))
    assert "initial value" in check_refinement(module(INTEGERS, body), changed, "f").reason
    other = module(FLOATS, "return %x")
    assert "changes its type" in check_refinement(module(INTEGERS, "return %x"), other, "f").reason


def test_a_view_is_no_copy():
    head = "func.func @f(%m: memref<i8>) -> memref<i8> {"
    copy = "%r = memref.alloc() : memref<i8>\nmemref.copy %m, %r : memref<i8> to memref<i8>"
    before = ir.Module.parse(f"{head} {copy} return %r : memref<i8> }}")
    after = ir.Module.parse(f"{head} return %m : memref<i8> }}")
    assert check_refinement(before, before, "f").verdict == "proved"
    assert "other memory" in check_refinement(before, after, "f", confirm=lambda _: False).reason


def test_fast_math_leaves_out_infinities_nans_and_the_sign_of_zero():
    pair = FLOATS, "%r = arith.mulf %x, %k0 : T", "return %k0"
    assert ask(*pair).verdict == "candidate"
    assert ask(*pair, fast_math=True).verdict == "proved"
    assert ask(FLOATS, "return %x", "return %k0", fast_math=True).verdict == "candidate"


def test_a_small_effort_finds_one_value_in_billions():
    rare = "%p = arith.muli %x, %k12345 : T; %c = arith.cmpi eq, %p, %k1 : T;"
    after = rare + "%r = arith.select %c, %k0, %x : T"
    answer = ask("(%x: i32) -> i32", "return %x", after, seconds=None)
    assert int(answer.arguments[0]) * 12345 % 2**32 == 1


def test_a_hard_question_ends():
    before = "%p = arith.muli %x, %y overflow<nuw> : T; %r = arith.divui %p, %y : T"
    answer = ask(INTEGERS, before, "return %x", seconds=0.1)
    assert answer.verdict == "unknown"
    assert answer.is_out_of_time


def test_a_signal_handler_can_raise_while_the_solver_runs():
    before = "%p = arith.muli %x, %y overflow<nuw> : T; %r = arith.divui %p, %y : T"
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            ask(INTEGERS, before, "return %x")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def test_a_proof_says_that_the_input_is_never_defined():
    answer = ask(INTEGERS, "%r = arith.divui %x, %k0 : T", "return %y")
    assert (answer.verdict, answer.reason) == ("proved", "the input is undefined for all arguments")


def test_other_arguments_are_tried_when_the_first_are_not_confirmed():
    seen = []

    def are_small_and_whole(arguments):
        seen.append(arguments)
        return all(abs(each) in range(1, 9) for each in arguments)

    pair = "return %x", "return %y"
    answer = ask(FLOATS, *pair, confirm=are_small_and_whole)
    assert len(seen) > 1
    assert (answer.verdict, answer.arguments) == ("candidate", seen[-1])
