"""Describing passes, in a worker, because printing a pass can abort its host.

Help text gives summaries and enum values, the printed pass gives defaults, and the parser's
complaints about wrong values give types.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import importlib
import itertools
import os
import re
import string
import tempfile
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

from ..discovery import load_host
from ..host import Host
from ..internals import wording
from ..internals.forking import isolated_map
from ..internals.help_text import Help, read_help
from ..internals.wording import Kind
from .cache import Cache
from .description import OptionDescription, PassDescription
from .libraries import libraries, scan

_UNKNOWN = "mlir-passes-no-such-option"


def _split(text: str, separator: str) -> list[str]:
    """Splits at each `separator` outside brackets, keeping empty parts."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "{(") - (character in "})")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


class _Describer:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._context = host.bare_context()
        # Wrong option values are explained on file descriptor 2 only.
        self._errors = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (lives as the process does)
        os.dup2(self._errors.fileno(), 2)

    def _complaint(self, name: str, option: str) -> str:
        """What the parser says about `option`. It always fails, so no pipeline is ever built."""
        self._errors.seek(0)
        self._errors.truncate()
        message = ""
        try:
            text = f"any({name}{{{option} {_UNKNOWN}}})"
            self._host.passmanager.PassManager.parse(text, self._context)
        except ValueError as error:
            message = str(error)
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace") + message

    def _accepts(self, name: str, option: str) -> bool:
        return wording.lacks_option(self._complaint(name, option), _UNKNOWN)

    @functools.cached_property
    def _words(self) -> list[str]:
        """Strings that could name an option, the likeliest first."""
        cache = Cache(self._host, "names")
        likely, unlikely = scan(cache.unseen(libraries(self._host)))
        words = [*likely, *cache.data.get("likely", ()), *string.ascii_letters]
        return list(dict.fromkeys([*words, *unlikely, *cache.data.get("unlikely", ())]))

    def _unprinted_options(self, name: str, printed: Sequence[str]) -> Iterator[str]:
        """The lists that the printed pass leaves out, as far as they can be found.

        Options print in sorted order and an empty list leaves its gap, so each is among the
        library's strings between the gap's neighbours.
        """
        keys = ["!", *(item.partition("=")[0] for item in printed), "~"]
        named = [(index, key) for index, key in enumerate(keys) if key]
        for (start, low), (end, high) in itertools.pairwise(named):
            if gaps := end - start - 1:
                words = (word for word in self._words if low < word < high)
                found = (w for w in words if not wording.lacks_option(self._complaint(name, w), w))
                yield from itertools.islice(found, gaps)

    def _option(
        self, name: str, key: str, help: Help, default: str | None, is_list: bool
    ) -> OptionDescription:
        element = wording.type_in(self._complaint(name, f"{key}=?"))
        if element != "str":  # A string takes anything, commas included.
            sample = help.choices[0] if help.choices else "1"
            is_list = is_list or self._accepts(name, f"{key}={sample},{sample}")
        if element == "enum":
            element = "str"
            if not is_list and default is not None and not self._accepts(name, f"{key}={default}"):
                default = None  # An enum with no default prints whatever is in memory.
        if default is not None and is_list:
            default = default if default.startswith("{") else f"{{{default}}}"
        elif default is not None and element == "float":
            default = repr(float(default))
        type_name = f"list[{element}]" if is_list else element
        return OptionDescription(key, type_name, default, tuple(help.choices), help.summary)

    def _pipeline_anchor(self, printed: str) -> str | None:
        """A pipeline is restricted as the passes at its top level are."""
        children = (child.partition("{")[0] for child in _split(printed, ","))
        passes = (child for child in children if re.fullmatch(r"[\w.-]+", child))
        registered = (child for child in passes if self._host.kind_of(child) == "pass")
        return next(filter(None, map(self._host.restriction, registered)), None)

    def describe(
        self, name: str, kind: Kind, help: Help | None, printed: str | None
    ) -> PassDescription:
        """Puts together the help and the printed form, either of which may be missing."""
        helps = dict(help.options) if help else {}
        defaults: dict[str, str] = {}
        lists: set[str] = set()
        complete = help is not None
        if kind == "pipeline":
            anchor = self._pipeline_anchor(printed or "")
            # One that has no options refuses any, without naming it.
            complete = complete or not wording.lacks_option(self._complaint(name, ""))
        else:
            anchor = self._host.restriction(name)
        if kind == "pass" and printed is not None:
            items = _split(printed[len(name) + 1 : -1], " ") if printed != name else []
            defaults = dict(item.split("=", 1) for item in items if "=" in item)
            if help is None:
                lists = set(self._unprinted_options(name, items))
                complete = len(lists) == items.count("")
            else:
                lists = helps.keys() - defaults.keys()
        options = tuple(
            self._option(name, key, helps.get(key, Help()), defaults.get(key), key in lists)
            for key in sorted({*helps, *defaults, *lists})
        )
        return PassDescription(name, kind, help.summary if help else "", anchor, options, complete)


def describer(
    package: str, extensions: Sequence[str], names: Sequence[str]
) -> Callable[[Sequence[str], object], list[dict[str, Any]]]:
    """Loads the host as the requesting process has it, as far as that can be told."""
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    host = load_host(package)
    modules: list[ModuleType] = []
    for extension in extensions:
        with contextlib.suppress(ImportError):
            modules.append(importlib.import_module(extension))
    for module in modules:
        for attribute in dir(module):
            # Registering a pipeline twice aborts some hosts, so call no more than is needed.
            if re.fullmatch(r"register\w*_passes", attribute) and not all(map(host.kind_of, names)):
                with contextlib.suppress(TypeError):
                    getattr(module, attribute)()
    return lambda names, emit: _describe(host, names)


def _describe(host: Host, wanted: Sequence[str]) -> list[dict[str, Any]]:
    kinds = {name: kind for name in wanted if (kind := host.kind_of(name))}
    names = list(kinds)
    helps = read_help(host, names)
    describe = _Describer(host).describe
    printed = dict(zip(names, isolated_map(host.probes.printed, names), strict=True))
    descriptions = isolated_map(
        lambda name: describe(name, kinds[name], helps.get(name), printed[name]), names
    )
    return [dataclasses.asdict(found) for found in descriptions if found]
