"""The options of a registered Python pass: its keyword parameters, to and from text."""

from __future__ import annotations

import collections.abc
import enum
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from ..errors import TextSpan, did_you_mean, listing, pipeline_error, quoted
from .options import Option, bracket_advice, enum_text, format_option, split_list, unquote

_BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}


def _read_int(text: str) -> int:
    if len(text) > 1000:  # Python would read a longer one in hexadecimal, but not print it.
        raise ValueError
    return int(text, 0 if re.match(r"[+-]?0[xXbBoO]", text) else 10)


@dataclass(frozen=True)
class Scalar:
    """The type of an option, or of its elements."""

    expected: str
    read: Callable[[str], Any]
    """Raises `ValueError` or `KeyError` for bad text."""
    accepts: Callable[[Any], bool]


_SCALARS: dict[Any, Scalar] = {
    bool: Scalar(
        "a bool (true or false)", lambda t: _BOOLEANS[t.lower()], lambda v: type(v) is bool
    ),
    int: Scalar("an int", _read_int, lambda v: isinstance(v, Integral) and not isinstance(v, bool)),
    float: Scalar("a float", float, lambda v: isinstance(v, Real) and not isinstance(v, bool)),
    str: Scalar("a str", str, lambda v: isinstance(v, str)),
}


def _choice(values: Iterable[Any]) -> Scalar:
    by_text = {unquote(format_option("", value).value or ""): value for value in values}
    expected = "one of " + listing([repr(text) for text in by_text])
    members = [value for value in by_text.values() if isinstance(value, enum.Enum)]
    spellings = {member.name: member for member in members} | by_text

    def accepts(given: Any) -> bool:
        if any(given == enum_text(member) for member in members):
            return True
        return any(type(given) is type(value) and given == value for value in by_text.values())

    return Scalar(expected, spellings.__getitem__, accepts)


def _scalar(annotation: Any) -> Scalar | None:
    if typing.get_origin(annotation) is typing.Literal:
        return _choice(typing.get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, enum.Enum):
        return _choice(annotation)
    return _SCALARS.get(annotation) if isinstance(annotation, type) else None


@dataclass(frozen=True)
class TypedOption:
    """One keyword parameter."""

    parameter: str
    scalar: Scalar
    container: type | None
    """`list` or `tuple`, for a list option."""
    required: bool
    default: Any
    annotation: Any

    @classmethod
    def of(cls, parameter: str, annotation: Any, required: bool, default: Any) -> TypedOption:
        """Raises `TypeError` for an annotation that has no form in pipeline text."""
        inner = annotation
        if typing.get_origin(inner) in (typing.Union, types.UnionType) and default is None:
            others = [part for part in typing.get_args(inner) if part is not type(None)]
            inner = others[0] if len(others) == 1 else inner
        origin, arguments = typing.get_origin(inner), typing.get_args(inner)
        container: type | None = None
        if origin in (list, collections.abc.Sequence) and arguments:
            container, inner = list, arguments[0]
        elif origin is tuple and arguments[1:] == (...,):
            container, inner = tuple, arguments[0]
        scalar = _scalar(inner)
        if scalar is None:
            raise TypeError(
                f"option {parameter!r} has the type {annotation!r}, expected int, float, bool, "
                "str, a Literal, an enum, a list of one of these, or `... | None = None`"
            )
        return cls(parameter, scalar, container, required, default, annotation)

    @property
    def key(self) -> str:
        """The name in pipeline text."""
        return self.parameter.strip("_").replace("_", "-")

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        return f"a list, each {self.scalar.expected}" if self.container else self.scalar.expected

    def accepts(self, value: Any) -> bool:
        """Whether a Python value has this type."""
        if self.container is None:
            return self.scalar.accepts(value)
        return isinstance(value, list | tuple) and all(map(self.scalar.accepts, value))


class Signature:
    """All the options of one pass."""

    def __init__(self, pass_name: str, options: Sequence[TypedOption]) -> None:
        self.pass_name = pass_name
        self.options = {option.key: option for option in options}

    def _option(self, key: str, place: TextSpan | None) -> TypedOption:
        if option := self.options.get(key.strip("_").replace("_", "-")):
            return option
        raise pipeline_error(
            f"pass {self.pass_name!r} has no option {quoted(key)}",
            place,
            did_you_mean(key, self.options),
            f"its options are: {listing(list(self.options))}" if self.options else "it takes none",
        )

    def _mismatch(
        self, option: TypedOption, value: Any, place: TextSpan | None, advice: str = ""
    ) -> Exception:
        return pipeline_error(
            f"option {option.key!r} of pass {self.pass_name!r} got {quoted(value)}, "
            f"expected {option.expected}",
            place,
            advice,
        )

    def is_list(self, key: str) -> bool:
        """Whether the option with this key takes a list."""
        return self._option(key, None).container is not None

    def write(self, keyword: str, value: Any) -> tuple[str, Option | None]:
        """The key for a keyword argument, and its option. `None` leaves an optional one unset."""
        option = self._option(keyword, None)
        if value is None and option.default is None and not option.required:
            return option.key, None
        if not option.accepts(value):
            raise self._mismatch(option, value, None)
        return option.key, format_option(option.key, value)

    def read(self, options: Iterable[Option], place: TextSpan | None = None) -> Mapping[str, Any]:
        """The keyword arguments that these options stand for."""
        values: dict[str, Any] = {}
        for written in options:
            key, text = written if written.value in ("True", "False") else written.tidied()
            option = self._option(key, place)
            try:
                if option.container:
                    elements = map(option.scalar.read, split_list(text or ""))
                    values.setdefault(option.parameter, []).extend(elements)
                else:
                    values[option.parameter] = option.scalar.read(unquote(text or ""))
            except (KeyError, ValueError):
                advice = bracket_advice(written) if option.container else ""
                raise self._mismatch(option, text or "", place, advice) from None
        for option in self.options.values():
            if option.parameter not in values:
                if option.required:
                    what = f"pass {self.pass_name!r} needs the option {option.key!r}"
                    raise pipeline_error(f"{what}, {option.expected}", place)
            elif option.container:
                values[option.parameter] = option.container(values[option.parameter])
        return values
