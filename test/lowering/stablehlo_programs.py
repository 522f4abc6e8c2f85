"""One function for each operation of StableHLO that its interpreter knows, with edge values."""

import itertools
from typing import NamedTuple

import numpy as np

from mlir_passes.ir.dtypes import dtype_of

FLOATS = "f32 f64 f16 bf16"
SIGNED, UNSIGNED = "i8 i32 i64", "ui8 ui64"
INTEGERS, COMPLEX = f"{SIGNED} {UNSIGNED}", "complex<f32>"
REAL = f"{FLOATS} {INTEGERS}"


class Program(NamedTuple):
    label: str
    text: str
    """A function `@main`."""
    arguments: list
    is_exact: bool


def edges(element):
    dtype = dtype_of(element)
    if element == "i1":
        return np.array([False, True])
    if element == "i4":
        return np.arange(-8, 8).astype(dtype)
    if element == COMPLEX:
        parts = 0.0, 1.0, -0.5, -3.0, 1e-9, 20.0
        return np.array([complex(a, b) for a in parts for b in parts if a or b], dtype)
    if dtype.kind in "iu":
        least, most, width = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        small = [0, 1, 2, 3, 7, width - 1, width, 64, 65, most // 2 + 1, most - 1, most]
        return np.array(small + [least, least + 1, -1, -2, -7] * bool(least), dtype)
    sizes = np.array(
        [0, 1e-30, 1e-4, 0.49999997, 0.5, 1, 1.5, 2.5, 3, 20, 200, 8388609, 1e30, np.inf]
    )
    with np.errstate(over="ignore"):
        return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def type_of(array):
    names = {dtype_of(each): each for each in f"{REAL} {COMPLEX} i1 i16 ui16 ui32".split()}
    return tensor(array.shape, names[array.dtype])


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def program(name, arguments, result, attributes="", regions="", is_exact=True):
    types = [type_of(each) for each in arguments]
    names = [f"%x{number}" for number in range(len(types))]
    signature = ", ".join(map(": ".join, zip(names, types, strict=True)))
    text = f"""func.func @main({signature}) -> {result} {{
      %r = "stablehlo.{name}"({", ".join(names)}) {regions and f"({regions})"} {{{attributes}}}
        : ({", ".join(types)}) -> {result}
      return %r : {result}
    }}"""
    return Program(f"{name} {types} {result} {attributes}", text, list(arguments), is_exact)


def elementwise(names, elements, count, result=None, attributes="", is_exact=True):
    for name, element in itertools.product(names.split(), elements.split()):
        arguments = [each.ravel() for each in np.meshgrid(*[edges(element)] * count)]
        kind = tensor(arguments[0].shape, result or element)
        yield program(name, arguments, kind, attributes, is_exact=is_exact)


def conversions():
    for old, new in itertools.permutations(f"{REAL} i1 {COMPLEX}".split(), 2):
        values = edges(old)
        if new in INTEGERS.split() and old not in f"{INTEGERS} i1".split():
            # What does not fit is not specified.
            real, limits = values.real.astype(float), np.iinfo(dtype_of(new))
            values = values[(real > limits.min - 1) & (real < limits.max)]
        yield program("convert", [values], tensor(values.shape, new))


def numbers(element, *shape):
    """Small whole numbers, whose sums and products are exact in any order."""
    values = np.random.default_rng(len(shape)).integers(0 if "u" in element else -3, 4, shape)
    return (values > 0 if element == "i1" else values).astype(dtype_of(element))


def region(name, element):
    kind = tensor((), element)
    return f"""{{ ^bb0(%a: {kind}, %b: {kind}):
        %c = stablehlo.{name} %a, %b : {kind} stablehlo.return %c : {kind} }}"""


def array(**lists):
    texts = (f"{name} = array<i64: {', '.join(map(str, each))}>" for name, each in lists.items())
    return ", ".join(texts)


def moving(element):
    x, zero = np.resize(edges(element), (3, 4)), edges(element)[1, ...]

    def of(*shape):
        return tensor(shape, element)

    yield program("transpose", [x], of(4, 3), array(permutation=[1, 0]))
    yield program("reverse", [x], of(3, 4), array(dimensions=[1]))
    yield program("reshape", [x], of(2, 3, 2))
    yield program("concatenate", [x, x[:0], x[:1]], of(4, 4), "dimension = 0")
    yield program("broadcast_in_dim", [x[:1]], of(4, 2, 3), array(broadcast_dimensions=[2, 0]))
    limits = array(start_indices=[1, 0], limit_indices=[3, 4], strides=[1, 3])
    yield program("slice", [x], of(2, 2), limits)
    for low, high, inner in (1, 2, 0), (-1, 2, 1), (2, -3, 2), (-5, 3, 0), (-2, -1, 1):
        pads = array(
            edge_padding_low=[0, low], edge_padding_high=[1, high], interior_padding=[0, inner]
        )
        yield program("pad", [x, zero], of(4, 4 + 3 * inner + low + high), pads)
    for index in "i32", "ui8", "ui64", "i64":
        # The interpreter takes a large unsigned index for a negative one.
        starts = edges(index)[: 9 if index.startswith("u") else None]
        for start in starts[[1, 8, -1]]:
            at = [np.array(start), np.array(start)]
            yield program("dynamic_slice", [x, *at], of(2, 3), array(slice_sizes=[2, 3]))
            yield program("dynamic_update_slice", [x, x[1:, 1:], *at], of(3, 4))
        rows = starts[:, None]
        gather = """dimension_numbers = #stablehlo.gather<offset_dims = [1, 2],
            start_index_map = [1], index_vector_dim = 1>, """ + array(slice_sizes=[2, 2])
        yield program("gather", [x, rows], of(len(rows), 2, 2), gather)
        scatter = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
            scatter_dims_to_operand_dims = [1], inserted_window_dims = [0], index_vector_dim = 1>"""
        operands = numbers(element, 3, 4), rows, numbers(element, len(rows), 2)
        yield program("scatter", operands, of(3, 4), scatter, region("add", element))


def reducing(element):
    def of(*shape):
        return tensor(shape, element)

    x, one = numbers(element, 2, 5), np.array(1).astype(dtype_of(element))
    zero, pads = np.zeros_like(one), "padding = dense<[[0, 0], [{}, {}]]> : tensor<2x2xi64>, "
    for name, start in ("add", zero), ("multiply", one), ("maximum", zero), ("minimum", one):
        body = region(name, element)
        yield program("reduce", [x, start], of(2), array(dimensions=[1]), body)
        yield program("reduce", [x, start], of(), array(dimensions=[1, 0]), body)
        for low, high, stride, base, spread in (0, 0, 2, 1, 1), (2, 1, 1, 2, 2), (-1, 1, 1, 1, 1):
            length = (4 * base + 1 + low + high - spread - 1) // stride + 1
            window = pads.format(low, high) + array(
                window_dimensions=[1, 2],
                window_strides=[1, stride],
                base_dilations=[1, base],
                window_dilations=[1, spread],
            )
            yield program("reduce_window", [x, start], of(2, length), window, body)
        image = numbers(element, 1, 4, 4, 2)
        window = array(window_dimensions=[1, 2, 2, 1], window_strides=[1, 2, 2, 1])
        yield program("reduce_window", [image, start], of(1, 2, 2, 2), window, body)
    a, b = numbers(element, 2, 3, 4), numbers(element, 4, 2, 3)
    dot = "dot_dimension_numbers = #stablehlo.dot<{}>"
    contracting = "lhs_contracting_dimensions = [{}], rhs_contracting_dimensions = [{}]"
    batching = "lhs_batching_dimensions = [0], rhs_batching_dimensions = [1], "
    yield program(
        "dot_general", [a, b], of(2, 3, 3), dot.format(batching + contracting.format(2, 0))
    )
    yield program("dot_general", [a, b], of(2, 2), dot.format(contracting.format("2, 1", "0, 2")))
    yield program("dot_general", [a[0], b[:, 0]], of(3, 3), dot.format(contracting.format(1, 0)))
    yield program("iota", [], of(2, 3), "iota_dimension = 1") if element != "i1" else None


def convolutions(element):
    layouts = "[b, 0, f]x[0, i, o]->[b, 0, f]", "[b, f, 0]x[o, i, 0]->[b, f, 0]"
    groups = (1, 1), (2, 1), (4, 1), (1, 2)
    windows = (1, 0, 0, 1, 1, False), (2, 1, 2, 2, 1, True), (1, -1, 1, 1, 2, True)
    for layout, (features, batches), window in itertools.product(layouts, groups, windows):
        stride, low, high, base, spread, reverse = window
        length = (4 * base + 1 + low + high - spread - 1) // stride + 1
        x, kernel = numbers(element, 2, 5, 4), numbers(element, 2, 4 // features, 8)
        shape = 2 // batches, length, 8
        if layout != layouts[0]:
            x, kernel, shape = x.transpose(0, 2, 1), kernel.T, (shape[0], 8, length)
        attributes = f"""dimension_numbers = #stablehlo.conv<{layout}>,
            feature_group_count = {features}, batch_group_count = {batches},
            padding = dense<[[{low}, {high}]]> : tensor<1x2xi64>,
            window_reversal = array<i1: {str(reverse).lower()}>, """
        attributes += array(window_strides=[stride], lhs_dilation=[base], rhs_dilation=[spread])
        yield program("convolution", [x, kernel], tensor(shape, element), attributes)


def elementwise_programs():
    rounded = "cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt"
    yield from elementwise(f"{rounded} tan tanh", f"{FLOATS} {COMPLEX}", 1, is_exact=False)
    yield from elementwise("cbrt", FLOATS, 1, is_exact=False)
    yield from elementwise("ceil floor round_nearest_afz round_nearest_even", FLOATS, 1)
    yield from elementwise("abs sign", f"{FLOATS} {SIGNED}", 1)
    yield from elementwise("sign", COMPLEX, 1, is_exact=False)
    yield from elementwise("abs real imag", COMPLEX, 1, "f32", is_exact=False)
    yield from elementwise("real imag", "f32", 1)
    yield from elementwise("negate", f"{REAL} {COMPLEX}", 1)
    yield from elementwise("is_finite", FLOATS, 1, "i1")
    yield from elementwise("count_leading_zeros popcnt", INTEGERS, 1)
    yield from elementwise("not", f"{INTEGERS} i1", 1)
    yield from elementwise("and or xor", f"{INTEGERS} i1", 2)
    yield from elementwise("shift_left shift_right_arithmetic shift_right_logical", INTEGERS, 2)
    yield from elementwise("add multiply maximum minimum", f"{REAL} i1", 2)
    yield from elementwise("subtract", REAL, 2)
    yield from elementwise("divide remainder", FLOATS, 2)
    yield from elementwise(
        "add subtract multiply divide maximum minimum", COMPLEX, 2, is_exact=False
    )
    yield from elementwise("power", INTEGERS, 2)
    yield from elementwise("power atan2", FLOATS, 2, is_exact=False)
    yield from elementwise("complex", "f32", 2, COMPLEX)
    yield from elementwise("clamp", "f32 i8 ui8", 3)
    for name, element in itertools.product(("divide", "remainder"), INTEGERS.split()):
        values = edges(element)
        pair = np.meshgrid(values, values[values != 0])  # Division by zero is not specified.
        yield program(name, pair, type_of(pair[0]))
    for direction in "EQ", "NE", "GE", "GT", "LE", "LT":
        test = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        yield from elementwise("compare", "f32 bf16 i8 ui8 i1", 2, "i1", test)
    for exponent, mantissa in (5, 10), (8, 7), (2, 1), (11, 52), (4, 3):
        bits = f"exponent_bits = {exponent} : i32, mantissa_bits = {mantissa} : i32"
        yield from elementwise("reduce_precision", FLOATS, 1, attributes=bits)
    words = edges("i32")
    yield program("bitcast_convert", [words], tensor(words.shape, "ui32"))
    yield program("bitcast_convert", [words], tensor((len(words), 4), "i8"))
    yield program("bitcast_convert", [words[:16].reshape(8, 2)], tensor((8,), "ui64"))
    choice = [np.resize(edges("i1"), len(words)), words, words[::-1]]
    yield program("select", choice, type_of(words))
    yield from conversions()


def shaped_programs(elements):
    for element in elements:
        yield from filter(None, (*moving(element), *reducing(element), *convolutions(element)))
