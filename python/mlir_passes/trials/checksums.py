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
from ..ir.attributes import as_elements, attributes_of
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
    tags = [tag for holder in holders for tag in _tags(holder)]
    if len(tags) != text.count(_ELIDED):
        return text
    rest = iter(tags)
    return re.sub(_ELIDED, lambda _: next(rest), text)


def _tags(op: Operation) -> Iterator[str]:
    """What to show for each of its attributes that prints as elided."""
    ir = host_of(op).ir
    for value in attributes_of(op).values():
        if isinstance(value, ir.DenseElementsAttr):
            if not value.is_splat and math.prod(value.type.shape) > ELEMENTS_LIMIT:
                yield f"dense_resource<__elided_{zlib.crc32(_contents(value)):08x}__>"
        elif as_elements(value) is not None and str(value).startswith(_ELIDED):
            yield _ELIDED  # It came without its data. Any other resource prints as its name.


def _contents(value: Any) -> Any:
    try:
        return memoryview(value)
    except (BufferError, RuntimeError, TypeError, ValueError):  # Such as `bf16`.
        return str(value).encode()
