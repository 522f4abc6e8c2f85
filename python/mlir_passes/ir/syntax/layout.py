"""Where a format prints spaces. It is where MLIR's would, unless two tokens would then be one."""

from __future__ import annotations

from collections.abc import Sequence

from .attributes import AttrDict
from .elements import Element, Group, Literal


def _is_word(element: Element | None) -> bool:
    """Whether it may start and end with a letter. `None` is the operation's name."""
    return not isinstance(element, Literal) or element.text[0].isalpha() or element.text[0] == "_"


def lay_out(elements: Sequence[Element], last: Element | None = None) -> Element | None:
    """Sets each element's `space`, given the one before them. Returns the last that prints."""
    asked = None
    for each in elements:
        if isinstance(each, Literal) and not each.text:
            asked, each.space = each.space, ""
            continue
        if isinstance(each, Group):
            lay_out(each.otherwise, last)
            each.space, last = "", lay_out(each.then, last)
            last = last if _is_word(last) or _text(last) in ")]>}" else None
        else:
            each.space = _space(last, each, asked)
            last = each
        asked = None
    return last


def _text(element: Element | None) -> str:
    return element.text if isinstance(element, Literal) else "x"


def _space(last: Element | None, element: Element, asked: str | None) -> str:
    before, text = _text(last), _text(element)
    # A type or an attribute would take a `<` for the start of its parameters.
    would_join = _is_word(element) or text in ("...", "->") or (text == "<" and before == "x")
    if isinstance(element, AttrDict) or (_is_word(last) and would_join and (last or text != "<")):
        return " "
    if asked is not None:
        return asked
    if before in ("<", "(", "{", "["):
        return ""
    tight = "<>(){}[]," if _is_word(last) else ">)}],"
    return "" if len(text) == 1 and text in tight else " "
