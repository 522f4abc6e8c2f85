"""Converted programs compute what NumPy does."""

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from conversions import build, convert
from support import needs_default_host

pytestmark = [needs_default_host, pytest.mark.usefixtures("context")]

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (4, 3)).astype(np.float32)
LAYER = """
memref.global "private" constant @bias : memref<3xf32> = dense<[0.1, -0.2, 0.3]>
func.func @layer(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %w = arith.constant dense_resource<w> : tensor<4x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x4xf32>, tensor<4x3xf32>)
      outs(%zeros : tensor<2x3xf32>) -> tensor<2x3xf32>
  %bias = memref.get_global @bias : memref<3xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<2x3xf32>) {
  ^bb0(%sum: f32):
    %j = linalg.index 1 : index
    %b = memref.load %bias[%j] : memref<3xf32>
    %y = arith.addf %sum, %b : f32
    %t = math.tanh %y : f32
    linalg.yield %t : f32
  } -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
{-# dialect_resources: {builtin: {w: "0x04000000HEX"}} #-}
""".replace("HEX", WEIGHTS.tobytes().hex())


@pytest.mark.parametrize(
    ("name", "dtype"), [("bf16", ml_dtypes.bfloat16), ("f16", np.float16), ("f64", np.float64)]
)
def test_a_layer_in_another_float(name, dtype):
    x = np.linspace(-1, 1, 8).reshape(2, 4).astype(dtype)
    got = mp.jit(convert(LAYER, {"f32": name})).layer(x)
    expected = np.tanh(x.astype(float) @ WEIGHTS + np.float32([0.1, -0.2, 0.3]))
    assert got.dtype == dtype
    atol = 4 * float(ml_dtypes.finfo(dtype).eps)
    np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=atol)


def test_a_sum_no_longer_wraps():
    text = """
    func.func @sum(%m: memref<8xi8>) -> i16 {
      %start = arith.constant dense<[-3, 100]> : vector<2xi8>
      %0 = affine.for %i = 0 to 8 step 2 iter_args(%sum = %start) -> vector<2xi8> {
        %v = vector.load %m[%i] : memref<8xi8>, vector<2xi8>
        %next = arith.addi %sum, %v : vector<2xi8>
        affine.yield %next : vector<2xi8>
      }
      %1 = vector.reduction <add>, %0 : vector<2xi8> into i8
      %2 = arith.extsi %1 : i8 to i16
      return %2 : i16
    }"""
    data = np.arange(100, 108, dtype=np.int16)
    assert mp.jit(convert(text, {"i8": "i16"})).sum(data) == data.sum() + 97


POWERS = """
func.func private @log(!toy.z, !toy.token) -> !toy.token
func.func private @power(%z: !toy.z, %t: !toy.token, %n: i32) -> (!toy.token, !toy.z) {
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %one : i32
  cf.cond_br %done, ^end(%t, %z : !toy.token, !toy.z), ^again
^end(%u: !toy.token, %result: !toy.z):
  %v = func.call @log(%result, %u) : (!toy.z, !toy.token) -> !toy.token
  return %v, %result : !toy.token, !toy.z
^again:
  %fewer = arith.subi %n, %one : i32
  %0:2 = func.call @power(%z, %t, %fewer) : (!toy.z, !toy.token, i32) -> (!toy.token, !toy.z)
  %1 = "toy.mul"(%0#1, %z) : (!toy.z, !toy.z) -> !toy.z
  cf.br ^end(%0#0, %1 : !toy.token, !toy.z)
}
func.func @main(%z: !toy.z, %t: !toy.token, %n: i32) -> !toy.z {
  %one = arith.constant 1 : i32
  %0:3 = scf.while (%u = %t, %i = %one, %p = %z)
      : (!toy.token, i32, !toy.z) -> (!toy.z, !toy.token, i32) {
    %more = arith.cmpi sle, %i, %n : i32
    scf.condition(%more) %p, %u, %i : !toy.z, !toy.token, i32
  } do {
  ^bb0(%p: !toy.z, %u: !toy.token, %i: i32):
    %1:2 = func.call @power(%z, %u, %i) : (!toy.z, !toy.token, i32) -> (!toy.token, !toy.z)
    %2 = "toy.mul"(%p, %1#1) : (!toy.z, !toy.z) -> !toy.z
    %next = arith.addi %i, %one : i32
    scf.yield %1#0, %next, %2 : !toy.token, i32, !toy.z
  }
  return %0#0 : !toy.z
}
"""


def test_split_and_dropped_values_through_recursion_and_an_external_function():
    @mp.pattern("toy.mul")
    def multiply(op, operands):
        (a, b), (c, d) = operands
        ac, bd, ad, bc = (build("arith.mulf", p, ["f64"]) for p in [(a, c), (b, d), (a, d), (b, c)])
        return build("arith.subf", [ac, bd], ["f64"]), build("arith.addf", [ad, bc], ["f64"])

    module = convert(POWERS, {"!toy.z": ["f64", "f64"], "!toy.token": []}, [multiply])
    z, logged = 0.5 + 0.75j, []
    program = mp.jit(module, symbols={"log": lambda *parts: logged.append(complex(*parts))})
    np.testing.assert_allclose(complex(*program.main(z.real, z.imag, 3)), z**7)
    np.testing.assert_allclose(logged, np.power(z, [1, 1, 2, 1, 2, 3]))
