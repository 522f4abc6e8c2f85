"""The meanings of `tensor`, `bufferization` and `ml_program`."""

import numpy as np
import pytest
from snippets import (
    assert_same,
    check,
    check_undefined,
    f32,
    i32,
    needs,
    numbers,
    outcome,
    poisoned,
    spelled,
)

import mlir_passes as mp
from mlir_passes.execution.interpreted.translation import meaning_for
from support import HOST, ir

pytestmark = needs("tensor.empty", "ub.poison")

A = numbers(4, 6)
DYNAMIC = "tensor<?x?xf32>"
PACK = spelled(linalg__pack="linalg.pack", tensor__pack="tensor.pack")
UNPACK = PACK.replace("pack", "unpack")


@pytest.mark.parametrize("dialect", ["tensor", "bufferization", "ml_program", "vector", "linalg"])
def test_every_operation_of_the_host_has_a_meaning(dialect):
    generated = pytest.importorskip(f"{HOST}.dialects._{dialect}_ops_gen", exc_type=ImportError)
    names = {getattr(each, "OPERATION_NAME", None) for each in vars(generated).values()} - {None}
    never_run = {"ml_program.func", "ml_program.global", "vector.warp_execute_on_lane_0"}
    assert len(names) > 5
    assert [name for name in names - never_run if meaning_for(name) is None] == []


def test_what_was_never_written_is_poison():
    check(
        """%e = tensor.empty(%c4) : tensor<?xf32>
        %i = tensor.insert %x into %e[%c1] : tensor<?xf32>
        %r = tensor.cast %i : tensor<?xf32> to $r""",
        poisoned(np.full(4, 7, f32), 0, 2, 3),
        x=f32(7),
    )


def test_tensors_from_scalars():
    check("%r = tensor.from_elements %c1, %c2, %c3, %c4 : $r", np.array([[1, 2], [3, 4]]))
    check(
        "%r = tensor.splat %x[%c2] : $r",
        np.full((2, 3), 5, f32),
        types={"r": "tensor<?x3xf32>"},
        x=f32(5),
    )


@pytest.mark.parametrize(
    "body",
    [
        "%v = arith.subi %i, %j : index",
        "%v = scf.execute_region -> index { %d = arith.subi %i, %j : index scf.yield %d : index }",
    ],
)
def test_generate_and_pad_give_their_bodies_the_indices(body):
    region = f"{{ ^bb0(%i: index, %j: index): {body}\n tensor.yield %v : index }}"
    differences = np.arange(4)[:, None] - np.arange(5)
    check(f"%r = tensor.generate {region} : $r", differences)
    differences[1:3, :2] = 9
    check(
        f"%r = tensor.pad %a low[1, 0] high[1, 3] {region} : $a to $r",
        differences,
        a=np.full((2, 2), 9),
    )


def test_pad_with_one_value():
    pad = """%r = tensor.pad %a low[%n, 0] high[1, 2] {
    ^bb0(%i: index, %j: index): tensor.yield %x : f32
    } : $a to $r"""
    padded = np.pad(A, [(2, 1), (0, 2)], constant_values=9)
    for low, expected in ((2, padded), (-1, padded[3:])):
        check(pad, expected, types={"r": "tensor<?x8xf32>"}, a=A, x=f32(9), n=np.int64(low))


def test_reshaping_keeps_the_poison_in_place():
    a = poisoned(A, (1, 2))
    check("%r = tensor.collapse_shape %a [[0, 1]] : $a into $r", a.reshape(24), a=a)
    check(
        "%r = tensor.expand_shape %a [[0], [1, 2]] output_shape [4, 2, 3] : $a into $r",
        a.reshape(4, 2, 3),
        a=a,
    )
    check("%r = tensor.reshape %a(%s) : ($a, $s) -> $r", a.reshape(3, 8), a=a, s=i32([3, 8]))
    check("%r = tensor.concat dim(1) %a, %b : ($a, $b) -> $r", np.ma.hstack([a, A]), a=a, b=A)
    check("%r = tensor.bitcast %a : $a to $r", poisoned(A.view(i32), (1, 2)), a=a)


