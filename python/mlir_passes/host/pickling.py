"""Pickling by value the classes that derive from a host's own."""

from __future__ import annotations

import io
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from .layout import loaded_extensions


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # No module holds the metaclass of the bindings, so `cloudpickle` would make a new one.
        if isinstance(value, type) and issubclass(value, type):
            for ir in (extension.ir for extension in loaded_extensions()):
                for sample in (ir.OpView, ir.OpaqueType, ir.OpaqueAttr):
                    if value is type(sample):
                        return type, (sample,)
        return super().reducer_override(value)


def dumps(value: object) -> bytes:
    """`cloudpickle.dumps`, which also takes a script's op view classes."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()
