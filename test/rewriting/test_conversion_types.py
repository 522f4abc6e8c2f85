"""`conversion_pass` without patterns. The reference is the program, written with the new types."""

import pickle

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from conversions import assert_ir, convert, errors, mapping, needs_dialects, parse
from mlir_passes import passes
from support import INPUTS, ir, needs_passes

pytestmark = pytest.mark.usefixtures("context")

BF16 = {"f32": "bf16"}

FLOW = """
func.func private @external(f32 {toy.a}) -> (f32 {toy.b})
func.func @main(%x: f32, %n: index, %c: i1) -> f32 {
  %one = arith.constant 1 : index
  %k = arith.constant 0.1 : f32
  %f = func.constant @external : (f32) -> f32
  %0 = scf.for %i = %one to %n step %one iter_args(%a = %x) -> f32 {
    %1 = func.call_indirect %f(%a) : (f32) -> f32
    %2 = arith.mulf %1, %k fastmath<fast> : f32
    scf.yield %2 : f32
  }
  cf.br ^second(%0 : f32)
^third:
  return %sum : f32
^second(%y: f32):
  %sum = func.call @external(%y) : (f32) -> f32
  cf.cond_br %c, ^second(%sum : f32), ^third
}
"""

LINALG = """
#id = affine_map<(i) -> (i)>
memref.global constant @table : memref<3xf32> = dense<[0.1, 1.0e30, -7.0]>
memref.global @scratch : memref<3xf32> = uninitialized
func.func @main(%x: tensor<3xf32>, %m: memref<?xf32, strided<[2]>, 1>, %u: tensor<*xf32>,
                %v: vector<[4]xf32>, %t: tuple<f32, i8>, %w: memref<*xf32>) -> tensor<3xf32> {
  %w0 = arith.constant dense<[0.1, 0.2, 0.3]> : tensor<3xf32>
  %w1 = arith.constant dense<0.7> : tensor<3xf32>
  %low = arith.constant dense<0.5> : vector<2x2xf32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<3xf32>) outs(%w1 : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %1 = math.exp %a : f32
    linalg.yield %1 : f32
  } -> tensor<3xf32>
  %2 = linalg.copy ins(%0 : tensor<3xf32>) outs(%w0 : tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}
"""


@pytest.mark.parametrize("op_name", ["", "func.func"])
def test_one_type_to_one(op_name):
    assert_ir(convert(FLOW, BF16, op_name=op_name), FLOW.replace("f32", "bf16"))


@needs_dialects("linalg")
def test_tensors_regions_and_globals():
    assert_ir(convert(LINALG, BF16), LINALG.replace("f32", "bf16"))


@needs_dialects("tosa")
@needs_passes("tosa-to-linalg-pipeline")
def test_a_network():
    text = (INPUTS / "up_tosa_mlp.mlir").read_text()
    try:
        expected = parse(text.replace("f32", "bf16"))
    except ir.MLIRError:
        pytest.skip("this host has another version of TOSA")
    assert str(convert(text, BF16)) == str(expected)


def test_what_counts_as_data():
    text = """
    %0 = "toy.load"() {weights = dense<0.5> : tensor<2xT>, scale = 0.1 : f32} : () -> tensor<2xT>
    "toy.conv"(%0) {acc_type = ACC} : (tensor<2xT>) -> ()"""
    before = text.replace("ACC", "f32").replace("T", "f32")
    for new, accumulator in [("bf16", "f32"), ("f64", "f64")]:
        expected = text.replace("ACC", accumulator).replace("T", new)
        assert_ir(convert(before, {"f32": new}), expected)


def test_a_signature_is_not_a_value_of_a_function_type():
    text = "func.func private @f(() -> (), i8)\nfunc.func private @g()"
    assert_ir(convert(text, {"() -> ()": []}), text.replace("() -> (), ", ""))


def test_integers_keep_their_values_and_settings_their_types():
    text = """
    func.func @f(%a: T) -> i1 {
      %0 = arith.constant -3 : T
      %1 = arith.constant dense<[-128, 127]> : vector<2xT>
      %2 = arith.cmpi slt, %a, %0 : T
      "toy.shift"(%a) {amount = 3 : i64, other = 4 : i8, kind = T} : (T) -> ()
      cf.switch %a : T, [default: ^end, -1: ^end, 5: ^end]
    ^end:
      return %2 : i1
    }"""
    for old, new in [("i8", "i16"), ("i64", "i32")]:
        assert_ir(convert(text.replace("T", old), {old: new}), text.replace("T", new))


