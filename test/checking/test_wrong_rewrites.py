"""`find_miscompile` with no arguments, on textbook mistakes and on their right twins."""

import re

import pytest

import mlir_passes as mp
from support import HOST, INPUTS, host, ir

pytestmark = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func")


def function(signature, body):
    """`signature` is like `i32, i32 -> i1`. The arguments are %x, %y and %z, and the result %r."""
    arguments, result = signature.split(" -> ")
    listed = ", ".join(f"%{n}: {t}" for n, t in zip("xyz", arguments.split(", "), strict=False))
    lines = re.sub(r"(?m)(^|;)\s*(%\w+ = )(?!\w+\.)", r"\n\2arith.", body).replace(";", "\n")
    return f"func.func @f({listed}) -> {result} {{\n{lines}\nreturn %r : {result}\n}}"


def becoming(text):
    def rewrite(op):
        body = op.regions[0].blocks[0]
        for old in list(body.operations):
            old.erase()
        other = ir.Module.parse(text, op.context)
        for new in list(other.body.operations):
            body.append(new)

    return rewrite


def check(signature, before, after, **options):
    module = ir.Module.parse(function(signature, before))
    return mp.find_miscompile(module, [becoming(function(signature, after))], **options)


INT, INTS, FLOAT, FLOATS = "i32 -> i32", "i32, i32 -> i32", "f32 -> f32", "f32, f32 -> f32"
SAME_INT, SAME_FLOAT = "%r = ori %x, %x : i32", "%r = maximumf %x, %x : f32"
EIGHT, THREE = "%c = constant 8 : i32; ", "%c = constant 3 : i32; "

