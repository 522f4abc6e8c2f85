"""The pipeline in examples/fast_model gives NumPy's numbers, for any layout and static shape."""

import math

import numpy as np
import pytest

import mlir_passes as mp
import models
from support import IS_DEFAULT_HOST, ROOT, ir, needs_default_host, needs_host, new_context

pytestmark = needs_host("mlir", "torch_mlir")


@pytest.fixture
def fast(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import fast_model

    if fast_model.building.ir is not ir:
        pytest.skip("the example takes torch-mlir's bindings where both are installed")
    return fast_model.FAST


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def function(name, operation, shapes, element="f32"):
    a, b, c = (tensor(shape, element) for shape in shapes)
    return f"""func.func @{name}(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %0 = linalg.{operation} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %0 : {c}
    }}"""


def einsum(subscripts):
    return lambda a, b: np.einsum(subscripts, a, b)


def convolution(subscripts, window, axes, stride=1, dilation=1):
    """In `subscripts`, the last dimensions of the first operand are those of the window."""

    def convolve(image, filters):
        reach = [(size - 1) * dilation + 1 for size in window]
        view = np.lib.stride_tricks.sliding_window_view(image, reach, axes)
        steps = [stride if axis in axes else 1 for axis in range(image.ndim)]
        steps += [dilation] * len(axes)
        return np.einsum(subscripts, view[tuple(slice(None, None, n) for n in steps)], filters)

    return convolve


STEPS = "{strides = dense<2> : vector<2xi64>, dilations = dense<3> : vector<2xi64>}"
BOTH_TRANSPOSED = """matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>,
    affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]"""
CASES = {
    "primes": ("matmul", (19, 13), (13, 67), np.matmul),
    "ones": ("matmul", (1, 1), (1, 1), np.matmul),
    "batched": ("batch_matmul", (3, 9, 5), (3, 5, 2), np.matmul),
    "nchw": (
        f"conv_2d_nchw_fchw {STEPS}",
        (2, 3, 12, 9),
        (5, 3, 3, 2),
        convolution("ncyxij,fcij->nfyx", (3, 2), (2, 3), stride=2, dilation=3),
    ),
}
if IS_DEFAULT_HOST:
    CASES |= {
        "whole_tiles": ("matmul", (16, 3), (3, 32), np.matmul),
        "one_row": ("matmul", (1, 7), (7, 4), np.matmul),
        "outer": ("matmul", (9, 1), (1, 8), np.matmul),
        "transposed": (BOTH_TRANSPOSED, (7, 11), (3, 7), einsum("km,nk->mn")),
        "matvec": ("matvec", (11, 7), (7,), np.matmul),
        "dot": ("dot", (7,), (7,), np.matmul),
        "nhwc": (
            "conv_2d_nhwc_hwcf",
            (1, 5, 7, 3),
            (3, 3, 3, 2),
            convolution("nyxcij,ijcf->nyxf", (3, 3), (1, 2)),
        ),
        "grouped": (
            "conv_2d_ngchw_gfchw",
            (1, 2, 3, 4, 4),
            (2, 2, 3, 2, 2),
            convolution("ngcyxij,gfcij->ngfyx", (2, 2), (3, 4)),
        ),
        "depthwise": (
            "depthwise_conv_2d_nhwc_hwc",
            (1, 5, 5, 3),
            (3, 3, 3),
            convolution("nyxcij,ijc->nyxc", (3, 3), (1, 2)),
        ),
    }


def whole_numbers(shape, dtype=np.float32):
    """Sums of these are exact in any order."""
    return np.random.default_rng([7, *shape]).integers(-9, 10, shape).astype(dtype)


def test_products_and_convolutions_match_numpy(fast):
    functions, calls = [], {}
    for name, (operation, left, right, reference) in CASES.items():
        element, dtype = ("f64", np.float64) if name == "batched" else ("f32", np.float32)
        a, b = whole_numbers(left, dtype), whole_numbers(right, dtype)
        product = reference(a, b)
        c = whole_numbers(product.shape, dtype)
        functions.append(function(name, operation, (left, right, c.shape), element))
        calls[name] = (a, b, c), c + product
    module = ir.Module.parse("\n".join(functions), new_context())
    mp.passes.pipeline(module, fast)

    left = {name for name, op in zip(CASES, module.body, strict=True) if "reduction" in str(op)}
    assert left == CASES.keys() & {"ones", "dot", "depthwise"}
    program = mp.jit(module, opt_level=1)
    for name, (arguments, expected) in calls.items():
        np.testing.assert_array_equal(program[name](*arguments), expected, err_msg=name)


@needs_default_host
def test_no_step_miscompiles_and_other_products_are_left(fast):
    text = "\n".join(
        [
            function("floats", "batch_matmul", [(2, 9, 2), (2, 2, 3), (2, 9, 3)]),
            function("image", "conv_2d_nchw_fchw", [(1, 2, 3, 4), (3, 2, 2, 2), (1, 3, 2, 3)]),
            function("integers", "matmul", [(2, 3), (3, 2), (2, 2)], "i32"),
            function("dynamic", "matmul", [(2, "?"), ("?", 2), (2, 2)]),
        ]
    )
    module = ir.Module.parse(text, new_context())
    assert mp.find_miscompile(module, fast) is None
    assert str(mp.passes.pipeline(module, fast)).count('"reduction"') == 2


@needs_default_host
def test_a_transformer_with_its_weights(fast):
    model = models.transformer(1, tokens=5, width=8, heads=2)
    module = mp.passes.pipeline(ir.Module.parse(model.text, new_context()), fast)
    assert not mp.find(module, "math.exp", "math.tanh", "func.call")
    np.testing.assert_allclose(mp.jit(module).forward(model.input), model.output, atol=1e-5)


def test_weights_are_transposed_and_packed_beforehand(fast):
    weights, x = whole_numbers((3, 5)), whole_numbers((2, 5))
    text = f"""func.func @layer(%x: tensor<2x5xf32>) -> tensor<2x3xf32> {{
      %w = arith.constant dense<{weights.tolist()}> : tensor<3x5xf32>
      %empty = tensor.empty() : tensor<5x3xf32>
      %t = linalg.transpose ins(%w : tensor<3x5xf32>) outs(%empty : tensor<5x3xf32>)
          permutation = [1, 0]
      %ones = arith.constant dense<1.0> : tensor<2x3xf32>
      %0 = linalg.matmul ins(%x, %t : tensor<2x5xf32>, tensor<5x3xf32>)
          outs(%ones : tensor<2x3xf32>) -> tensor<2x3xf32>
      return %0 : tensor<2x3xf32>
    }}"""
    module = mp.passes.pipeline(ir.Module.parse(text, new_context()), fast)
    assert not mp.find(module, "linalg.*")
    np.testing.assert_array_equal(mp.jit(module).layer(x), x @ weights.T + 1)


@pytest.mark.filterwarnings("ignore:pass 'tile-and-vectorise' changed nothing")
def test_the_polynomials_are_accurate_everywhere(fast):
    references = {"exp": np.exp, "tanh": np.tanh, "erf": np.vectorize(math.erf)}
    text = "".join(
        f"""func.func @{name}(%x: tensor<?xf32>) -> tensor<?xf32> {{
          %0 = math.{name} %x : tensor<?xf32>
          return %0 : tensor<?xf32>
        }}"""
        for name in references
    )
    module = mp.passes.pipeline(ir.Module.parse(text, new_context()), fast)
    assert not mp.find(module, "math.exp", "math.tanh", "math.erf")
    program = mp.jit(module)
    sizes = [np.linspace(0, 110, 50_000), np.geomspace(1e-45, 3e38, 2000), [np.inf, np.nan]]
    x = np.concatenate(sizes).astype(np.float32)
    x = np.concatenate([x, -x])
    for name, reference in references.items():
        with np.errstate(over="ignore"):
            expected = reference(x.astype(np.float64)).astype(np.float32)
        got = program[name](x)
        np.testing.assert_allclose(got, expected, rtol=5e-7, atol=3e-45, err_msg=name)
        assert (np.signbit(got) == np.signbit(expected))[~np.isnan(x)].all()
        assert name == "exp" or np.nanmax(abs(got)) == 1


@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 1, 1), (3, 5, 7), (5, 2, 17)])
def test_the_schedule_of_the_manual_takes_any_shape(rows, depth, columns):
    page = (ROOT / "docs/schedules.md").read_text()
    schedule = page.split('TILE = """')[1].split('"""')[0]
    shapes = (rows, depth), (depth, columns), (rows, columns)
    module = ir.Module.parse(function("f", "matmul", shapes), new_context())
    mp.passes.pipeline(module, [mp.transform(schedule), "canonicalize"])
    assert not mp.find(module, "linalg.*")
    a, b, c = map(whole_numbers, shapes)
    np.testing.assert_array_equal(mp.jit(module, opt_level=0).f(a, b, c), c + a @ b)
