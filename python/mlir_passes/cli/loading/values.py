"""``--input`` and ``--output``: arrays on the command line, written as in IREE's tools."""

from __future__ import annotations

import io
import math
import re
from typing import Any

import numpy as np

from ...execution.calling.arrays import Array
from ...execution.calling.conversions import as_array
from ...execution.value_types import ValueType, read_type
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
    if text.startswith("@"):
        return _read_npy(text[1:])
    head, equals, body = (part.strip() for part in text.partition("="))
    kind = read_type(f"tensor<{head.replace(' ', '')}>")
    if kind is None or kind.shape is None or None in kind.shape:
        if not equals and (number := _number(head)) is not None:
            return number
        raise CommandError(f"cannot read the value {quoted(text)}: {_FORMS}")
    shape = tuple(size or 0 for size in kind.shape)
    count = math.prod(shape)
    if count > _MOST_ELEMENTS:
        raise CommandError(f"{head} has over {_MOST_ELEMENTS} elements, too many for a literal")
    words = re.findall(r"[^\s,\[\]]+", body) if equals else ["0"]
    if len(words) not in (1, count):
        raise CommandError(f"{head} needs {count} values, or one for all, and has {len(words)}")
    numbers = [_number(word) for word in words]
    if None in numbers:
        raise CommandError(f"{quoted(words[numbers.index(None)])} is not a number, in {head}")
    try:
        flat = ValueType(kind.element, "tensor", kind.element, None)
        values = as_array(flat, numbers, f"each value of {head}", in_place=False)
    except (TypeError, ValueError) as error:
        raise CommandError(error) from None
    return values.reshape(shape) if len(words) == count else np.full(shape, values[0])


def _number(word: str) -> complex | None:
    for read in (int, lambda word: int(word, 0), float, complex):
        try:
            return read(word)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(word.lower())


def _read_npy(path: str) -> Array:
    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(io.BytesIO(file.read()))
    except OSError as error:
        raise CommandError(f"cannot open input file '{path}': {error.strerror}") from None
    except (ValueError, MemoryError) as error:
        raise CommandError(f"'{path}' is not an array in NumPy's .npy format: {error}") from None


def as_npy(array: Array) -> bytes:
    """The contents of an .npy file."""
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_literal(kind: ValueType, array: Array) -> str:
    """Text that `read_value` reads as the same array."""
    values = array.astype(np.uint8) if array.dtype == bool else array
    words = (str(value).strip("()") for value in values.flat)
    return f"{'x'.join([*map(str, array.shape), kind.element])}={','.join(words)}"
