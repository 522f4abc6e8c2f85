"""Pickling by value the classes that derive from a host's own."""

from __future__ import annotations

import io
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from .discovery import host_named, loaded_hosts


def _metaclass(package: str, name: str) -> type:
    return type(getattr(host_named(package).ir, name))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # No module holds the metaclass of the bindings, so `cloudpickle` would make a new one.
        if isinstance(value, type) and issubclass(value, type):
            for host in loaded_hosts():
                for name in ("OpView", "OpaqueType", "OpaqueAttr"):
                    if value is type(getattr(host.ir, name)):
                        return _metaclass, (host.package, name)
        return super().reducer_override(value)


def dumps(value: object) -> bytes:
    """`cloudpickle.dumps`, which also takes a script's op view classes."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()
