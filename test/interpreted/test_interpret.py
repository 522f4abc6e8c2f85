"""`interpret` as a user meets it, and the machine below it as the checkers do."""

import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from interpreting import function, interpreted, needs_dialects, needs_func

import mlir_passes as mp
from command import on_one_host
from mlir_passes.execution.interpreted.errors import LimitExceeded, Uninterpretable
from mlir_passes.execution.interpreted.machine import Machine
from support import host, ir, needs_execution_engine, needs_host, needs_passes, program

needs_memory = needs_dialects("func.func", "memref.global", "scf.while")

COUNTER = """memref.global "private" @count : memref<i32> = dense<10>
func.func @next(%by: i32) -> i32 {
  %m = memref.get_global @count : memref<i32>
  %old = memref.load %m[] : memref<i32>
  %new = arith.addi %old, %by overflow<nsw> : i32
  memref.store %new, %m[] : memref<i32>
  return %new : i32 }
func.func @spin(%go: i1) {
  scf.while : () -> () { scf.condition(%go) } do { scf.yield }
  return }"""


def test_every_host_runs_its_functions(module):
    executable = mp.interpret(module)
    assert list(executable) == ["f0", "f1", "f2"]
    assert executable.f1(3, 4) == 49
    assert repr(executable.f1) == "<interpreted function @f1(i32, i32) -> i32>"
    with pytest.raises(TypeError, match="takes 2 arguments, got 1"):
        executable.f1(3)
    with pytest.raises(TypeError, match=r"argument 2 of @f1 must be i32, got 1\.5"):
        executable.f1(3, 1.5)


def test_it_runs_a_copy(context):
    module = program(1)
    executable = mp.interpret(module)
    assert mp.interpret(module.body.operations[0]).f0(1, 1) == 4
    module.body.operations[0].erase()
    del module
    assert executable.f0(1, 1) == 4


@needs_func
def test_results_belong_to_the_caller(context):
    kind = "tensor<2xf32>"
    f = interpreted(f"""func.func @f(%a: {kind}) -> ({kind}, {kind}) {{
      %k = arith.constant dense<[1.0, 2.0]> : {kind}
      return %a, %k : {kind}, {kind} }}""").f
    given = np.zeros(2, np.float32)
    for result in f(given):
        result += 5
    assert [each.tolist() for each in f(given)] == [[0, 0], [1, 2]]


@needs_memory
def test_globals_last_and_threads_take_turns(context):
    executable = interpreted(COUNTER)
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(executable.next, [1] * 200)) == list(range(11, 211))


@needs_memory
def test_ctrl_c_stops_it(context):
    executable = interpreted(COUNTER)
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        executable.spin(True)
    assert executable.next(1) == 11


@needs_memory
def test_a_machine_has_limits_and_can_be_reset(context):
    machine = Machine(ir.Module.parse(COUNTER))
    with pytest.raises(LimitExceeded, match="within 100 operations"):
        machine.call("spin", True, steps=100)
    with pytest.raises(LimitExceeded, match=r"within 0\.01 s"):
        machine.call("spin", True, seconds=0.01)
    (overflowed,) = machine.call("next", 2**31 - 1).results
    assert overflowed.poison
    assert overflowed.cause.endswith("which overflowed in spite of nsw")
    machine.reset()
    outcome = machine.call("next", 1)
    assert (outcome.results[0].data, outcome.results[0].poison, outcome.steps) == (11, None, 5)


@needs_func
def test_watching_can_replace_results(context):
    seen = []

    def watch(op, results):
        seen.append((op.name, results[0].tolist()))
        return [results[0] + 1] if op.name == "arith.addi" else None

    assert Machine(program(1), watch=watch).call("f0", 1, 2).results[0].data == 16
    assert seen == [("arith.addi", 3), ("arith.addi", 3), ("arith.muli", 16), ("arith.muli", 16)]


DECLARING = """func.func private @twice(memref<2xf32>, f32) -> f32
func.func private @hypotf(f32, f32) -> f32
func.func @f(%m: memref<2xf32>, %x: f32) -> f32 {
  %y = call @twice(%m, %x) : (memref<2xf32>, f32) -> f32
  %r = call @hypotf(%x, %y) : (f32, f32) -> f32
  return %r : f32 }"""


@needs_func
def test_declared_functions(context):
    def twice(buffer, x):
        buffer *= 2
        return x + 1

    array = np.ones(2, np.float32)
    assert interpreted(DECLARING, symbols={"twice": twice}).f(array, 3) == 5
    assert array.tolist() == [2, 2]
    with pytest.raises(TypeError, match="result 1 of the symbol @twice must be f32, got None"):
        interpreted(DECLARING, symbols={"twice": lambda *_: None}).f(array, 3)
    with pytest.raises(mp.Error, match="@printF32 is not declared with the type that it has"):
        interpreted(DECLARING.replace("twice", "printF32")).f(array, 3)
    with pytest.raises(mp.Error, match="@twice has no body; give a Python function for it in"):
        interpreted(DECLARING)


