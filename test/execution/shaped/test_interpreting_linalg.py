"""The meaning of `linalg`."""

import re
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from snippets import (
    assert_same,
    bf16,
    check,
    check_undefined,
    f32,
    has,
    i8,
    i32,
    needs,
    numbers,
    outcome,
    poisoned,
    spelled,
)

import mlir_passes as mp
import models
from mlir_passes.execution.interpreted.shaped.linalg import reducing
from mlir_passes.execution.interpreted.shaped.linalg.named import STRUCTURED
from support import ir

pytestmark = needs("linalg.generic", "ub.poison")

MATMUL = "%r = linalg.matmul ins(%a, %b : $a, $b) outs(%o : $o) -> $o"


def generic(loops, maps, body, element="f32", *, on_tensors=True):
    """`maps` has the results for each of `%a`, `%b` and `%o`, whose elements are x, y and z."""
    *inputs, output = maps
    names = [*"ab"[: len(inputs)]]
    texts = ", ".join(f"affine_map<({', '.join(loops)}) -> ({each})>" for each in maps)
    kinds = ", ".join('"parallel"' if loop in output else '"reduction"' for loop in loops)
    ins = f"ins({', '.join('%' + n for n in names)} : {', '.join('$' + n for n in names)})"
    arguments = ", ".join(f"%{name}: {element}" for name in [*"xy"[: len(inputs)], "z"])
    text = (
        f"linalg.generic {{indexing_maps = [{texts}], iterator_types = [{kinds}]}} "
        f"{ins if inputs else ''} outs(%o : $o) {{ ^bb0({arguments}):\n{body}\n"
        f"linalg.yield %v : {element} }}"
    )
    return f"%r = {text} -> $o" if on_tensors else text


def test_a_transformer_gives_what_numpy_does(context):
    model = models.transformer(layers=1)
    result = mp.interpret(ir.Module.parse(model.text)).forward(model.input)
    np.testing.assert_allclose(result, model.output, atol=1e-4)


PRODUCTS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_a": "bkm,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_reduce_matmul": "bmk,bkn->mn",
    "mmt4d": "mkxz,nkyz->mnxy",
    "batch_mmt4d": "bmkxz,bnkyz->bmnxy",
}


@pytest.mark.parametrize("name", [name for name in PRODUCTS if has(f"linalg.{name}")])
@pytest.mark.parametrize("depth", [3, 9000])
def test_products(name, depth):
    sizes = {"b": 2, "m": 3, "n": 4, "k": depth, "x": 2, "y": 1, "z": 3}
    a, b, o = (numbers(*map(sizes.get, each)) for each in re.split(",|->", PRODUCTS[name]))
    expected = np.asarray(o + np.einsum(PRODUCTS[name], a, b))
    check(MATMUL.replace("matmul", name), expected, a=a, b=b, o=np.asarray(o))


@pytest.mark.parametrize("depth", [5, 2000])
@pytest.mark.parametrize("dtype", [i8, i32, np.int64])
def test_integer_products_wrap(dtype, depth):
    limits, random = np.iinfo(dtype), np.random.default_rng(0)
    a, b = (random.integers(limits.min, limits.max, s, dtype) for s in ((3, depth), (depth, 3)))
    exact = a.astype(object) @ b.astype(object) % (1 << limits.bits)
    types = dict.fromkeys("abor", f"tensor<?x?xi{limits.bits}>")
    check(
        MATMUL,
        exact.astype(np.uint64).astype(dtype),
        types=types,
        a=a,
        b=b,
        o=np.zeros((3, 3), dtype),
    )


def test_operands_of_a_product_are_cast_first():
    a, b, o = (
        numbers(30, 40, dtype=i8) * 30,
        numbers(40, 20, dtype=i8) * 30,
        numbers(30, 20, dtype=i32),
    )
    check(MATMUL, o + i32(a) @ i32(b), a=a, b=b, o=o)
    unsigned = MATMUL.replace("ins", "{cast = #linalg.type_fn<cast_unsigned>} ins")
    check(unsigned, o + i32(a.view(np.uint8)) @ i32(b.view(np.uint8)), a=a, b=b, o=o)
    quantized = (
        "%r = linalg.quantized_matmul ins(%a, %b, %p, %q : $a, $b, i32, i32) outs(%o : $o) -> $o"
    )
    check(quantized, o + (i32(a) - 3) @ (i32(b) + 5), a=a, b=b, p=i32(3), q=i32(-5), o=o)
    z = np.complex64(numbers(30, 30) + 1j * numbers(30, 30, seed=1))
    check(MATMUL, z + z @ z, a=z, b=z, o=z)


