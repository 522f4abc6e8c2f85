"""What is known about a pass, and the help text made from it."""

from __future__ import annotations

import keyword
import textwrap
from dataclasses import dataclass

from ..internals.wording import Kind


@dataclass(frozen=True)
class OptionDescription:
    """One option of a pass or of a registered pipeline."""

    name: str
    """As pipeline text spells it."""
    type: str
    """``bool``, ``int``, ``float``, ``str``, or ``list[...]`` of one. An enum is a ``str``."""
    default: str | None = None
    """As pipeline text spells it; `None` where there is none, or the host does not tell."""
    choices: tuple[str, ...] = ()
    """An enum's values, where the host tells them."""
    summary: str = ""

    @property
    def keyword(self) -> str:
        """The keyword argument that sets it, when a pass ID is called."""
        word = self.name.replace("-", "_")
        return f"{word}_" if keyword.iskeyword(word) else word


@dataclass(frozen=True)
class PassDescription:
    """A pass or a registered pipeline, as far as its host tells."""

    name: str
    kind: Kind
    summary: str = ""
    anchor: str | None = None
    """The operation that it is restricted to, if any."""
    options: tuple[OptionDescription, ...] = ()
    complete: bool = True
    """Whether `options` holds every option. Some hosts do not tell a pipeline's."""

    def render(self) -> str:
        """The text that `help` shows."""
        heading = f"{self.name}: {self.summary}" if self.summary else self.name
        anchor = self.anchor or "not restricted to one operation"
        lines = [*_wrap(heading, 0, 4), "", f"Kind: {self.kind}", f"Anchor: {anchor}"]
        if self.options:
            lines.append("Options:" if self.complete else "Options (there may be more):")
        else:
            lines.append("Options: none" if self.complete else "Options: the host does not tell")
        for option in self.options:
            lines.extend(_option_lines(option))
        return "\n".join(lines)


def _option_lines(option: OptionDescription) -> list[str]:
    line = f"    {option.name}: {option.type}"
    if option.default is not None:
        line += " = " + (option.default or '""')
    paragraphs = [option.summary]
    if option.choices:
        paragraphs.append("One of: " + ", ".join(option.choices))
    return [line, *(part for paragraph in paragraphs for part in _wrap(paragraph, 8, 8))]


def _wrap(text: str, first_indent: int, indent: int) -> list[str]:
    return textwrap.wrap(
        text,
        width=88,
        initial_indent=" " * first_indent,
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
