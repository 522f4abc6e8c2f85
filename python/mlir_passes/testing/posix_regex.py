"""Translates LLVM's regular expressions (POSIX extended) into Python's.

They look alike and differ: ``[[:digit:]]`` is a class, ``\\d`` is the letter d, a backslash in
brackets is itself, and ``a*?`` is a mistake. And Python's backtrack, so a search has a time limit.
"""

from __future__ import annotations

import re
import signal
import threading

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_WORD_EDGES = {"[[:<:]]": r"\b(?=\w)", "[[:>:]]": r"\b(?<=\w)"}
_BOUND = re.compile(r"\{([0-9]{1,3})(?:,([0-9]{0,3}))?\}")
_CLASS = re.compile(r"\[:([a-z]{1,6}):\]")
_MOST_REPEATS = 255
_DEEPEST = 50  # Python compiles groups recursively.
_MOST_SECONDS = 1


class RegexError(ValueError):
    """The expression is not valid, or cannot be searched for in time."""


def search(pattern: re.Pattern[str], text: str) -> bool:
    """Whether `text` has a match. The limit counts processor time, so load does not bring it on."""
    if threading.current_thread() is not threading.main_thread():  # Signals cannot reach it.
        return bool(pattern.search(text))

    def give_up(*_: object) -> None:
        raise RegexError(
            f"the regex took over {_MOST_SECONDS} s on a message of {len(text)} bytes: "
            "remove repetitions that can match the same text, as in '(a+)+' or '.*.*'"
        )

    previous = signal.signal(signal.SIGVTALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SECONDS)
        return bool(pattern.search(text))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def translate(pattern: str) -> str:
    """The Python pattern that means `pattern` under `re.DOTALL` and `re.ASCII`."""
    out: list[str] = []
    depth = index = 0
    repeatable = False
    while index < len(pattern):
        char = pattern[index]
        index += 1
        if char in "*+?" or (char == "{" and "0" <= pattern[index : index + 1] <= "9"):
            if not repeatable:
                raise RegexError(f"'{char}' has nothing to repeat")
            text, index = _bound(pattern, index - 1) if char == "{" else (char, index)
            out.append(text)
            repeatable = False
            continue
        repeatable = char not in "(|^"
        if char in "|)" and (out[-1:] == ["|"] or (char == "|" and out[-1:] in ([], ["("]))):
            raise RegexError("an alternative is empty")
        depth += (char == "(") - (char == ")")
        if not 0 <= depth <= _DEEPEST:
            raise RegexError("parentheses not balanced" if depth < 0 else "nested too deeply")
        if char == "[":
            text, index = _brackets(pattern, index)
        elif char == "\\":
            text, index = _escape(pattern[index : index + 1]), index + 1
        elif char == "$":
            text = r"(?:\Z)"
        else:
            text = char if char in "()|^." else re.escape(char)
        out.append(text)
    if depth:
        raise RegexError("parentheses not balanced")
    if out[-1:] in ([], ["|"]):
        raise RegexError("an alternative is empty")
    return "".join(out)


def _escape(char: str) -> str:
    if not char:
        raise RegexError("it ends in a backslash")
    return f"(?:\\{char})" if "1" <= char <= "9" else re.escape(char)


def _bound(pattern: str, index: int) -> tuple[str, int]:
    bound = _BOUND.match(pattern, index)
    if not bound or not int(bound[1]) <= int(bound[2] or bound[1]) <= _MOST_REPEATS:
        raise RegexError("a repetition count is not valid")
    return bound[0], bound.end()


def _brackets(pattern: str, index: int) -> tuple[str, int]:
    """Translates the bracket expression whose ``[`` is just before `index`."""
    if edge := _WORD_EDGES.get(pattern[index - 1 : index + 6]):
        return f"(?:{edge})", index + 6
    negated = pattern.startswith("^", index)
    index += negated
    items: list[str] = []
    while index < len(pattern):
        low, dash, high = list(pattern[index : index + 3].ljust(3, "]"))
        if low == "]" and items:
            return f"[{'^' * negated}{''.join(items)}]", index + 1
        if pattern.startswith("[:", index):
            named = _CLASS.match(pattern, index)
            if not named or named[1] not in _CLASSES:
                raise RegexError("a character class is unknown")
            items.append(_CLASSES[named[1]])
            index = named.end()
        elif dash == "-" and high != "]":
            if low > high:
                raise RegexError(f"the range {low}-{high} is backwards")
            items.append(f"{re.escape(low)}-{re.escape(high)}")
            index += 3
        else:
            items.append(re.escape(low))
            index += 1
    raise RegexError("brackets not balanced")