def layouts(name):
    """Letters for the input, filter and output of a convolution or a pooling, from its name."""
    words = re.findall(r"(?<=_)(?!conv|max|min|sum|unsigned|q)[a-z]+", name)
    image = words[0] if words else "dhw"[-int(name[-2]) :]
    if "pooling" in name or not words:
        return image, re.sub("[nc]", "", image), image
    if "depthwise" in name:
        return image, words[1], image + "m" * ("m" in words[1])
    return image, words[1], image.replace("c", "f")


@pytest.mark.parametrize("name", [n for n in STRUCTURED if re.search("conv|pool", n) and has(n)])
def test_convolutions_and_poolings(name):
    image, filter, output = layouts(name)
    space = [letter for letter in image if letter in "dhw"]
    is_plain, is_quantized = "n" not in image, name.endswith("_q")
    stride, dilation = (1, 1) if is_plain else (3, 2)
    sizes = {"n": 2, "c": 3, "f": 4, "g": 2, "m": 2}
    a, b, o = (
        numbers(*(sizes.get(letter, size) for letter in letters), dtype=i32)
        for letters, size in ((image, 3 * stride + dilation + 1), (filter, 2), (output, 4))
    )
    axes = [image.index(letter) for letter in space]
    windows = sliding_window_view(a, [dilation + 1] * len(axes), axes)
    steps = [stride if letter in space else 1 for letter in image] + [dilation] * len(space)
    windows = windows[tuple(slice(None, None, step) for step in steps)]
    if "pooling" in name:
        view = np.uint32 if "unsigned" in name else i32
        fold = np.add if "sum" in name else np.maximum if "max" in name else np.minimum
        within = tuple(range(-len(space), 0))
        expected = fold(o.view(view), fold.reduce(windows.view(view), within, view)).view(i32)
    else:
        taps = "".join(letter.upper() if letter in space else letter for letter in filter)
        formula = f"{image}{''.join(space).upper()},{taps}->{output}"
        expected = o + np.einsum(formula, windows - is_quantized, b - 2 * is_quantized)
    vector = f"tensor<{len(space)}xi64>"
    attributes = f"{{strides = dense<3> : {vector}, dilations = dense<2> : {vector}}}"
    ins = "%a, %b, %p, %q : $a, $b, i32, i32" if is_quantized else "%a, %b : $a, $b"
    text = f"%r = {name} {'' if is_plain else attributes} ins({ins}) outs(%o : $o) -> $o"
    check(text, expected, a=a, b=b, o=o, p=i32(1), q=i32(2))


def test_elementwise_operations_ignore_the_poison_of_their_outputs():
    a, b = poisoned(numbers(3, 4), (0, 1)), numbers(3, 4, seed=1)
    start, both, out = "%e = tensor.empty() : $r\n%r = ", "ins(%a, %b : $a, $b)", "outs(%e : $r)"
    subtract = spelled(
        linalg__elemwise_binary="linalg.elemwise_binary {fun = #linalg.binary_fn<sub>}",
        linalg__sub="linalg.elementwise kind=#linalg.elementwise_kind<sub>",
        linalg__elementwise="linalg.elementwise <sub>",
    )
    for text, expected in {
        f"{subtract} {both} {out} -> $r": a - b,
        f"linalg.map {{arith.mulf}} {both} {out}": a * b,
        f"linalg.copy ins(%a : $a) {out} -> $r": a,
        f"linalg.fill ins(%x : f32) {out} -> $r": np.full((2, 5), 7, f32),
        f"linalg.transpose ins(%a : $a) {out} permutation = [1, 0]": a.T,
        f"linalg.broadcast ins(%a : $a) {out} dimensions = [1]": np.ma.stack([a, a], 1),
    }.items():
        check(start + text, expected, a=a, b=b, x=f32(7))


def test_transpose_and_reduce_in_three_dimensions():
    a = numbers(2, 3, 4)
    moved = a.transpose(1, 2, 0)
    check(
        "%r = linalg.transpose ins(%a : $a) outs(%o : $o) permutation = [1, 2, 0]",
        moved,
        a=a,
        o=moved * 0,
    )
    reduce = "%r = linalg.reduce {arith.addf} ins(%a : $a) outs(%o : $o) dimensions = [0, 2]"
    check(reduce, a.sum((0, 2)) + 1, a=a, o=np.ones(3, f32))