def test_each_type_is_converted_once():
    text = "func.func @f(%a: A, %b: B) -> B {{ %0 = arith.constant 1 : B\n return %0 : B }}"
    before, after = (text.format().replace("A", a).replace("B", b) for a, b in ["86", "68"])
    before, after = (t.replace("8", "i8").replace("6", "i16") for t in (before, after))
    assert_ir(convert(before, {"i8": "i16", "i16": "i8"}), after)


def test_resources_stay_resources_and_stay_shared():
    weights = np.float32([0.1, -2.5, 1e20])
    module = convert(
        """
        %0 = arith.constant dense_resource<w> : tensor<3xf32>
        %1 = arith.constant dense_resource<w> : tensor<3xf32>
        %2 = arith.constant dense_resource<__elided__> : tensor<3xf32>
        {-# dialect_resources: {builtin: {w: "0x04000000HEX"}} #-}
        """.replace("HEX", weights.tobytes().hex()),
        BF16,
    )
    first, second, elided = mp.find(module, "arith.constant")
    assert first.attributes["value"] == second.attributes["value"]
    assert str(elided.result.type) == "tensor<3xbf16>"
    assert "dense_resource<w_bf16>" in str(module)
    assert weights.astype(ml_dtypes.bfloat16).tobytes().hex().upper() + '"' in str(module)


@needs_dialects("complex", "memref")
def test_complex_numbers():
    text = """
    memref.global @g : memref<2xcomplex<f64>> = dense<(0.1, 0.2)>
    %0 = arith.constant dense<[(0.1, 0.2), (3.0, 4.0)]> : tensor<2xcomplex<f64>>
    %1 = complex.constant [0.1, 0.2] : complex<f64>
    """
    expected = text.replace("f64", "f32").replace("[0.1, 0.2]", "[0.1 : f32, 0.2 : f32]")
    assert_ir(convert(text, {"f64": "f32"}), expected)


def cast_function(source, target, *casts):
    lines = [
        f"%{n + 1} = arith.{cast.replace(' ', f' %{n} : ', 1)}" for n, cast in enumerate(casts)
    ]
    body = "\n".join([*lines, f"return %{len(casts)} : {target}"])
    return f"func.func @f(%0: {source}) -> {target} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("table", "cast", "expected"),
    [
        (BF16, "extf bf16 to f32", []),
        (BF16, "truncf vector<2xf32> to vector<2xbf16>", []),
        (BF16, "extf f32 to f64", ["extf bf16 to f64"]),
        (BF16, "extf f16 to f32", ["extf f16 to f32", "truncf f32 to bf16"]),
        ({"i8": "i16"}, "extsi i8 to i16", []),
        ({"i8": "i32"}, "extui i8 to i16", ["trunci i32 to i16"]),
        ({"i8": "i32"}, "trunci i16 to i8", ["extsi i16 to i32"]),
        ({"i64": "index"}, "extui i8 to i64", ["index_castui i8 to index"]),
        ({"i64": "index"}, "trunci i64 to i8", ["index_cast index to i8"]),
        ({"index": "i32"}, "index_cast index to i32", []),
        ({"index": "i32"}, "index_castui i8 to index", ["extui i8 to i32"]),
    ],
)
def test_casts(table, cast, expected):
    _, source, _, target = cast.split()
    module = convert(cast_function(source, target, cast), table)
    ((old, new),) = table.items()
    source, target = source.replace(old, new), target.replace(old, new)
    assert_ir(module, cast_function(source, target, *expected))


def test_the_users_own_casts_stay_until_they_do_nothing():
    text = """
    func.func @f(%a: i32, %b: i8) -> !toy.t {
      %0 = builtin.unrealized_conversion_cast %a : i32 to !toy.t
      %1 = builtin.unrealized_conversion_cast %b : i8 to !toy.t
      return %0 : !toy.t
    }"""
    expected = """
    func.func @f(%a: i32, %b: i8) -> i32 {
      %1 = builtin.unrealized_conversion_cast %b : i8 to i32
      return %a : i32
    }"""
    assert_ir(convert(text, {"!toy.t": "i32"}), expected)


