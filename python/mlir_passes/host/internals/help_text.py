"""Getting and reading MLIR's own help text, the only source of summaries and enum values.

This runs in the catalogue's worker process only: it calls C++ functions that promise no ABI.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..bindings import Bindings
from .forking import SECONDS_PER_ITEM, isolated_map

_LOOKUPS = (
    "_ZN4mlir16PassPipelineInfo6lookupEN4llvm9StringRefE",
    "_ZN4mlir8PassInfo6lookupEN4llvm9StringRefE",
)
_PRINT_HELP = "_ZNK4mlir17PassRegistryEntry12printHelpStrEmm"
_ENTRY_INDENT = 6  # As in `mlir-opt --help`, so that one parser reads both.
_SUMMARY_COLUMN = 400  # MLIR's padding underflows if a name reaches this column.

_FLAG = re.compile(r"( +)--?([\w.][\w.-]*)(?:\[?[= ]<[^>]*>\]?)?(?:\.\.\.)?(?: *- +(.*)| *-?)")
_CHOICE = re.compile(r" +=(\S+)(?: .*)?")


@dataclass
class Help:
    """The help for a pass or for an option."""

    summary: str = ""
    options: dict[str, Help] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)


def parse_help(text: str) -> dict[str, Help]:
    """The passes and pipelines in text laid out like ``mlir-opt --help``, by name."""
    entries: dict[str, Help] = {}
    entry = latest = None
    in_section = False
    for line in map(str.rstrip, text.splitlines()):
        flag = _FLAG.fullmatch(line)
        if line.strip() in ("Passes:", "Pass Pipelines:"):
            in_section, entry, latest = True, None, None
        elif not in_section or not line:
            continue
        elif flag and len(flag[1]) < _ENTRY_INDENT:
            in_section = False  # The tool's own flags go on from here.
        elif flag and len(flag[1]) == _ENTRY_INDENT:
            entry = latest = entries[flag[2]] = Help(flag[3] or "")
        elif flag and entry is not None and len(flag[1]) == _ENTRY_INDENT + 2:
            latest = entry.options[flag[2]] = Help(flag[3] or "")
        elif latest is not None and (choice := _CHOICE.fullmatch(line)):
            if choice[1] != "<empty>":
                latest.choices.append(choice[1])
        elif latest is not None and not latest.choices and not _is_heading(line):
            latest.summary = f"{latest.summary} {line.strip()}".strip()
    return entries


def _is_heading(line: str) -> bool:
    return not line.startswith(" ") and line.endswith(":")


class _StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


def _from_library(host: Bindings, names: Sequence[str]) -> str:
    """Has the registry print these entries, where the host exports its functions."""
    library = ctypes.CDLL(os.fspath(host.extension_path))
    if not all(hasattr(library, symbol) for symbol in (*_LOOKUPS, _PRINT_HELP)):
        return ""
    lookups = [library[symbol] for symbol in _LOOKUPS]
    for lookup in lookups:
        lookup.argtypes, lookup.restype = [_StringRef], ctypes.c_void_p
    print_help = library[_PRINT_HELP]
    print_help.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t]
    print_help.restype = None

    def print_all(descriptor: int) -> None:
        os.dup2(descriptor, 1)
        for name in map(str.encode, names):
            found = (lookup(_StringRef(name, len(name))) for lookup in lookups)
            if entry := next(filter(None, found), None):
                print_help(entry, _ENTRY_INDENT, _SUMMARY_COLUMN)
        ctypes.CDLL(None).exit(0)  # LLVM flushes its output stream in a static destructor.

    with tempfile.TemporaryFile() as output:
        isolated_map(print_all, [output.fileno()])
        output.seek(0)
        return "Passes:\n" + output.read().decode(errors="replace")


def _from_tools(host: Bindings) -> str:
    """The help of each ``opt`` tool that the host ships beside its libraries."""
    texts = []
    for tool in sorted(Path(host.extension_path).parent.glob("*-opt")):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            result = subprocess.run([tool, "--help"], capture_output=True, timeout=SECONDS_PER_ITEM)
            texts.append(result.stdout.decode(errors="replace"))
    return "\n".join(texts)


def read_help(host: Bindings, names: Sequence[str]) -> dict[str, Help]:
    """The help for as many of `names` as the host has any for."""
    return parse_help(_from_library(host, names) or _from_tools(host))