def test_slices():
    check("%r = tensor.extract_slice %a[1, %c1] [2, 3] [2, %c2] : $a to $r", A[1::2, 1::2], a=A)
    check(
        "%r = tensor.extract_slice %a[2, 5] [1, 6] [1, %s] : $a to $r",
        A[2, ::-1],
        a=A,
        s=np.int64(-1),
    )
    check(
        "%r = tensor.extract_slice %a[%c4, 0] [%c0, 6] [1, 1] : $a to $r",
        A[4:],
        types={"r": "tensor<?x6xf32>"},
        a=A,
    )
    expected = poisoned(A.copy(), (3, 2))
    expected.data[3, ::2] = 7
    check(
        "%r = tensor.insert_slice %b into %a[3, 0] [1, 3] [1, 2] : $b into $a",
        expected,
        a=A,
        b=poisoned(np.full(3, 7, f32), 1),
    )


def test_parallel_insertion():
    check(
        """%r = scf.forall (%i) in (4) shared_outs(%out = %a) -> $a {
          %row = tensor.extract_slice %a[%i, 0] [1, 6] [1, 1] : $a to tensor<6xf32>
          %j = arith.subi %c3, %i : index
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %row into %out[%j, 0] [1, 6] [1, 1] : tensor<6xf32> into $a
          }
        }""",
        A[::-1],
        a=A,
    )


def test_gather_and_scatter():
    a, places = numbers(3, 4, 5), np.array([[2], [0]])
    gather = "%r = tensor.gather %a[%p] gather_dims([1]) : ($a, $p) -> $r"
    rows = np.stack([a[:, 2], a[:, 0]])
    check(gather, rows, a=a, p=places)
    check(gather, rows[:, :, None], a=a, p=places)
    expected = np.zeros_like(a)
    expected[:, ::2] = a[:, ::2]
    scatter = "%r = tensor.scatter %s into %a[%p] scatter_dims([1]) unique : ($s, $a, $p) -> $a"
    check(scatter, expected, s=rows, a=np.zeros_like(a), p=places)
    check_undefined(scatter, "equal coordinates", s=rows, a=a, p=places * 0)
    check_undefined(scatter, "out of bounds", s=rows, a=a, p=places * 2)