@needs("linalg.contract")
def test_contract_and_a_matmul_with_its_own_maps():
    a, b, o = numbers(40, 30), numbers(20, 40), numbers(30, 20)
    maps = ", ".join(f"affine_map<(m, n, k) -> ({each})>" for each in ("k, m", "n, k", "m, n"))
    for name in ("matmul", "contract"):
        check(
            MATMUL.replace("matmul", f"{name} indexing_maps = [{maps}]"),
            o + a.T @ b.T,
            a=a,
            b=b,
            o=o,
        )


@needs("linalg.scaled_contract")
def test_a_scaled_contraction():
    a, b, s, t, o = numbers(30, 40), numbers(20, 40), numbers(30, 5), numbers(20), numbers(30, 20)
    results = "m, k", "m, k floordiv 8", "n, k", "n", "m, n"
    maps = ", ".join(f"affine_map<(m, n, k) -> ({each})>" for each in results)
    text = f"""%r = linalg.scaled_contract indexing_maps = [{maps}]
      ins(%a, %s, %b, %t : $a, $s, $b, $t) outs(%o : $o) -> $o"""
    check(text, o + (a * s.repeat(8, 1)) @ (b.T * t), a=a, s=s, b=b, t=t, o=o)


@pytest.mark.parametrize("depth", [4, 3000])
def test_poison_reaches_the_rows_and_columns_that_use_it(depth):
    a, b, o = numbers(3, depth), numbers(depth, 3), numbers(3, 3)
    expected = poisoned(o + a @ b, 0, np.s_[:, 1], (2, 2))
    check(MATMUL, expected, a=poisoned(a, (0, 3)), b=poisoned(b, (2, 1)), o=poisoned(o, (2, 2)))


@pytest.mark.parametrize(
    ("dtype", "element", "limit"), [(bf16, "bf16", 256), (np.float16, "f16", 2048)]
)
@pytest.mark.parametrize("rows", [1, 8])
def test_a_narrow_sum_rounds_after_each_step(dtype, element, limit, rows):
    ones, o = np.ones((rows, 3000), dtype), np.zeros(rows, dtype)
    check(
        generic("ik", ["i, k", "i"], f"%v = arith.addf %x, %z : {element}", element),
        o + dtype(limit),
        a=ones,
        o=o,
    )
    check(MATMUL.replace("matmul", "matvec"), o + dtype(limit), a=ones, b=ones[0], o=o)


def test_a_sum_of_floats_is_taken_in_order():
    a = f32([1e8, *[1] * 40, -1e8])
    check(
        generic("k", ["k", ""], "%v = arith.addf %x, %z : f32"),
        np.zeros((), f32),
        a=a,
        o=np.zeros((), f32),
    )


@pytest.mark.parametrize("rows", [1, 5])
def test_a_body_that_is_not_associative_runs_in_order(rows):
    a, o = numbers(rows, 3, 4), numbers(rows)
    expected = o
    for j, k in np.ndindex(3, 4):
        expected = a[:, j, k] - 2 * expected
    body = "%d = arith.addf %z, %z : f32\n%v = arith.subf %x, %d : f32"
    check(generic("ijk", ["i, j, k", "i"], body), expected, a=a, o=o)
    last = generic("ijk", ["i, j, k", "i"], "%v = arith.negf %x : f32")
    check(last, -a[:, -1, -1], a=a, o=poisoned(o, ...))


FOLDS = {
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": lambda a, b: np.maximum(a.view("u1"), b.view("u1")).view(i8),
    "muli": np.multiply,
    "xori": np.bitwise_xor,
}


@pytest.mark.parametrize("name", FOLDS)
def test_folds_of_integers(name):
    a, o = numbers(4, 11, dtype=i8) * 31 | 1, numbers(4, dtype=i8)
    expected = o
    for column in a.T:
        expected = FOLDS[name](expected, column)
    check(generic("ik", ["i, k", "i"], f"%v = arith.{name} %z, %x : i8", "i8"), expected, a=a, o=o)