# The signature, a program, a wrong rewrite of it, and a right one.
REWRITES = {
    "divide by shifting": (
        INT,
        EIGHT + "%r = divsi %x, %c : i32",
        THREE + "%r = shrsi %x, %c : i32",
        EIGHT + "%m = remsi %x, %c : i32; %d = subi %x, %m : i32; %r = divsi %d, %c : i32",
    ),
    "and to or": (
        "i1, i1 -> i1",
        "%r = andi %x, %y : i1",
        "%r = ori %x, %y : i1",
        "%r = andi %y, %x : i1",
    ),
    "one more is greater": (
        "i32 -> i1",
        "%c = constant 1 : i32; %s = addi %x, %c : i32; %r = cmpi sgt, %s, %x : i32",
        "%r = constant true",
        "%c = constant 2147483647 : i32; %r = cmpi ne, %x, %c : i32",
    ),
    "double and halve": (
        INT,
        "%c = constant 2 : i32; %d = muli %x, %c : i32; %r = divsi %d, %c : i32",
        SAME_INT,
        "%c = constant 1 : i32; %d = shli %x, %c : i32; %r = shrsi %d, %c : i32",
    ),
    "less itself": (
        FLOAT,
        "%r = subf %x, %x : f32",
        "%r = constant 0.0 : f32",
        "%n = negf %x : f32; %r = addf %x, %n : f32",
    ),
    "plus zero": (
        FLOAT,
        "%c = constant 0.0 : f32; %r = addf %x, %c : f32",
        SAME_FLOAT,
        "%c = constant 0.0 : f32; %r = addf %c, %x : f32",
    ),
    "plus negative zero": (
        FLOAT,
        "%c = constant -0.0 : f32; %r = addf %x, %c : f32",
        "%c = constant 0.0 : f32; %r = addf %x, %c : f32",
        SAME_FLOAT,
    ),
    "at most to less": (
        "f32, f32 -> i1",
        "%r = cmpf ole, %x, %y : f32",
        "%r = cmpf olt, %x, %y : f32",
        "%r = cmpf oge, %y, %x : f32",
    ),
    "a threshold": (
        "tensor<4xf32> -> tensor<4xi1>",
        "%c = constant dense<0.1> : tensor<4xf32>; %r = cmpf ole, %x, %c : tensor<4xf32>",
        "%c = constant dense<0.1> : tensor<4xf32>; %r = cmpf olt, %x, %c : tensor<4xf32>",
        "%c = constant dense<0.1> : tensor<4xf32>; %r = cmpf oge, %c, %x : tensor<4xf32>",
    ),
    "no signed wrap": (
        INTS,
        "%r = addi %x, %y overflow<nuw> : i32",
        "%r = addi %x, %y overflow<nsw> : i32",
        "%r = addi %x, %y : i32",
    ),
    "two shifts": (
        INT,
        "%c = constant 16 : i32; %s = shli %x, %c : i32; %r = shli %s, %c : i32",
        "%c = constant 32 : i32; %r = shli %x, %c : i32",
        "%r = constant 0 : i32",
    ),
    "a division that was guarded": (
        INTS,
        "%o = constant 1 : i32; %d = maxui %y, %o : i32; %r = divui %x, %d : i32",
        "%r = divui %x, %y : i32",
        "%o = constant 1 : i32; %d = maxui %o, %y : i32; %r = divui %x, %d : i32",
    ),
    "either zero": (
        FLOATS,
        "%r = maxnumf %x, %y : f32",
        "%r = maximumf %x, %y : f32",
        "%n = cmpf uno, %y, %y : f32; %g = cmpf ogt, %x, %y : f32; %t = ori %n, %g : i1;"
        "%r = select %t, %x, %y : f32",
    ),
    "either zero, twice": (
        "f32 -> f32",
        "%n = negf %x : f32; %a = minnumf %x, %n : f32; %b = minnumf %n, %x : f32;"
        "%r = mulf %a, %b : f32",
        "%n = negf %x : f32; %r = mulf %x, %n : f32",
        "%n = negf %x : f32; %l = cmpf olt, %x, %n : f32; %a = select %l, %x, %n : f32;"
        "%g = cmpf olt, %n, %x : f32; %b = select %g, %n, %x : f32; %r = mulf %a, %b : f32",
    ),
    "another order": (
        "f32, f32, f32 -> f32",
        "%s = addf %x, %y : f32; %r = addf %s, %z : f32",
        "%s = addf %x, %y : f32; %r = subf %s, %z : f32",
        "%s = addf %y, %z : f32; %r = addf %x, %s : f32",
    ),
    "a fused product under a ReLU": (
        "f32, f32 -> f32",
        "%p = mulf %x, %x : f32; %q = mulf %y, %y : f32; %d = subf %p, %q : f32;"
        "%o = constant 0.0 : f32; %r = maximumf %d, %o : f32",
        "%p = mulf %x, %x : f32; %q = mulf %y, %y : f32; %r = subf %p, %q : f32",
        "%q = mulf %y, %y : f32; %n = negf %q : f32; %d = math.fma %x, %x, %n : f32;"
        "%o = constant 0.0 : f32; %r = maximumf %d, %o : f32",
    ),
    "a byte that no edge is": (
        "i8 -> i8",
        "%a = constant 11 : i8; %r = muli %x, %a : i8",
        "%a = constant 11 : i8; %m = muli %x, %a : i8; %k = constant 77 : i8;"
        "%e = cmpi eq, %x, %k : i8; %r = select %e, %a, %m : i8",
        "%a = constant 11 : i8; %r = muli %a, %x : i8",
    ),
}


@pytest.mark.parametrize("name", REWRITES)
def test_the_wrong_rewrite_is_found_and_its_twin_is_not(context, name):
    signature, program, wrong, right = REWRITES[name]
    assert check(signature, program, wrong).step.label == "rewrite"
    assert check(signature, program, right) is None


def test_a_part_of_a_complex_number_is_only_as_exact_as_the_whole(context):
    quotient = "%q = complex.div %x, %x : complex<f32>; %i = complex.im %q : complex<f32>;"
    exact, rounded, wrong = (
        f"{quotient} %c = constant {error} : f32; %r = addf %i, %c : f32"
        for error in ("0.0", "-2.0e-8", "0.01")
    )
    assert check("complex<f32> -> f32", exact, rounded) is None
    assert check("complex<f32> -> f32", exact, wrong)


