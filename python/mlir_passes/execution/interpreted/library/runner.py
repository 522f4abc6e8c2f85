"""The functions of MLIR's runner libraries. They print what cpp/runtime/runner.cpp does."""

from __future__ import annotations

import functools
import random
import re
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.memory import MemRef
from ..core.runtime import Runtime
from ..core.types import Array, Element, element_named
from ..core.values import Value, defined
from .formats import number_text

_ELEMENTS = {
    **{name.upper(): name for name in ("i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")},
    "U64": "ui64",
    "Ind": "ui64",
    "C32": "complex<f32>",
    "C64": "complex<f64>",
}
_PUNCTUATION = {"printOpen": "( ", "printClose": " )", "printComma": ", ", "printNewline": "\n"}
_TYPED = re.compile(rf"(print|printMemref(?:Shape|\dd)?|verifyMemRef)({'|'.join(_ELEMENTS)})")
_MOST_DIFFERENCES_SHOWN = 10


def _layout_text(memref: MemRef, runtime: Runtime) -> str:
    address = runtime.address(memref.buffer.allocation) + memref.buffer.start
    return (
        f"base@ = {address:#x} rank = {len(memref.shape)} offset = {memref.offset} "
        f"sizes = {list(memref.shape)} strides = {list(memref.strides)}"
    )


def _data_text(data: Array, rank: int, show: Callable[[Any], str], depth: int = 1) -> str:
    if not rank:
        return show(data)
    separator = (", \n" if rank > 1 else ", ") + " " * depth
    return f"[{separator.join(_data_text(row, rank - 1, show, depth + 1) for row in data)}]"


def _print_memref(runtime: Runtime, title: str, memref: MemRef, show: Callable[[Any], str]) -> None:
    data, rank = defined(memref.read(), "prints"), len(memref.shape)
    text = _data_text(data, rank, show) if rank else f"[{show(data[()])}]"
    runtime.print(f"{title} {_layout_text(memref, runtime)} data = \n{text}\n")


def _element_text(element: Element) -> Callable[[Any], str]:
    if element.text == "i8":  # C++ prints it as a character.
        return lambda number: chr(int(number) % 256)
    return lambda number: number_text(element.wrap(number), element)


def _vector_text(rows: Array) -> str:
    texts = (", ".join(map(_element_text(element_named("f32")), row)) for row in rows)
    return "(({}),   ({}),   ({}),  ({}))".format(*texts)


def _verify(runtime: Runtime, element: Element, got: MemRef, expected: MemRef) -> int:
    """The number of elements that differ, or -1 if the layouts do."""
    if (got.offset, got.shape, got.strides) != (expected.offset, expected.shape, expected.strides):
        sys.stderr.write(_layout_text(got, runtime) + _layout_text(expected, runtime))
        return -1
    a, b = defined(got.read()), defined(expected.read())
    agree = a == b
    if element.text in ("f32", "f64"):
        tolerance = element.wrap(1e-6 if element.text == "f32" else 1e-12)
        agree = np.isfinite(a) & np.isfinite(b) & (abs(a - b) <= tolerance * abs(b))
    elif element.is_float:
        agree = a.view(np.uint16) == b.view(np.uint16)
    wrong, show = np.argwhere(~agree).tolist(), _element_text(element)
    for index in map(tuple, wrong[:_MOST_DIFFERENCES_SHOWN]):
        sys.stderr.write(f"{show(a[index])} != {show(b[index])} offset = {got.position(index)}\n")
    return len(wrong)


def _typed(runtime: Runtime, action: str, element: Element) -> Callable[..., Value]:
    show = _element_text(element)

    def print_number(number: Value) -> None:
        if element.is_float and type(number) is int:  # A narrow float is passed as its bits.
            number = np.uint16(number % (1 << 16)).view(element.dtype)
        runtime.print(show(defined(number, "prints")))

    if action == "print":
        return print_number
    if action == "verifyMemRef":
        return lambda got, expected: _verify(runtime, element, got, expected)
    if action == "printMemrefShape":
        return lambda memref: runtime.print(f"Unranked Memref {_layout_text(memref, runtime)}\n")
    title = "Unranked Memref" if action == "printMemref" else "Memref"
    return lambda memref: _print_memref(runtime, title, memref, show)


def _putchar(runtime: Runtime, code: int) -> int:
    runtime.print(chr(code % 256))
    return code % 256


def _sort(count: int, memref: MemRef) -> None:
    part = MemRef(memref.buffer, memref.offset, (count,), (1,))
    part.write(np.sort(defined(part.read())))


def _shuffle(memref: MemRef, generator: random.Random) -> None:
    memref.write(np.array(generator.sample(range(memref.shape[0]), memref.shape[0])))


def runner_function(name: str, runtime: Runtime) -> Callable[..., Value] | None:
    """It takes the interpreter's values, and returns a number, an object or `None`."""
    if typed := _TYPED.fullmatch(name):
        return _typed(runtime, typed[1], element_named(_ELEMENTS[typed[2]]))
    if name in _PUNCTUATION:
        return lambda: runtime.print(_PUNCTUATION[name])
    others: dict[str, Callable[..., Value]] = {
        "printMemrefVector4x4xf32": lambda m: _print_memref(runtime, "Memref", m, _vector_text),
        "printFlops": lambda flops: sys.stderr.write(f"{float(flops) / 1e9:f} GFLOPS\n"),
        "putchar": functools.partial(_putchar, runtime),
        "rtclock": time.time,
        "nanoTime": time.time_ns,
        "rtsrand": random.Random,
        "rtrand": lambda generator, most: generator.randint(0, most % (1 << 64)),
        "rtdrand": lambda generator: None,
        "shuffle": _shuffle,
        **dict.fromkeys(("stdSortI64", "stdSortF32", "stdSortF64"), _sort),
    }
    return others.get(name)
