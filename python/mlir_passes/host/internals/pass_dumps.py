"""The passes inside a native run, read back from the host's tree of IR dumps.

MLIR writes one file before and one after each pass, in folders that mirror the nesting of the IR:
``builtin_module_no-symbol-name/func_func_f/3_7_cse.mlir``. The numbers count the dumps of each
operation on the path so far, which orders the files whatever MLIR's threads did.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..bindings import Bindings
from .dump_headers import parse_header

ELEMENTS_LIMIT = 64
"""Constants with more elements than this are elided."""

UNNAMED = "no-symbol-name"
"""Stands for the symbol in the folder name of an operation that has none."""


def dump_options(host: Bindings, directory: str, *, enabled: bool) -> dict[str, Any]:
    """The arguments of `enable_ir_printing` that write what `read_pass_runs` reads."""
    options = {
        "print_before_all": enabled,
        "print_after_all": enabled,
        "large_elements_limit": ELEMENTS_LIMIT,
        "tree_printing_dir_path": directory,
    }
    if host.prints_ir_with("large_resource_limit"):
        options["large_resource_limit"] = 1
    return options


@dataclass(frozen=True)
class _Dump:
    file: Path
    folders: tuple[str, ...]
    counters: tuple[int, ...]
    name: str
    before: bool
    failed: bool
    written: float

    def text(self) -> str:
        return self.file.read_text("utf-8", "replace").partition("\n")[2].strip("\n")


@dataclass(frozen=True)
class PassRun:
    """One pass, on every sibling operation that it ran on at this point of the pipeline."""

    name: str
    seconds: float
    """From the files' times, so printing is included. Passes that this one ran are not."""
    failed: bool
    texts: dict[tuple[str, ...], str]
    """Each operation that the pass may have changed, by its folders below the root."""
    finished: bool = True
    """False for a glimpse of a pass's own work, caught as it starts another pass."""


def read_pass_runs(directory: str) -> Iterator[PassRun]:
    """The runs dumped in `directory`, in order. A pass that runs others follows them."""
    dumps = [dump for file in Path(directory).rglob("*.mlir") if (dump := _read(file, directory))]
    started: list[_Started] = []
    for group in _in_order(dumps, 0):
        if group[0].before:
            if started:
                texts = {dump.folders[1:]: dump.text() for dump in group}
                name, seconds = started[-1].dumps[0].name, started[-1].seconds_until(group)
                yield PassRun(name, seconds, False, texts, finished=False)
            started.append(_Started(group))
            continue
        # Unnamed siblings share a folder and overwrite each other, so a start can be missing.
        is_paired = bool(started) and _places(started[-1].dumps) == _places(group)
        own = started.pop() if is_paired else _Started(group)
        texts = {}
        for before, after in zip(own.dumps, group, strict=True):
            text = after.text()
            if own.has_run_others or not is_paired or text != before.text():
                texts[after.folders[1:]] = text
        yield PassRun(group[0].name, own.seconds_until(group), group[0].failed, texts)
        if started:
            started[-1].resume_after(group)


class _Started:
    """A pass that has begun on some siblings. Its own work pauses while it runs other passes."""

    def __init__(self, dumps: list[_Dump]) -> None:
        self.dumps, self.has_run_others = dumps, False
        self._since = {dump.folders: dump.written for dump in dumps}

    def seconds_until(self, group: Sequence[_Dump]) -> float:
        """Its own time, on all siblings, up to the first of these dumps in each."""
        firsts = {folders: min(times) for folders, times in self._by_sibling(group).items()}
        return sum(max(0.0, time - self._since[folders]) for folders, time in firsts.items())

    def resume_after(self, group: Sequence[_Dump]) -> None:
        """Notes that a pass which it ran has ended with these dumps."""
        self.has_run_others = True
        for folders, times in self._by_sibling(group).items():
            self._since[folders] = max(self._since[folders], *times)

    def _by_sibling(self, group: Sequence[_Dump]) -> dict[tuple[str, ...], list[float]]:
        depth, times = len(self.dumps[0].folders), defaultdict(list)
        for dump in group:
            if dump.folders[:depth] in self._since:
                times[dump.folders[:depth]].append(dump.written)
        return times


def _places(group: Sequence[_Dump]) -> list[tuple[str, tuple[str, ...]]]:
    return [(dump.name, dump.folders) for dump in group]


def _read(file: Path, directory: str) -> _Dump | None:
    folders = file.parent.relative_to(directory).parts
    match = re.fullmatch(rf"((?:\d+_){{{len(folders)}}})(.*)\.mlir", file.name)
    if match is None or not file.is_file():
        return None
    with file.open("rb") as stream:
        header = parse_header(stream.readline())
    if header is None:
        return None
    return _Dump(
        file,
        folders,
        tuple(int(counter) for counter in match[1].split("_")[:-1]),
        match[2] or header.name.rpartition("::")[2],  # A pass need not have an argument.
        header.before,
        header.failed,
        file.stat().st_mtime,
    )


def _in_order(dumps: Sequence[_Dump], depth: int) -> list[list[_Dump]]:
    """Orders the dumps of one operation and of those inside it.

    Sibling operations are isolated, so those that went through the same passes can be shown as
    going through each of them together.
    """
    periods: defaultdict[int, list[_Dump]] = defaultdict(list)
    for dump in dumps:
        periods[dump.counters[depth]].append(dump)
    ordered = []
    for _, period in sorted(periods.items()):
        children: defaultdict[str, list[_Dump]] = defaultdict(list)
        for dump in period:
            if len(dump.folders) == depth + 1:
                ordered.append([dump])
            else:
                children[dump.folders[depth + 1]].append(dump)
        histories: dict[tuple[tuple[str, bool, bool, int], ...], list[list[_Dump]]] = {}
        for _, child in sorted(children.items()):
            groups = _in_order(child, depth + 1)
            key = tuple((g[0].name, g[0].before, g[0].failed, len(g[0].folders)) for g in groups)
            merged = histories.setdefault(key, [[] for _ in groups])
            for into, group in zip(merged, groups, strict=True):
                into += group
        for key in sorted(histories, key=lambda key: any(event[2] for event in key)):
            ordered += histories[key]  # A failure comes last.
    return ordered


class FailedPass(NamedTuple):
    """A pass that failed or left invalid IR."""

    argument: str
    name: str
    """A native pass's class, or the name that a Python pass was given."""
    operation: str
    """What it ran on, such as `func.func @main`."""


def read_failure_record(directory: str) -> list[FailedPass]:
    """Reads and removes the tree of files that IR printing wrote after failures."""
    failed = []
    for folder, _, names in os.walk(directory, topdown=False):
        for name in sorted(names):
            path = os.path.join(folder, name)
            with open(path, "rb") as file:
                header, text = parse_header(file.readline()), file.read(1 << 16)
            os.remove(path)
            # In the generic form, an operation's own properties are on its first line.
            op = re.search(r'^(?:%\S+ = )?"([^"]+)"\(.*', text.decode(errors="replace"), re.M)
            symbol = op and re.search(r'\bsym_name = "((?:[^"\\]|\\.)*)"', op[0])
            operation = (op[1] if op else "") + (f" @{symbol[1]}" if symbol else "")
            # The file's name is less sure: its counters run into an argument with digits first.
            argument = (header and header.argument) or re.sub(r"^(\d+_)+|\.mlir$", "", name)
            failed.append(FailedPass(argument, header.name if header else "", operation))
        os.rmdir(folder)
    return sorted(failed)
