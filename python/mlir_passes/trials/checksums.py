"""Telling elided constants apart, which the host prints all alike."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator
from typing import Any

from ..display.diff.ir_text import operation_of
from ..host import host_of
from ..host.internals.pass_dumps import ELEMENTS_LIMIT
from ..ir.attributes import attributes_of
from ..ir.walk import find
from ..model.ir import Operation

_ELIDED = "dense_resource<__elided__>"


def with_checksums(text: str, op: Operation) -> str:
    """`op`'s text with a checksum for each elided constant, if all of them can be found."""
    if _ELIDED not in text:
        return text
    # The text may leave out an operation's dialect, and then any operation has to be asked.
    names = {operation_of(line) or "" for line in text.split("\n") if _ELIDED in line}
    holders = find(op, *names) if all("." in name for name in names) else find(op, "*")
    sums = [checksum for holder in holders for checksum in _checksums(holder)]
    if len(sums) != text.count(_ELIDED):
        return text
    tags = (f"dense_resource<__elided_{checksum:08x}__>" for checksum in sums)
    return re.sub(_ELIDED, lambda _: next(tags), text)


def _checksums(op: Operation) -> Iterator[int]:
    ir = host_of(op).ir
    for value in attributes_of(op).values():
        is_resource = isinstance(value, ir.DenseResourceElementsAttr)
        is_dense = isinstance(value, ir.DenseElementsAttr) and not value.is_splat
        if (is_resource or is_dense) and math.prod(value.type.shape) > ELEMENTS_LIMIT:
            yield zlib.crc32(_contents(value))


def _contents(value: Any) -> Any:
    try:
        return memoryview(value)
    except (BufferError, RuntimeError, TypeError, ValueError):  # A resource, or `bf16`.
        return str(value).encode()
