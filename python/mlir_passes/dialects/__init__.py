"""A dialect as a few Python classes, on every host. See docs/dialects.md."""

import typing as _typing

from ..ir.defined.traits import (
    Commutative,
    ConstantLike,
    IsIsolatedFromAbove,
    IsTerminator,
    NoTerminator,
    Pure,
)
from .dialect import Dialect
from .fields import attribute, infer_result, operand, result

if _typing.TYPE_CHECKING:
    # A value's class is the host's, which a type checker cannot know. And it would refuse a
    # `TypeVar` in the brackets of anything but `Any`. A region is no argument of the builder.
    from typing import ClassVar as Region

    Operand: _typing.Any
    Result: _typing.Any
else:
    from ..ir.defined.annotations import Operand, Region, Result

__all__ = [
    "Commutative",
    "ConstantLike",
    "Dialect",
    "IsIsolatedFromAbove",
    "IsTerminator",
    "NoTerminator",
    "Operand",
    "Pure",
    "Region",
    "Result",
    "attribute",
    "infer_result",
    "operand",
    "result",
]
