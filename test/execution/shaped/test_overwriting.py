"""A loop updates its tensor where it lies, and nothing may notice."""

import numpy as np
import pytest
from snippets import needs

import mlir_passes as mp
from support import ir

pytestmark = needs("scf.for", "tensor.insert_slice")

T, TWO = "tensor<4xi32>", "tensor<2xi32>"
BUMP = f"%v = tensor.extract %t[%i] : {T}\n%w = arith.addi %v, %ten : i32\n"
INSERT = f"{BUMP}%u = tensor.insert %w into %t[%i] : {T}\n"


def program(body, first="%a"):
    """`body` makes the next `%t` and `%s`, as `%u` and `%n`. It may leave `%s` as it is."""
    text = f"""
    func.func @f(%a: {T}) -> ({T}, {T}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c4 = arith.constant 4 : index
      %ten = arith.constant 10 : i32
      %blank = tensor.empty() : {T}
      %r:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = {first}, %s = %a) -> ({T}, {T}) {{
        {body}
        scf.yield %u, {"%n" if "%n =" in body else "%s"} : {T}, {T}
      }}
      return %r#0, %r#1 : {T}, {T}
    }}"""
    return mp.interpret(ir.Module.parse(text))


LOOPS = {
    "plain": (INSERT, [11, 12, 13, 14], [1, 2, 3, 4]),
    "the old version is kept": (
        f"%n = tensor.cast %t : {T} to {T}\n{INSERT}",
        [11, 12, 13, 14],
        [11, 12, 13, 4],
    ),
    "the old version is read later": (
        f"{INSERT}%old = tensor.extract %t[%i] : {T}\n%n = tensor.insert %old into %s[%c0] : {T}",
        [11, 12, 13, 14],
        [4, 2, 3, 4],
    ),
    "a slice outlives the write": (
        f"%n = tensor.extract_slice %t[0] [4] [1] : {T} to {T}\n{INSERT}",
        [11, 12, 13, 14],
        [11, 12, 13, 4],
    ),
    "halves change places": (
        f"""%low = tensor.extract_slice %t[0] [2] [1] : {T} to {TWO}
        %high = tensor.extract_slice %t[2] [2] [1] : {T} to {TWO}
        %half = tensor.insert_slice %high into %t[0] [2] [1] : {TWO} into {T}
        %u = tensor.insert_slice %low into %half[2] [2] [1] : {TWO} into {T}""",
        [1, 2, 3, 4],
        [1, 2, 3, 4],
    ),
    "in a branch of an inner loop": (
        f"""%u = scf.for %j = %c0 to %c4 step %c1 iter_args(%x = %t) -> {T} {{
          %is = arith.cmpi ule, %i, %j : index
          %y = scf.if %is -> {T} {{
            {INSERT.replace("%t[%i]", "%x[%j]").replace("%u", "%z")}
            scf.yield %z : {T}
          }} else {{
            scf.yield %x : {T}
          }}
          scf.yield %y : {T}
        }}""",
        [11, 22, 33, 44],
        [1, 2, 3, 4],
    ),
    "an inner loop's result is kept": (
        f"""%n = tensor.cast %t : {T} to {T}
        %u = scf.for %j = %c0 to %c2 step %c1 iter_args(%x = %t) -> {T} {{
          {INSERT.replace("%t[", "%x[").replace("%u", "%z")}
          scf.yield %z : {T}
        }}""",
        [21, 22, 23, 24],
        [21, 22, 23, 4],
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_each_version_of_a_tensor_keeps_its_elements(context, name):
    body, *expected = LOOPS[name]
    f, given = program(body).f, np.array([1, 2, 3, 4], np.int32)
    for _ in range(2):
        assert [each.tolist() for each in f(given)] == expected
    assert given.tolist() == [1, 2, 3, 4]


def test_only_what_was_never_written_stays_poison(context):
    fill = f"%u = tensor.insert %ten into %t[%i] : {T}"
    assert program(fill, "%blank").f([0] * 4)[0].tolist() == [10] * 4
    with pytest.raises(mp.UndefinedBehavior, match=r"tensor.empty.*element is \[1\]"):
        program(fill.replace("%i]", "%c0]"), "%blank").f([0] * 4)


def test_sizes_that_disagree_are_a_value_error_as_in_jit(context):
    add = """func.func @f(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {
      %r = arith.addi %a, %b : tensor<?xi8>
      return %r : tensor<?xi8>
    }"""
    with pytest.raises(ValueError, match=r"shapes \[2\] and \[3\]") as raised:
        mp.interpret(ir.Module.parse(add)).f([1, 2], [1, 2, 3])
    assert isinstance(raised.value, mp.UndefinedBehavior)