@needs_dialects("func.func", "cf.assert")
def test_an_assertion(context):
    f = interpreted(function("%c: i1", 'cf.assert %c, "too big"', "")).f
    assert f(True) is None
    with pytest.raises(mp.Error, match="an assertion failed in @f\ntoo big"):
        f(False)


@needs_func
def test_semantics(context):
    context.allow_unregistered_dialects = True
    body = """%t = "toy.transpose"(%a) : (tensor<1x2xi8>) -> tensor<2x1xi8>
      %r = arith.addi %t, %t : tensor<2x1xi8>"""
    text = function("%a: tensor<1x2xi8>", body, "tensor<2x1xi8>")
    with pytest.raises(Uninterpretable, match=r"'toy.transpose' at -:2:6: .* with @semantics"):
        interpreted(text)
    mp.semantics("toy.transpose")(lambda op, x: x)
    with pytest.raises(TypeError, match=r"must be tensor<2x1xi8>, got shape \(1, 2\) of int8"):
        interpreted(text).f([[1, 100]])
    mp.semantics("toy.transpose")(lambda op, x: x.T)
    assert interpreted(text).f([[1, 100]]).tolist() == [[2], [-56]]
    mp.semantics(mp.find(ir.Module.parse(text), "arith.addi")[0].name)(lambda op, a, b: a * b)
    assert interpreted(text).f([[1, 100]]).tolist() == [[1], [16]]


@needs_func
def test_a_sparse_constant(context):
    for text, expected in (
        ("sparse<[[0, 1], [1, 0]], [2, 3]>", [[0, 2], [3, 0]]),
        ("sparse<[[1, 1]], [4]>", [[0, 0], [0, 4]]),
        ("sparse<>", [[0, 0], [0, 0]]),
    ):
        body = f"%r = arith.constant {text} : tensor<2x2xi8>"
        assert interpreted(function("", body, "tensor<2x2xi8>")).f().tolist() == expected


@needs_dialects("func.func", "tensor.empty")
def test_poison_passes_through_semantics(context):
    context.allow_unregistered_dialects = True
    kind = "tensor<2xf32>"
    body = f"""%e = tensor.empty() : {kind}
      %r = "toy.fill"(%e, %n) : ({kind}, index) -> {kind}"""

    @mp.semantics("toy.fill")
    def fill(op, out, count):
        out[:count] = 7
        return out

    f = interpreted(function("%n: index", body, kind)).f
    assert f(2).tolist() == [7, 7]
    with pytest.raises(mp.UndefinedBehavior, match=r"from 'tensor.empty' .* element is \[1\]"):
        f(1)


@on_one_host
@needs_execution_engine
def test_the_runner_prints_as_compiled_code_does(context, capsys):
    printers = {"F32": "f32", "I8": "i8", "Ind": "index", "BF16": "bf16", "C64": "complex<f64>"}
    lines = ["func.func private @printF64(f64)", "func.func private @printNewline()"]
    for name, kind in printers.items():
        lines.append(f"""func.func private @printMemref{name}(memref<*x{kind}>)
          func.func @show{name}(%m: memref<*x{kind}>, %x: f64) {{
            call @printMemref{name}(%m) : (memref<*x{kind}>) -> ()
            call @printF64(%x) : (f64) -> ()
            call @printNewline() : () -> ()
            return }}""")
    module, printed = ir.Module.parse("\n".join(lines)), []
    for executable in (mp.jit(module, opt_level=0), mp.interpret(module)):
        for name, x in zip(printers, (-np.nan, 1e-7, 1234567, -0.0, np.inf), strict=True):
            show = executable[f"show{name}"]
            for shape in ((), (3,), (2, 1, 2)):
                numbers = np.arange(np.prod(shape)).reshape(shape) * 1.5 + 65
                show(np.array(numbers, show.signature.arguments[0].dtype), x)
        printed.append(re.sub(r"0x\w+", "", capsys.readouterr().out))
    assert printed[0] == printed[1]
    assert "[[[65,    66.5]], \n [[68,    69.5]]]\n-nan\n" in printed[1]


@needs_passes("tosa-to-linalg")
@needs_dialects("func.func", "tosa.abs")
def test_tosa_is_lowered_and_the_passes_are_named(context):
    kind = "tensor<2xf32>"
    text = function(f"%a: {kind}", f"%r = tosa.abs %a : ({kind}) -> {kind}", kind)
    module = ir.Module.parse(text)
    assert mp.interpret(module).f([-1, 2]).tolist() == [1, 2]
    assert Machine(module).trusted == ["tosa-to-linalg"]
    assert "tosa-to-linalg" in str(mp.interpret(module).pipeline)
    assert mp.find(module, "tosa.abs")
    with pytest.raises(Uninterpretable) as caught:
        Machine(module, lower=False)
    assert caught.value.operation == "tosa.abs"