def test_the_solver_finds_one_value_in_four_billion(context):
    square = "%r = muli %x, %x : i32"
    rare = (
        "%s = muli %x, %x : i32; %k = constant 1234567891 : i32; %e = cmpi eq, %x, %k : i32;"
        "%r = select %e, %x, %s : i32"
    )
    assert check(INT, square, rare).arguments == (1234567891,)


@pytest.mark.parametrize("name", ["less itself", "plus zero"])
def test_fast_math_leaves_out_infinities_and_the_sign_of_zero(context, name):
    assert check(*REWRITES[name][:3], fast_math=True) is None


def test_fast_math_excuses_no_wrong_number(context):
    assert check(*REWRITES["another order"][:3], fast_math=True)


def test_a_mask_hides_no_error_in_the_other_elements(context):
    kind = "tensor<8xf32>"
    mask = f"%m = constant dense<[0.0, 0.0{', -1.0e9' * 6}]> : {kind}"
    before, after = (
        f"%c = constant dense<0.125> : {kind}; %s = {name} %x, %c : {kind}; {mask};"
        f"%r = addf %s, %m : {kind}"
        for name in ("mulf", "addf")
    )
    assert "2 of 8 elements differ" in str(check(f"{kind} -> {kind}", before, after))


COUNTER = """
memref.global "private" @total : memref<i32> = dense<0>
func.func @add(%x: i32) -> i32 {
  %m = memref.get_global @total : memref<i32>
  %old = memref.load %m[] : memref<i32>
  %new = arith.addi %old, %x : i32
  memref.store %new, %m[] : memref<i32>
  return %new : i32
}"""


def drop_stores(op):
    for store in mp.find(op, "memref.store"):
        store.erase()


@pytest.mark.skipif(
    HOST == "jaxlib.mlir" and not host.kind_of("normalize-memrefs"), reason="no memref"
)
@pytest.mark.parametrize("arguments", [(), (5,)])
def test_a_dropped_store_to_a_global_is_found_by_calling_twice(context, arguments):
    wrong = mp.find_miscompile(ir.Module.parse(COUNTER), [drop_stores], *arguments)
    assert wrong.step.label == "drop_stores" and "after a call of @add(" in str(wrong)
    assert mp.find_miscompile(ir.Module.parse(COUNTER), "canonicalize,cse", *arguments) is None


def hosts_miscompiles():
    version = {"mlir": "22" if host.has_tree_printing else "19"}.get(HOST)
    for text in (INPUTS / "wrong_numbers.mlir").read_text().split("// -----")[1:]:
        guilty = re.search(r"// pass: (\S+) in (.*)", text)
        if guilty and version in guilty[2].split():
            yield pytest.param(text, guilty[1], id=re.search(r"name: (\w+)", text)[1])


@pytest.mark.parametrize(("text", "guilty"), list(hosts_miscompiles()))
def test_mlirs_own_miscompiles_are_found(context, text, guilty):
    assert mp.find_miscompile(ir.Module.parse(text), ["symbol-dce", guilty]).step.name == guilty


@pytest.mark.parametrize(
    "body",
    ["%r = constant 0x7FC00000 : f32", "%n = constant 0x7FC00000 : f32; %r = addf %x, %n : f32"],
)
def test_results_that_are_all_nan_compare_nothing(context, body):
    with pytest.raises(mp.PipelineError, match=r"(?s)nothing to compare.*give arguments"):
        check(FLOAT, body, "%r = constant 0x7FC00001 : f32")


def test_results_that_are_all_poison_compare_nothing(context):
    with pytest.raises(mp.PipelineError, match="is NaN or poison"):
        check(INT, "%c = constant 40 : i32; %r = shli %x, %c : i32", SAME_INT)


