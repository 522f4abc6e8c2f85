"""Pickling by value the classes that derive from a host's own."""

from __future__ import annotations

import io
import types
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from .layout import loaded_extensions

_NEED_KEYWORDS = ("Dialect", "OperationAdator")
"""The classes of a host's `dialects.ext` that refuse a subclass without keywords."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # No module holds the metaclass of the bindings, so `cloudpickle` would make a new one.
        if isinstance(value, type) and issubclass(value, type):
            for ir in (extension.ir for extension in loaded_extensions()):
                for sample in (ir.OpView, ir.OpaqueType, ir.OpaqueAttr):
                    if value is type(sample):
                        return type, (sample,)
        try:
            reduced = super().reducer_override(value)
        except NameError:  # From Python 3.14 on, reading the annotations evaluates them.
            reduced = super().reducer_override(_without_annotations(value))
        if reduced is NotImplemented or not any(map(_is_of_ext, getattr(value, "__mro__", ()))):
            return reduced
        make, arguments, (members, slots), *others = reduced
        # Loading a dialect notes these on its classes, and will do so again.
        members = {k: v for k, v in members.items() if type(v).__name__ not in ("Module", "TypeID")}
        if _is_of_ext(value.__base__) and value.__base__.__name__ in _NEED_KEYWORDS:
            make, arguments = _without_keywords, (make, *arguments)
        return make, arguments, (members, slots), *others


def _without_annotations(function: types.FunctionType) -> types.FunctionType:
    code, closure = function.__code__, function.__closure__
    copy = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    kept = "__module__", "__name__", "__qualname__", "__doc__", "__kwdefaults__", "__dict__"
    for name in kept:
        setattr(copy, name, getattr(function, name))
    return copy


def _is_of_ext(cls: type) -> bool:
    return cls.__module__.endswith(".dialects.ext")


def _without_keywords(make: Any, metaclass: type, name: str, bases: Any, *others: Any) -> Any:
    """Makes an empty class as `cloudpickle` does, but unseen by its base."""
    cls = make(metaclass, name, (type("Base", bases[0].__bases__, {}),), *others)
    cls.__bases__ = bases
    return cls


def dumps(value: object) -> bytes:
    """`cloudpickle.dumps`, which also takes a script's op view classes."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()
