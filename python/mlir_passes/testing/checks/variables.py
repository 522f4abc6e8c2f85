"""Names FileCheck's variables after what they stand for, never after MLIR's numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from ...debug.searching.lit_case import LIT_KEYWORDS
from .scanning import Name

_ANY_NAME = "[^ ]+"
_ONLY_A_NAME = "[-[:alnum:]_$.]+"
_NUMBERED = ("ARG", "BB")


class Variables:
    """Defines a variable where its name first appears, and refers to it from then on."""

    def __init__(self, shared: Collection[Name], prefixes: Collection[str]) -> None:
        """`shared` holds the names that appear under several labels."""
        self._shared = shared
        self._prefixes = prefixes
        self._variables: dict[Name, str] = {}
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()

    def start_section(self, *, is_new_chunk: bool) -> None:
        """Frees the variables that are no longer needed, for new names."""
        self._taken = {each for each in self._taken if each.startswith("$") and not is_new_chunk}
        self._counts.clear()

    def is_defined(self, name: Name) -> bool:
        """Whether `pattern` has been asked for `name` before."""
        return name in self._variables

    def pattern(self, name: Name) -> str:
        """The definition or the use of the variable for `name`."""
        sigil = name.spelling[0]
        if name in self._variables:
            return f"{sigil}[[{self._variables[name]}]]"
        # With --enable-var-scope, only a variable that starts with `$` outlives a label.
        scope = "$" if sigil in "#!" or name in self._shared else ""
        self._variables[name] = self._unused(scope, _stem(name))
        return f"{sigil}[[{self._variables[name]}:{_ANY_NAME}]]"

    def _unused(self, scope: str, stem: str) -> str:
        while True:
            count = self._counts[scope + stem]
            self._counts[scope + stem] += 1
            word = f"{stem}_{count}" if count else stem
            if stem in _NUMBERED:
                word = f"{stem}{count}"
            # A colon follows it, so it could be taken for a directive.
            is_directive = word.endswith(LIT_KEYWORDS) or word in self._prefixes
            if scope + word not in self._taken and not is_directive:
                self._taken.add(scope + word)
                return scope + word


def tightened(pattern: str) -> str:
    """`pattern` with captures that stop where a name does, for one that ends within a word."""
    return pattern.replace(f":{_ANY_NAME}]]", f":{_ONLY_A_NAME}]]")


def _stem(name: Name) -> str:
    sigil, word = name.spelling[0], name.spelling[1:]
    if sigil == "^":
        return "BB"
    if sigil in "#!":
        word = word.rstrip("0123456789")
    elif re.fullmatch(r"(?:arg)?\d+", word):
        word = name.op_name.rpartition(".")[2] or "arg"
    else:
        word = re.sub(r"_\d+$", "", word)  # MLIR has added this to tell equal names apart.
    word = re.sub(r"\W", "_", re.sub(r"^c-", "c_minus", word)).upper()
    return word if word[:1].isalpha() else f"V{word}"
