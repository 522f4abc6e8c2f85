"""`vector.print`, as the runner's library has it."""

from __future__ import annotations

from ...core.operation import Op, Run, operation
from ...core.types import INDEX, Element
from ...core.values import Value, defined, is_array
from ...library.formats import number_text

_PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


def _text(value: Value, element: Element) -> str:
    if is_array(value):
        rows = value if value.shape else [value[()]]
        return f"( {', '.join(_text(row, element) for row in rows)} )"
    return number_text(int(value) % (1 << 64) if element is INDEX else value, element)


@operation("vector.print")
def print_(op: Op) -> Run:
    end = op.get("stringLiteral", _PUNCTUATION[(op.words("punctuation") or ["newline"])[0]])
    if not op.operands:
        return lambda: op.runtime.print(end)
    element = op.operand_types[0].element
    return lambda value: op.runtime.print(_text(defined(value, "prints"), element) + end)