class TestAnOperationWithoutAMeaning:
    PROGRAM = function(INTS, '%r = "own.add"(%x, %y) : (i32, i32) -> i32').replace("arith.", "")

    @pytest.fixture
    def module(self, context):
        context.allow_unregistered_dialects = True

        @mp.python_pass("lower-own")
        def lower_own(op):
            for add in mp.find(op, "own.add"):
                with ir.InsertionPoint(add):
                    types, operands = [add.result.type], list(add.operands)
                    mp.replace(add, ir.Operation.create("arith.subi", types, operands))

        return ir.Module.parse(self.PROGRAM)

    def test_its_lowering_is_not_its_own_judge(self, module):
        with pytest.raises(mp.PipelineError, match=r"(?s)@semantics.*expected="):
            mp.find_miscompile(module, "lower-own")

    def test_a_trusted_step_is_named(self, module):
        with pytest.warns(mp.PipelineWarning, match="not checked: 'lower-own'"):
            same = becoming(function(INTS, "%d = subi %x, %y : i32; %r = ori %d, %d : i32"))
            assert mp.find_miscompile(module, ["lower-own", same]) is None

    def test_a_meaning_judges_the_lowering(self, module):
        mp.semantics("own.add")(lambda op, x, y: x + y)
        assert mp.find_miscompile(module, "lower-own").step.name == "lower-own"


def test_the_result_prints_within_a_screen(context):
    steps = [f"%v{n + 1} = addi %v{n}, %y : i32" for n in range(200)]
    body = ";".join(["%v0 = addi %x, %y : i32", *steps, "%r = addi %v200, %y : i32"])
    wrong = check(INTS, body, body.replace("addi", "xori"))
    assert len(str(wrong).splitlines()) == 24 and "more lines" in str(wrong)
    assert mp.op_counts(wrong.shrink(timeout=1e-6)).total() > 200


TOTAL = """
func.func @total(%a: memref<64x{t}>) -> {t} {{
  %start = arith.constant {start} : {t}
  %r = affine.for %i = 0 to 64 iter_args(%sum = %start) -> {t} {{
    %x = affine.load %a[%i] : memref<64x{t}>
    %next = arith.{kind} %sum, %x : {t}
    affine.yield %next : {t}
  }}
  return %r : {t}
}}"""


@pytest.mark.skipif(HOST != "mlir", reason="the judgement does not depend on the host")
@pytest.mark.parametrize(("t", "kind", "start"), [("f16", "addf", -0.0), ("f32", "mulf", 1.0)])
def test_a_loop_may_add_up_in_another_order(context, t, kind, start):
    module = ir.Module.parse(TOTAL.format(t=t, kind=kind, start=start))
    lanes = "func.func(affine-super-vectorize{virtual-vector-size=8 vectorize-reductions=true})"
    assert mp.find_miscompile(module, lanes) is None


@pytest.mark.skipif(HOST != "mlir", reason="the judgement does not depend on the host")
def test_a_function_of_vectors_is_checked_in_the_llvm_dialect(context):
    text = function(
        "vector<8xf32> -> f32", "%r = vector.reduction <add>, %x : vector<8xf32> into f32"
    )
    assert mp.find_miscompile(ir.Module.parse(text), "lower-to-llvm") is None


def test_a_huge_constant_makes_no_other_order_overflow(context):
    floor = "%c = constant -3.0e38 : f32; %r = maximumf %t, %c : f32"
    before = f"%s = addf %x, %y : f32; %t = addf %s, %z : f32; {floor}"
    after = f"%s = addf %y, %z : f32; %t = addf %x, %s : f32; {floor}"
    assert check("f32, f32, f32 -> f32", before, after) is None


@pytest.mark.parametrize("flag", ["fastmath<contract>", ""])
def test_only_a_flag_lets_a_narrowing_be_skipped(context, flag):
    casts = f"%h = truncf %x {flag} : f32 to f16; %r = extf %h {flag} : f16 to f32"
    assert (check(FLOAT, casts, SAME_FLOAT) is None) == bool(flag)


def test_a_report_says_when_only_infinities_are_wrong(context):
    assert "fast_math" in str(check(FLOAT, "%r = subf %x, %x : f32", "%r = constant 0.0 : f32"))