def forwarding(pieces):
    """A program that passes one value through everything, written for its pieces' types."""

    def each(form, before=""):
        return "".join(
            before + form.replace("#", str(n)).replace("T", t) for n, t in enumerate(pieces)
        )

    def more(form):
        return each(form, ", ")

    def results(name):
        return f"%{name}" + more(f"%{name}_#")

    types = "i8" + more("T")
    return f"""
    func.func private @g(i1 {{toy.first}}{more("T {toy.mine}")}, i8 {{toy.last}})
        -> (i8{more("T {toy.out}")})
    func.func @f(%c: i1{more("%p#: T")}, %x: i8, %n: index) -> ({types}) {{
      %g = func.constant @g : (i1{more("T")}, i8) -> ({types})
      {results("a")} = func.call @g(%c{more("%p#")}, %x) : (i1{more("T")}, i8) -> ({types})
      {results("b")} = func.call_indirect %g(%c{more("%a_#")}, %a)
          : (i1{more("T")}, i8) -> ({types})
      {results("d")} = scf.for %i = %n to %n step %n iter_args(%k = %b{more("%k# = %b_#")})
          -> ({types}) {{
        {results("e")} = scf.if %c -> ({types}) {{
          scf.yield %k{more("%k#")} : {types}
        }} else {{
          scf.yield %x{more("%p#")} : {types}
        }}
        scf.yield {results("e")} : {types}
      }} {{toy.kept}}
      {results("h")} = scf.while (%w = %d{more("%w# = %d_#")}) : ({types}) -> ({types}) {{
        scf.condition(%c) %w{more("%w#")} : {types}
      }} do {{
      ^bb0(%v: i8{more("%v#: T")}):
        {results("s")} = scf.index_switch %n -> {types} default {{
          scf.yield %v{more("%v#")} : {types}
        }}
        scf.yield {results("s")} : {types}
      }}
      cf.br ^loop({results("h")} : {types})
    ^end(%z: i8{more("%z#: T")}):
      return %z{more("%r_#")} : {types}
    ^loop(%l: i8{more("%l#: T")}):
      {results("r")} = scf.execute_region -> ({types}) {{
        scf.yield %l{more("%l#")} : {types}
      }}
      cf.cond_br %c, ^loop({results("r")} : {types}), ^switch
    ^switch:
      cf.switch %x : i8, [
        default: ^end(%l{more("%l#")} : {types}),
        1: ^switch,
        2: ^loop(%x{more("%p#")} : {types})
      ]
    }}"""


@pytest.mark.parametrize("op_name", ["", "func.func"])
@pytest.mark.parametrize(
    "pieces", [[], ["f32"], ["f32", "i64"], ["!toy.t", "!toy.t", "i1"]], ids=len
)
def test_one_type_to_several_or_none(pieces, op_name):
    module = convert(forwarding(["!toy.t"]), {"!toy.t": pieces}, op_name=op_name)
    assert_ir(module, forwarding(pieces))


@needs_dialects("affine")
def test_a_split_element_type_in_an_affine_loop():
    text = """
    func.func @f(%n: index, %a: tensor<2x!toy.t>) {
      %0 = affine.for %i = 0 to %n iter_args(%b = %a) -> tensor<2x!toy.t> {
        affine.yield %b : tensor<2x!toy.t>
      }
      return
    }"""
    expected = """
    func.func @f(%n: index, %a: tensor<2xi8>, %c: tensor<2xf32>) {
      %0:2 = affine.for %i = 0 to %n iter_args(%b = %a, %d = %c) -> (tensor<2xi8>, tensor<2xf32>) {
        affine.yield %b, %d : tensor<2xi8>, tensor<2xf32>
      }
      return
    }"""
    assert_ir(convert(text, {"!toy.t": ["i8", "f32"]}), expected)


