"""``--input`` and ``--output``: arrays on the command line, written as in IREE's tools."""

from __future__ import annotations

import cmath
import io
import math
import re
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np

from ...execution.calling.arrays import Array
from ...execution.calling.conversions import as_array
from ...execution.value_types import ValueType, scalar_type
from ...model.errors import quoted
from ..console.errors import CommandError
from ..console.flags import Flag

INPUT_FLAG = Flag(
    "input",
    "An argument: @FILE.npy, or a literal such as 2x2xf32=1,2,3,4 or i32=7. Repeatable.",
    "list",
)

_FORMS = "write @FILE.npy, or a literal such as 2x2xf32=1,2,3,4"
_MOST_ELEMENTS = 2**31


def read_value(text: str) -> Any:
    """An array from a file or a literal, or a Python number if the text is only that."""
    if text.lstrip().startswith("@"):
        return _read_npy(text.strip()[1:], None)
    head, equals, body = (part.strip() for part in text.partition("="))
    written = re.fullmatch(r"((?:[0-9]{1,18}x)*)(.+)", "".join(head.split()))
    element = scalar_type(written[2]) if written else None
    if written is None or element is None:
        if not equals and (number := _number(head, None)) is not None:
            return number
        raise CommandError(f"cannot read the value {quoted(text)}: {_FORMS}")
    shape = tuple(map(int, written[1].split("x")[:-1]))
    if body.startswith("@"):
        kind = ValueType(head, "tensor", element.element, shape)
        return _checked(kind, _read_npy(body[1:], kind.dtype), f"'{body[1:]}'")
    count = math.prod(shape)
    if count > _MOST_ELEMENTS:
        raise CommandError(f"{head} has over {_MOST_ELEMENTS} elements, too many for a literal")
    words = re.findall(r"[^\s,\[\]]+", body) if equals else ["0"]
    if len(words) not in (1, count):
        raise CommandError(f"{head} needs {count} values, or one for all, and has {len(words)}")
    numbers = [_number(word, element) for word in words]
    if None in numbers:
        raise CommandError(f"{quoted(words[numbers.index(None)])} is not a number, in {head}")
    values = _checked(replace(element, kind="tensor", shape=None), numbers, f"each value of {head}")
    return values.reshape(shape) if len(words) == count else np.full(shape, values[0], values.dtype)


def _checked(kind: ValueType, value: Any, what: str) -> Array:
    try:
        return as_array(kind, value, what, in_place=False)
    except (TypeError, ValueError) as error:
        raise CommandError(error) from None


def _number(word: str, element: ValueType | None) -> complex | None:
    if re.fullmatch("-0+", word) and not (element and element.integer_bits):
        return -0.0
    if element and not element.integer_bits and "0x" in word.lower():
        raise CommandError(f"{quoted(word)} could be a float's value or its bits; write a decimal")
    for read in (int, lambda word: int(word, 0), float, complex):
        try:
            number: complex = read(word)
        except ValueError:
            continue
        if not isinstance(number, int) and cmath.isinf(number) and "inf" not in word.lower():
            raise CommandError(f"{quoted(word)} is too large for any float")
        return number
    return {"true": True, "false": False}.get(word.lower())


def _read_npy(path: str, stated: np.dtype[Any] | None) -> Array:
    """`stated` is the type of the elements, should the file not tell."""
    try:
        with open(path, "rb") as file:
            array: Array = np.lib.format.read_array(io.BytesIO(file.read()))
    except OSError as error:
        raise CommandError(f"cannot open input file '{path}': {error.strerror}") from None
    except (ValueError, MemoryError) as error:
        advice = "; save an array of float8_e5m2 as its .view('V1')" * ("<f1" in str(error))
        raise CommandError(
            f"'{path}' is not an array in NumPy's .npy format: {error}{advice}"
        ) from None
    if array.dtype.names:
        named = getattr(ml_dtypes, array.dtype.names[0], None)
        is_ours = isinstance(named, type) and np.dtype(named).itemsize == array.itemsize
        return array.view(named) if is_ours else array
    if array.dtype != "V1":
        return array
    if stated is None or stated.itemsize != 1:
        example = "x".join([*map(str, array.shape), "f8E4M3FN"])
        raise CommandError(
            f"'{path}' does not say which type its bytes have; state it, as in {example}=@{path}"
        )
    return array.view(stated)


def as_npy(array: Array) -> bytes:
    """The contents of an .npy file. A type that the format lacks is the name of its one field."""
    if array.dtype == object:
        raise CommandError("an .npy file cannot hold integers of over 64 bits; print them with -")
    if array.dtype.isbuiltin == 2:
        array = array.view([(array.dtype.name, f"V{array.itemsize}")])
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_literal(kind: ValueType, array: Array) -> str:
    """Text that `read_value` reads as the same array."""
    values = array.astype(np.uint8) if array.dtype == bool else array
    words = (str(value).strip("()") for value in values.flat)
    return f"{'x'.join([*map(str, array.shape), kind.element])}={','.join(words)}"
