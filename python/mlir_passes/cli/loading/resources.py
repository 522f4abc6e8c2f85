"""The ``external_resources`` of a text file, which hold a reproducer's pipeline among others.

``mlir-opt`` copies them to its output. The bindings drop them with a warning, so they are read
and written here, after the host has accepted the file's syntax.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...model.diagnostic import unescape

Resources = dict[bytes, dict[bytes, bytes]]
"""Group, key, and the value as it is spelled."""

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"?'
_OUTSIDE = re.compile(_STRING + rb"|//[^\n\r]*+|\{-#")
_INSIDE = re.compile(_STRING + rb"|//[^\n\r]*+|#-\}|[{}]|[\w$.]++")
_START, _END = b"\n{-#\n", b"\n#-}\n"


def read_resources(text: bytes) -> Resources:
    """The external resources in the ``{-# ... #-}`` sections of valid MLIR `text`."""
    resources: Resources = {}
    position = 0 if b"external_resources" in text else len(text)
    while token := _OUTSIDE.search(text, position):
        position = token.end()
        if token[0] != b"{-#":
            continue
        path: list[bytes] = []
        for token in _section(text, position):
            position = token.end()
            if token[0] == b"}":
                del path[-1:]
            elif token[0] != b"{":
                path.append(token[0])
            if len(path) == 4:
                kind, group, key, value = path
                del path[2:]
                if kind == b"external_resources":
                    resources.setdefault(group, {})[key] = value
    return resources


def _section(text: bytes, position: int) -> Iterator[re.Match[bytes]]:
    for token in _INSIDE.finditer(text, position):
        if token[0] == b"#-}":
            return
        if not token[0].startswith(b"//"):
            yield token


def string_value(value: bytes) -> str:
    """The text that a resource's string literal stands for."""
    return unescape(value[1:-1]).decode(errors="replace")


def with_resources(printed: bytes, resources: Resources, limit: int | None = None) -> bytes:
    """Adds `resources` to a `printed` operation, but for values of over `limit` characters."""
    groups = []
    for group, entries in resources.items():
        values = {key: _canonical(value) for key, value in entries.items()}
        rows = [
            b"      %s: %s" % (key, value)
            for key, value in values.items()
            if limit is None or len(value) <= limit
        ]
        if rows:
            groups.append(b"    %s: {\n%s\n    }" % (group, b",\n".join(rows)))
    if not groups:
        return printed
    section = b"  external_resources: {\n%s\n  }" % b",\n".join(groups)
    printed = printed.removesuffix(_START + _END)  # What is left if all were elided.
    if printed.endswith(_END):
        return printed.removesuffix(_END) + b",\n" + section + _END
    return printed + _START + section + _END


def _canonical(value: bytes) -> bytes:
    if value.startswith(b'"0x'):
        return value[:3] + value[3:].upper()
    if not value.startswith(b'"'):
        return value
    text = unescape(value[1:-1]).replace(b"\\", b"\\\\")
    return b'"%s"' % re.sub(rb"[^ !#-~]", lambda m: b"\\%02X" % m[0][0], text)
