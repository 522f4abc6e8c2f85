"""Interpreting a few lines of IR on NumPy arrays.

In a snippet, `%a` is the argument `a`, and `$a` its type. `%r` is the result, of the type `$r`.
`%c0` to `%c9` are indices. A masked array stands for one with poison, both ways.
"""

import re
import string

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.execution.interpreted.machine import Machine
from support import HOST, ir, new_context

f32, i8, i32, bf16 = np.float32, np.int8, np.int32, ml_dtypes.bfloat16

_CONTEXT = new_context()
_ELEMENTS = {"bool": "i1", "bfloat16": "bf16", "complex64": "complex<f32>", "int64": "index"}


def has(name):
    """Whether the host has an operation."""
    try:
        _CONTEXT.dialects[name.partition(".")[0]]
    except IndexError:
        return False
    return _CONTEXT.is_registered_operation(name)


def needs(*names):
    missing = [name for name in ("func.func", "arith.constant", *names) if not has(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{HOST} has no {', '.join(missing)}")


def spelled(**by_name):
    """The text for the first of these operations that the host has. `__` stands for a dot."""
    return next((text for name, text in by_name.items() if has(name.replace("__", "."))), "")


def numbers(*shape, dtype=f32, seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def poisoned(array, *places):
    """An array with poison at each of these NumPy indices."""
    array = np.ma.masked_array(array, np.zeros(np.shape(array), bool))
    for place in places:
        array.mask[place] = True
    return array


def type_of(value, kind):
    element = _ELEMENTS.get(value.dtype.name) or re.sub(r"(?<=.)[a-z]+", "", value.dtype.name)
    if isinstance(value, np.generic):
        return element
    return f"{kind}<{''.join(f'{size}x' for size in value.shape)}{element}>"


def _function(snippet, types, arguments):
    parameters, lines = [], [f"%c{n} = arith.constant {n} : index" for n in range(10)]
    for name, value in arguments.items():
        if not np.ma.is_masked(value):
            parameters.append(f"%{name}: ${name}")
            continue
        flags = re.sub(r"[a-wyz]\w*>$", "i1>", types[name])
        parameters.append(f"%{name}.data: ${name}")
        lines += [
            f"%{name}.mask = arith.constant dense<{str(value.mask.tolist()).lower()}> : {flags}",
            f"%{name}.poison = ub.poison : ${name}",
            f"%{name} = arith.select %{name}.mask, %{name}.poison, %{name}.data : {flags}, ${name}",
        ]
    results, end = ("$r", "return %r : $r") if "r" in types else ("", "return")
    text = "\n".join(
        [f"func.func @f({', '.join(parameters)}) -> ({results}) {{", *lines, snippet, end, "}"]
    )
    return string.Template(text).substitute(types)


def outcome(snippet, kind="tensor", types=(), **arguments):
    """All that the snippet does. `types` overrides those of the arguments, and gives `r`."""
    types = {name: type_of(value, kind) for name, value in arguments.items()} | dict(types)
    machine = Machine(ir.Module.parse(_function(snippet, types, arguments), _CONTEXT), lower=False)
    return machine.call("f", *(np.ma.getdata(value) for value in arguments.values()))


def assert_same(observed, expected):
    """Compares the poison, and elsewhere the elements."""
    assert observed.data.shape == np.shape(expected)
    mask = np.ma.getmaskarray(expected)
    assert np.array_equal(np.zeros_like(mask) if observed.poison is None else observed.poison, mask)
    got, wanted = observed.data[~mask], np.ma.getdata(expected)[~mask]
    assert got.dtype == wanted.dtype
    np.testing.assert_array_equal(
        *(each.astype(complex if got.dtype.kind in "fcV" else object) for each in (got, wanted))
    )


def check(snippet, expected, kind="tensor", types=(), **arguments):
    """Asserts that the snippet gives `expected`."""
    types = {"r": type_of(expected, kind), **dict(types)}
    assert_same(outcome(snippet, kind, types, **arguments).results[0], expected)


def check_undefined(snippet, message, kind="tensor", types=(), **arguments):
    with pytest.raises(mp.UndefinedBehavior, match=re.escape(message)):
        outcome(snippet, kind, types, **arguments)