@needs_dialects("tensor", "memref")
def test_shared_outputs_and_scopes():
    text = """
    func.func @f(%a: tensor<2x!toy.t>) {
      %0 = scf.forall (%i) in (2) shared_outs(%b = %a) -> tensor<2x!toy.t> {}
      %1 = memref.alloca_scope -> tensor<2x!toy.t> {
        memref.alloca_scope.return %0 : tensor<2x!toy.t>
      }
      return
    }"""
    expected = """
    func.func @f(%a: A, %c: B) {
      %0:2 = scf.forall (%i) in (2) shared_outs(%b = %a, %d = %c) -> (A, B) {}
      %1:2 = memref.alloca_scope -> (A, B) { memref.alloca_scope.return %0#0, %0#1 : A, B }
      return
    }"""
    expected = expected.replace("A", "tensor<2xi8>").replace("B", "tensor<2xf32>")
    assert_ir(convert(text, {"!toy.t": ["i8", "f32"]}), expected)


def test_what_cannot_split_is_listed_by_kind_and_changes_nothing():
    text = """func.func @f(%c: i1, %a: i64) {
      %0 = arith.select %c, %a, %a : i64
      %1 = arith.select %c, %a, %a : i64
      "toy.use"(%a) : (i64) -> ()
      scf.for %i = %a to %a step %a : i64 {}
      "toy.region"() ({ ^bb0(%b: i64): "toy.end"() : () -> () }) : () -> ()
      return
    }"""
    table, why = {"i64": ["i32", "i32"]}, "i64 becomes (i32, i32), so it needs a pattern"
    assert errors(text, table) == [
        f"2: cannot convert 'arith.select' (and 1 more): {why}",
        f"4: cannot convert 'toy.use': {why}",
        f"5: cannot convert 'scf.for': {why}",
        f"6: cannot convert 'toy.region': {why}",
    ]
    module = parse(text)
    with pytest.raises(mp.PassFailure):
        passes.pipeline(module, mp.conversion_pass(types=mapping(table)))
    assert_ir(module, text)


@pytest.mark.parametrize(
    ("value", "old", "new", "why"),
    [
        ("300 : T", "i16", "i8", "i8 cannot hold its value 300"),
        ("dense<[1, -9]> : tensor<2xT>", "i16", "i4", "i4 cannot hold its value -9"),
        ("1.5 : T", "f32", "i32", "i32 cannot hold its value, which is not a whole number"),
        ("1.0e9 : T", "f32", "f8E4M3FN", "f8E4M3FN cannot hold its value 1000000000.0"),
        ("dense<1.0e9> : tensor<2xT>", "f32", "f8E4M3FN", "cannot hold its value 1000000000.0"),
        ("1.0 : T", "f32", "!toy.t", "f32, which becomes !toy.t, so it needs a pattern"),
        ("dense<1.0> : tensor<2xT>", "f32", "f80", "NumPy has no type for elements of type f80"),
        ("sparse<[[0]], [1.0]> : tensor<2xT>", "f32", "f16", "so it needs a pattern"),
        ("dense<1.0> : vector<2xT>", "f32", "none", "vector<2xf32> cannot hold none"),
    ],
)
def test_a_constant_that_does_not_fit(value, old, new, why):
    (error,) = errors(f"%0 = arith.constant {value.replace('T', old)}", {old: new})
    assert error.startswith("1: cannot convert 'arith.constant': ")
    assert why in error


def test_mistakes_in_types():
    def run(types):
        passes.pipeline(parse(FLOW), mp.conversion_pass(types=types))

    with pytest.raises(TypeError, match=r"`types` gave 'bf16' for .*; expected a type"):
        run(lambda type: "bf16")
    with pytest.raises(ZeroDivisionError) as caught:
        run(lambda type: 1 / 0)
    assert caught.value.__notes__[0].startswith("in `types`, on ")
    with pytest.raises(TypeError, match="`types` is a function of a type"):
        mp.conversion_pass(types={})
    with pytest.raises(mp.PipelineError, match="needs patterns, `types` or `illegal`"):
        mp.conversion_pass()


def to_bf16(type):
    return ir.BF16Type.get() if isinstance(type, ir.F32Type) else None


def test_it_is_a_step_like_any_other():
    step = pickle.loads(pickle.dumps(mp.conversion_pass(types=to_bf16)))
    assert step.name == "to_bf16"
    assert "bf16" in str(mp.trace(parse(FLOW), [step])["to_bf16"].diff())