@needs(PACK or "linalg.pack")
def test_pack_and_unpack():
    a, layout = (
        numbers(5, 6),
        "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]",
    )
    packed = np.full((2, 3, 3, 2), 9, f32)
    for (i, j), value in np.ndenumerate(a):
        packed[j // 3, i // 2, j % 3, i % 2] = value
    into = "%e = tensor.empty() : $r\n%r = "
    check(
        f"{into}{PACK} %a padding_value(%x : f32) {layout} into %e : $a -> $r",
        packed,
        a=a,
        x=f32(9),
    )
    check(f"{into}{UNPACK} %p {layout} into %e : $p -> $r", a, p=packed)
    check_undefined(
        f"{PACK} %a {layout} into %p : $a -> $p",
        "has no padding value",
        types={"a": DYNAMIC},
        a=a,
        p=packed,
    )


@pytest.mark.parametrize(
    ("snippet", "message"),
    [
        ("tensor.extract %a[%c4, %c0] : $a", "the index is [4, 0], and the shape [4, 6]"),
        ("%x = arith.constant 1.0 : f32\ntensor.insert %x into %a[%c0, %c6] : $a", "out of bounds"),
        ("tensor.dim %a, %c2 : $a", "asks for dimension 2 of a tensor of rank 2"),
        ("tensor.cast %a : $a to tensor<5x?xf32>", "does not fit tensor<5x?xf32>"),
        ("tensor.extract_slice %a[2, 0] [3, 1] [1, 1] : $a to tensor<3xf32>", "out of bounds"),
        ("tensor.insert_slice %a into %a[0, 0] [%c2, %c2] [1, 1] : $a into $a", "into a slice"),
        (
            "tensor.concat dim(0) %a, %b : ($a, $b) -> $a",
            "cannot join the shapes [4, 6] and [6, 4]",
        ),
        (
            "tensor.expand_shape %a [[0], [1, 2]] output_shape [%c6, %c2, 2] "
            ": $a into tensor<?x?x2xf32>",
            "cannot expand the shape [4, 6] to [6, 2, 2]",
        ),
        ("%n = arith.subi %c0, %c1 : index\ntensor.empty(%n) : tensor<?xf32>", "negative size"),
        ("%p = ub.poison : index\ntensor.extract %a[%p, %c0] : $a", "poison from 'ub.poison'"),
    ],
)
def test_undefined_behaviour(snippet, message):
    check_undefined(snippet, message, types={"a": DYNAMIC, "b": DYNAMIC}, a=A, b=A.T)


@needs("bufferization.clone")
class TestBufferization:
    MEMREF = "memref<4x6xf32>"

    def test_a_tensor_keeps_what_its_memref_held(self):
        to_tensor = spelled(bufferization__to_buffer="$m to $r", bufferization__to_memref="$m")
        check(
            f"""%r = bufferization.to_tensor %m : {to_tensor}
            memref.store %x, %m[%c0, %c0] : $m""",
            A,
            types={"m": self.MEMREF},
            m=A,
            x=f32(9),
        )

    def test_from_tensors_to_memrefs(self):
        to_buffer = spelled(
            bufferization__to_buffer="to_buffer %t : $a to $r",
            bufferization__to_memref="to_memref %t : $r",
        )
        check(
            f"""%t = bufferization.alloc_tensor() copy(%a) : $a
            %m = bufferization.{to_buffer}
            %r = bufferization.clone %m : $r to $r""",
            poisoned(A, 0),
            types={"r": self.MEMREF},
            a=poisoned(A, 0),
        )
        materialize = "bufferization.materialize_in_destination %a in writable %m : ($a, $m) -> ()"
        assert_same(outcome(materialize, types={"m": self.MEMREF}, a=A, m=A * 0).buffers[1], A)

    def test_dealloc_frees_once_and_spares_what_is_retained(self):
        start = """%a = memref.alloc() : $m
        %b = memref.alloc() : $m
        %owns:2 = bufferization.dealloc (%a, %a, %b : $m, $m, $m)
          if (%yes, %yes, %yes) retain (%b, %m : $m, $m)
        """
        given = {"m": A, "yes": np.True_}
        end = "memref.dealloc %b : $m\n%r = tensor.from_elements %owns#0, %owns#1 : $r"
        check(start + end, np.array([True, False]), "memref", {"r": "tensor<2xi1>"}, **given)
        check_undefined(
            start + "memref.load %a[%c0, %c0] : $m",
            "freed by 'bufferization.dealloc'",
            "memref",
            **given,
        )


@needs("ml_program.global")
def test_globals_of_ml_program_last_from_call_to_call(context):
    program = mp.interpret(
        ir.Module.parse("""
    !t = tensor<2xi32>
    ml_program.global private @step(dense<[1, 2]> : !t) : !t
    ml_program.global private mutable @total(dense<10> : !t) : !t
    ml_program.global private mutable @unset : !t
    func.func @count() -> !t {
      %step = ml_program.global_load_const @step : !t
      %old = ml_program.global_load @total : !t
      %new = arith.addi %old, %step : !t
      ml_program.global_store @total = %new : !t
      return %new : !t
    }
    func.func @never_set() -> !t {
      %0 = ml_program.global_load @unset : !t
      return %0 : !t
    }
    ml_program.subgraph @exchange(%new: !t) -> !t {
      %stored = ml_program.global_store_graph @total = %new
        ordering(%loaded -> !ml_program.token) : !t
      %old, %loaded = ml_program.global_load_graph @total ordering(() -> !ml_program.token) : !t
      ml_program.output %old : !t
    }""")
    )
    assert [program.count().tolist() for _ in range(2)] == [[11, 12], [12, 14]]
    zeros = i32([0, 0])
    assert program.exchange(zeros).tolist() == [12, 14]
    zeros += 100
    assert program.count().tolist() == [1, 2]
    with pytest.raises(mp.UndefinedBehavior, match="never written"):
        program.never_set()