def test_maxima_of_floats_heed_nans_and_the_sign_of_zero():
    a, o = f32([[1, np.nan, 2], [-0.0, 0.0, -0.0], [-0.0, -1, -0.0]]), np.full(3, -np.inf, f32)
    for name, first in (("maximumf", np.nan), ("maxnumf", 2)):
        text = generic("ik", ["i, k", "i"], f"%v = arith.{name} %x, %z : f32")
        (result,) = outcome(text, types={"r": "tensor<3xf32>"}, a=a, o=o).results
        assert_same(result, f32([first, 0, 0]))
        assert np.signbit(result.data[1:]).tolist() == [False, True]


def test_flags_in_a_fold_still_make_poison():
    nsw = generic("ik", ["i, k", "i"], "%v = arith.addi %x, %z overflow<nsw> : i8", "i8")
    check(nsw, poisoned(i8([0, 100]), 0), a=i8([[100, 100, -100], [100, -100, 100]]), o=i8([0, 0]))
    ninf = generic("ik", ["i, k", "i"], "%v = arith.addf %x, %z fastmath<ninf> : f32")
    check(ninf, poisoned(f32([0, 3]), 0), a=f32([[1, np.inf], [1, 2]]), o=f32([0, 0]))


@pytest.mark.parametrize("rows", [1, 6])
def test_several_outputs_and_indices(rows):
    a = numbers(rows, 9)
    check(
        """%m, %r = linalg.generic {
          indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>,
                           affine_map<(i, k) -> (i)>],
          iterator_types = ["parallel", "reduction"]} ins(%a : $a) outs(%o, %p : $o, $p) {
        ^bb0(%x: f32, %best: f32, %place: index):
          %k = linalg.index 1 : index
          %wins = arith.cmpf ogt, %x, %best : f32
          %0 = arith.select %wins, %x, %best : f32
          %1 = arith.select %wins, %k, %place : index
          linalg.yield %0, %1 : f32, index
        } -> ($o, $p)""",
        a.argmax(1),
        a=a,
        o=np.full(rows, -9, f32),
        p=poisoned(np.zeros(rows, int), ...),
    )


def test_a_body_may_branch_and_look_things_up():
    a, table = numbers(5), numbers(9)
    branch = """%negative = arith.cmpf olt, %x, %zero : f32
    %v = scf.if %negative -> f32 { scf.yield %z : f32 } else { scf.yield %x : f32 }"""
    check(generic("i", ["i", "i"], branch), np.where(a < 0, 9, a), a=a, o=a * 0 + 9, zero=f32(0))
    lookup = generic(
        "i",
        ["i"],
        "%i = linalg.index 0 : index\n%j = arith.muli %i, %n : index\n"
        "%v = tensor.extract %t[%j] : $t",
    )
    check(lookup, table[::2], o=a, t=table, n=np.int64(2))
    check_undefined(lookup, "the index is [9]", o=a, t=table, n=np.int64(3))


def test_maps_that_are_not_permutations():
    a, copy = numbers(12), "%v = arith.addf %x, %z : f32"
    zeros = np.zeros((3, 4), f32)
    check(generic("i", ["11 - i", "i"], copy), a[::-1], a=a, o=a * 0)
    check(generic("i", ["i floordiv 3", "i"], copy), a[:4].repeat(3), a=a[:4], o=a * 0)
    check(generic("i", ["i", "i floordiv 4, i mod 4"], copy), a.reshape(3, 4), a=a, o=zeros)
    check(generic("i", ["i", "i, i"], copy), np.diag(a), a=a, o=np.zeros((12, 12), f32))
    check(generic("i", ["i, i", "i"], copy), a, a=np.diag(a) + np.tri(12, k=-1, dtype=f32), o=a * 0)
    full = "%p = arith.mulf %x, %y : f32\n%v = arith.addf %p, %z : f32"
    check(
        generic("ij", ["i", "j", "i + j"], full), np.convolve(a, a), a=a, b=a, o=np.zeros(23, f32)
    )


def test_an_empty_reduction_gives_its_output():
    check(MATMUL, numbers(2, 3), a=numbers(2, 0), b=numbers(0, 3), o=numbers(2, 3))


def test_sizes_that_disagree_are_undefined():
    matrices = dict.fromkeys("abo", "tensor<?x?xf32>")
    a = numbers(2, 3)
    check_undefined(MATMUL, "loop d2 both the size 3 and 2", types=matrices, a=a, b=a, o=a)
    conv = MATMUL.replace("matmul", "conv_2d")
    check_undefined(conv, "'linalg.conv_2d' at", types=matrices, a=a, b=a, o=a)