@on_one_host
def test_what_takes_several_passes_to_lower(context):
    body = """%shape = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
      %row = tosa.reshape %a, %shape : (tensor<1x3xf32>, !tosa.shape<1>) -> tensor<3xf32>
      %sparse = sparse_tensor.convert %row : tensor<3xf32> to tensor<3xf32, #sparse>
      %r = sparse_tensor.number_of_entries %sparse : tensor<3xf32, #sparse>"""
    encoding = "#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>\n"
    assert (
        interpreted(encoding + function("%a: tensor<1x3xf32>", body, "index")).f([[1, 0, 2]]) == 2
    )


@on_one_host
def test_a_users_pass_may_give_the_meaning(context):
    context.allow_unregistered_dialects = True

    @mp.python_pass
    def lower_own(op):
        for each in mp.find(op, "own.add"):
            with ir.InsertionPoint(each), each.location:
                new = ir.Operation.create("arith.addi", [each.result.type], list(each.operands))
            each.result.replace_all_uses_with(new.result)
            each.erase()

    executable = interpreted(function("%a: i8", '%r = "own.add"(%a, %a) : (i8, i8) -> i8', "i8"))
    assert executable.f(4) == 8
    assert executable.pipeline.labels[0] == "lower-own"


@needs_host("torch_mlir")
def test_torch(context):
    kind = "!torch.vtensor<[3],f32>"
    body = f"""%dim = torch.constant.int 0
      %none = torch.constant.none
      %r = torch.aten.cumsum %a, %dim, %none : {kind}, !torch.int, !torch.none -> {kind}"""
    assert interpreted(function(f"%a: {kind}", body, kind)).f([1, 2, 3]).tolist() == [1, 3, 6]


@needs_host("jaxlib.mlir", "torch_mlir", "iree.compiler")
@pytest.mark.parametrize("size", [3, 100])
def test_stablehlo(context, size):
    square, row = f"tensor<{size}x{size}xf32>", f"tensor<{size}xf32>"
    body = f"""%zero = stablehlo.constant dense<0.0> : tensor<f32>
      %p = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0]
        : ({square}, {square}) -> {square}
      %r = stablehlo.reduce(%p init: %zero) applies stablehlo.add across dimensions = [1]
        : ({square}, tensor<f32>) -> {row}"""
    machine = Machine(ir.Module.parse(function(f"%a: {square}", body, row)))
    array = np.random.default_rng(0).integers(-3, 4, (size, size)).astype(np.float32)
    assert machine.call("f", array).results[0].data.tolist() == (array @ array).sum(1).tolist()
    has_own = hasattr(host.module("dialects.stablehlo"), "eval_module")
    assert bool(machine.trusted) == (size > 3 or not has_own)


@needs_host("jaxlib.mlir")
@pytest.mark.parametrize("size", [3, 70])
def test_what_jax_exports(context, size):
    import jax

    def model(x):
        _, rows = jax.lax.scan(lambda carry, row: (carry / 2 + row, carry), x[0], x @ x.T)
        return jax.nn.softmax(rows), jax.lax.top_k(x[0], 2)[0] if size > 3 else x.argmax(1)

    x = np.random.default_rng(0).normal(size=(size, size)).astype(np.float32) / 4
    executable = interpreted(jax.export.export(jax.jit(model))(x).mlir_module())
    for got, expected in zip(executable.main(x), jax.jit(model)(x), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-4)
    assert bool(executable.pipeline) == (size > 3)


@needs_host("jaxlib.mlir")
def test_jax_sorts_and_scatters_on_whole_arrays(context):
    import jax

    def model(x, rows):
        small = (x * 4).astype(np.uint8)  # It has ties.
        sorts = jax.numpy.sort(x), jax.numpy.argsort(small, axis=0), *jax.lax.top_k(small, 3)
        return *sorts, x.at[rows].add(x), x.at[:, rows].max(x[:, :1]), small.at[rows].add(small)

    random = np.random.default_rng(0)
    x = abs(random.integers(-9, 9, (100, 131))).astype(np.float32)
    rows = random.integers(-20, 140, 100, np.int32)  # Some repeat, and some are out of bounds.
    executable = interpreted(jax.export.export(jax.jit(model))(x, rows).mlir_module())
    assert "sort_and_scatter_whole_arrays" in [step.name for step in executable.pipeline]
    for got, expected in zip(executable.main(x, rows), jax.jit(model)(x, rows), strict=True):
        np.testing.assert_array_equal(got, expected)


@needs_dialects("func.func", "async.execute")
def test_async_tasks(context):
    body = """%token, %later = async.execute -> !async.value<i32> {
        %s = arith.addi %a, %a : i32
        async.yield %s : i32 }
      %r = async.await %later : !async.value<i32>"""
    assert interpreted(function("%a: i32", body, "i32")).f(4) == 8
