"""Which shared libraries hold a host's passes, and which of their strings could name one.

The C API cannot list passes, but each name is a string constant in one of these files. Only the
files are read, never the memory of the loaded libraries.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from ..host import Host

_CHUNK = 1 << 22
_LONGEST_NAME = 256
# Matched against reversed bytes: starting from the terminator, nothing needs backtracking.
_REVERSED_TAIL = re.compile(rb"\0([A-Za-z0-9][A-Za-z0-9_.-]{2,%d})" % _LONGEST_NAME)
_HYPHENATED = r"[a-z][a-z0-9_.]*(?:-[A-Za-z0-9_.]+)+"
_LIKELY = re.compile(rf"^{_HYPHENATED}$", re.MULTILINE)
_WORD = re.compile(r"^[a-z][a-z0-9_]{2,}$", re.MULTILINE)
_END = re.compile(rf"[-_.](?=([a-z][a-z0-9]{{2,}}|{_HYPHENATED})$)", re.MULTILINE)
# A linker may store these at the end of any longer word, where no separator gives them away.
_UPSTREAM_WORDS = ("canonicalize", "cse", "inline", "mem2reg", "sccp", "sparsifier", "sroa")


class Candidates(NamedTuple):
    """Strings that could name a pass. Most do not."""

    likely: set[str]
    """Whole hyphenated strings. Few enough to ask the host about at every listing."""
    unlikely: set[str]
    """Single words, and the ends of longer strings, which linkers share between constants."""


def _loaded_files() -> Iterator[str]:
    """The shared libraries of this process."""
    if sys.platform == "darwin":
        loader = ctypes.CDLL(None)
        loader._dyld_get_image_name.restype = ctypes.c_char_p
        for index in range(loader._dyld_image_count()):
            yield os.fsdecode(loader._dyld_get_image_name(index) or b"")
    else:
        with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
            for line in maps:
                fields = line.rstrip(b"\n").split(maxsplit=5)
                if len(fields) == 6 and b"x" in fields[1]:
                    yield os.fsdecode(fields[5])


def _c_api_address(path: str) -> int | None:
    """Where the C API that this loaded library holds or links is. Equal for one host's files."""
    try:
        function = ctypes.CDLL(path, os.RTLD_NOLOAD | os.RTLD_LAZY).mlirContextCreate
    except (OSError, AttributeError):
        return None
    return ctypes.cast(function, ctypes.c_void_p).value


def _top_directory(host: Host) -> str:
    """The directory of the host's top-level package, with a trailing separator."""
    levels = [os.pardir] * (host.package.count(".") + 1)
    directory = os.path.dirname(host.extension_path)
    return os.path.join(os.path.realpath(os.path.join(directory, *levels)), "")


def libraries(host: Host) -> list[str]:
    """The loaded libraries of `host`: its own, MLIR's, and plug-ins that link its C API."""
    directory = _top_directory(host)
    address = _c_api_address(os.fspath(host.extension_path))

    def belongs(path: str) -> bool:
        if path.startswith(directory):
            return True
        if (linked := _c_api_address(path)) is not None:
            return linked == address
        return os.path.basename(path).startswith("libMLIR")

    files = {os.path.realpath(path) for path in set(_loaded_files()) if os.path.isabs(path)}
    files.add(os.path.realpath(host.extension_path))
    return sorted(path for path in files if os.path.isfile(path) and belongs(path))


def _constant_ranges(file: BinaryIO) -> list[tuple[int, int]]:
    """The offset and size of each read-only data section; the whole file, if it shows none."""
    ranges = []
    header = file.read(64)
    if header.startswith(b"\x7fELF\x02\x01"):  # 64-bit, little-endian
        with contextlib.suppress(struct.error, IndexError):
            table, entry_size, count, names_index = struct.unpack("<40xQ10xHHH", header)
            file.seek(table)
            sections = [struct.unpack_from("<I20xQQ", file.read(entry_size)) for _ in range(count)]
            _, names_offset, names_size = sections[names_index]
            file.seek(names_offset)
            names = file.read(names_size)
            ranges = [
                (at, size) for name, at, size in sections if names.startswith(b".rodata", name)
            ]
    return ranges or [(0, file.seek(0, os.SEEK_END))]


def _string_tails(path: str) -> str:
    """The name-like end of each C string in a library, one a line."""
    found: set[bytes] = set()
    with open(path, "rb") as file:
        for offset, size in _constant_ranges(file):
            for start in range(0, size, _CHUNK):
                file.seek(offset + start)
                chunk = file.read(min(_CHUNK + _LONGEST_NAME, size - start))
                found.update(_REVERSED_TAIL.findall(chunk[::-1]))
    return b"\n".join(found)[::-1].decode("ascii")


def scan(paths: Iterable[str]) -> Candidates:
    """The strings in these libraries that could name a pass. Skips an unreadable file."""
    likely, unlikely = set(_UPSTREAM_WORDS), set[str]()
    for path in paths:
        try:
            tails = _string_tails(path)
        except OSError:
            continue
        likely.update(_LIKELY.findall(tails))
        unlikely.update(_WORD.findall(tails), _END.findall(tails))
    return Candidates(likely, unlikely - likely)