def test_memrefs_are_written_in_place():
    a, b, o = numbers(30, 40), numbers(40, 20), numbers(30, 20)
    done = outcome("linalg.matmul ins(%a, %b : $a, $b) outs(%o : $o)", "memref", a=a, b=b, o=o)
    assert_same(done.buffers[2], o + a @ b)


def test_an_iteration_sees_what_earlier_ones_wrote():
    views = """%a = memref.subview %m[0] [8] [1] : $m to $a
    %o = memref.subview %m[1] [8] [1] : $m to $o
    """
    types = {"a": "memref<8xf32, strided<[1]>>", "o": "memref<8xf32, strided<[1], offset: 1>>"}
    through_operand = generic("i", ["i", "i"], "%v = arith.addf %x, %z : f32", on_tensors=False)
    load = "%i = linalg.index 0 : index\n%x = memref.load %m[%i] : $m\n%v = arith.addf %x, %z : f32"
    for text in (through_operand, generic("i", ["i"], load, on_tensors=False)):
        assert_same(
            outcome(views + text, "memref", types, m=numbers(9)).buffers[0], numbers(9).cumsum()
        )


def test_a_large_iteration_space_is_taken_in_parts(monkeypatch):
    monkeypatch.setattr(reducing, "_MOST_ELEMENTS", 1 << 14)
    a, b = numbers(100, 200), numbers(90, 200, seed=1)
    expected = ((a[:, None] - b) ** 2).sum(-1)
    body = (
        "%d = arith.subf %x, %y : f32\n%p = arith.mulf %d, %d : f32\n%v = arith.addf %p, %z : f32"
    )
    distances = generic("ijk", ["i, k", "j, k", "i, j"], body)
    check(distances, expected[:1, :1], a=a[:1], b=b[:1], o=np.zeros((1, 1), f32))
    tracemalloc.start()
    try:
        check(distances, expected, a=a, b=b, o=expected * 0)
        assert tracemalloc.get_traced_memory()[1] < 100 * 90 * 200 * 4 / 3
    finally:
        tracemalloc.stop()
    long = numbers(40000)
    check(
        MATMUL.replace("matmul", "dot"),
        np.asarray(long @ long),
        a=long,
        b=long,
        o=np.zeros((), f32),
    )


def test_softmax():
    a = numbers(3, 5) + 1000
    text = "%r = linalg.softmax dimension(0) ins(%a : $a) outs(%a : $a) -> $a"
    (result,) = outcome(text, types={"r": "tensor<3x5xf32>"}, a=poisoned(a, (1, 4))).results
    powers = np.exp(a - 1000)
    np.testing.assert_allclose(result.data[:, :4], (powers / powers.sum(0))[:, :4], rtol=1e-6)
    assert result.poison.tolist() == [[False] * 4 + [True]] * 3


@needs("linalg.winograd_input_transform")
@pytest.mark.parametrize(("m", "r"), [(2, 3), (4, 3), (2, 5)])
@pytest.mark.parametrize("is_flat", [False, True])
def test_the_winograd_transforms_make_a_convolution(m, r, is_flat):
    taps, down = (1, 1) if is_flat else (r, 2)
    rows, tile = (1, 1) if is_flat else (2 * m, m + r - 1)
    image, filter = numbers(2, rows + taps - 1, 3 * m + r - 1, 3), numbers(4, taps, r, 3)
    which = spelled(linalg__pack=f"fmr(F_{m}_{r})", tensor__pack=f"m({m}) r({r})")

    def transform(name, source, *shape):
        text = f"%r = linalg.winograd_{name}_transform {which} ins(%a : $a) outs(%o : $o) -> $o"
        types = {"r": models.type_of(shape)}
        return outcome(text, types=types, a=source, o=np.zeros(shape, f32)).results[0].data

    filters = transform("filter", filter, tile, m + r - 1, 3, 4)
    tiles = transform("input", image, tile, m + r - 1, down, 3, 2, 3)
    result = transform(
        "output", np.einsum("abhwnc,abcf->abhwnf", tiles, filters), 2, rows, 3 * m, 4
    )
    windows = sliding_window_view(image, (taps, r), (1, 2))
    np.testing.assert_allclose(result, np.einsum("nhwcij,fijc->nhwf", windows, filter), atol=1e-2)
