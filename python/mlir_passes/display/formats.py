"""Pieces shared by the displays for terminals and notebooks."""

from __future__ import annotations

import io
import os
import traceback
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from ..instruments.table import one_line

if TYPE_CHECKING:
    from rich.table import Table

# Notebooks have light and dark themes, and may drop style sheets: so these are inline styles, in
# colours that read on either background.
MONO = "font-family:ui-monospace,Menlo,Consolas,monospace;font-size:12px"
DIM = "opacity:0.65"
BAD = "color:#e5484d"
_BACKGROUNDS = {"+": "rgba(46,160,67,.18)", "-": "rgba(248,81,73,.18)", "@": "rgba(84,140,255,.14)"}
_MOST_LINES = 1000
NOTEBOOK_OPS = 20_000
"""How much IR a notebook prints without being asked."""


def plural(count: int, noun: str) -> str:
    """`3 steps`, `1 step`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """A time, to about three digits."""
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def op_changes(before: Counter[str], after: Counter[str]) -> dict[str, int]:
    """By how much each operation's count changed, the largest change first."""
    changes = [(name, after[name] - before[name]) for name in sorted(before.keys() | after.keys())]
    return dict(sorted((c for c in changes if c[1]), key=lambda change: -abs(change[1])))


def describe_changes(changes: Mapping[str, int], limit: int = 3) -> str:
    """`-2 arith.addi, +1 arith.muli, 4 more`."""
    parts = [f"{by:+,} {name}" for name, by in changes.items()]
    return ", ".join(
        parts if len(parts) <= limit else [*parts[:limit], f"{len(parts) - limit} more"]
    )


def text_table(heads: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> Table:
    """A table of rows and their styles. A head that starts with `>` is aligned to the right."""
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for head in heads:
        table.add_column(
            head.lstrip(">"), justify="right" if head[:1] == ">" else "left", overflow="fold"
        )
    for cells, style in rows:
        table.add_row(*(Text(one_line(cell)) for cell in cells), style=style)
    return table


def plain(renderable: object) -> str:
    """What `rich` would print, without colour and without wrapping."""
    from rich.console import Console

    stream = io.StringIO()
    Console(file=stream, width=10_000, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())


def html_table(heads: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> str:
    """As `text_table`, but the cells are markup and the styles are CSS."""
    cell = "vertical-align:top;padding:2px 8px;text-align:"
    styles = [cell + ("right;white-space:nowrap" if h[:1] == ">" else "left") for h in heads]

    def row(tag: str, cells: Sequence[str], style: str) -> str:
        line = "".join(
            f'<{tag} style="{s}">{c}</{tag}>' for s, c in zip(styles, cells, strict=False)
        )
        return f'<tr style="{style}">{line}</tr>'

    body = "".join(row("td", cells, style) for cells, style in rows)
    head = row("th", [head.lstrip(">") for head in heads], "")
    style = "table-layout:auto;margin-left:0"
    return f'<table style="{style}"><thead>{head}</thead><tbody>{body}</tbody></table>'


def html_text(text: str, style: str = "") -> str:
    """`text` as a preformatted block."""
    return f'<pre style="{MONO};white-space:pre-wrap;margin:4px 0;{style}">{escape(text)}</pre>'


def html_ir(lines: Sequence[str], *, is_diff: bool = False) -> str:
    """Lines of IR, or of a diff of it, in colour."""
    from mlir_pygments import MLIRLexer
    from pygments.token import Keyword, Literal, Name  # type: ignore[import-untyped]

    colours = {
        **dict.fromkeys((Name.Namespace, Name.Function), "#9a6ae0"),
        **dict.fromkeys((Name.Variable, Name.Label), "#3b86d8"),
        **dict.fromkeys((Name.Type, Keyword.Type), "#1a9690"),
        **dict.fromkeys((Literal.Number, Literal.String), "#c2731c"),
    }
    lexer, rows = MLIRLexer(), []
    for line in lines[:_MOST_LINES]:
        markup = "".join(
            f'<span style="color:{colours[kind]}">{escape(text)}</span>'
            if kind in colours and not line.startswith("@@")
            else escape(text)
            for _, kind, text in lexer.get_tokens_unprocessed(line)
        )
        background = _BACKGROUNDS.get(line[:1]) if is_diff else None
        rows.append(
            f'<span style="display:block;background:{background or "none"}">{markup}</span>'
        )
    if len(lines) > _MOST_LINES:
        rest = plural(len(lines) - _MOST_LINES, "more line")
        rows.append(f'<span style="{DIM}">… {rest}; print() shows them</span>')
    style = f"{MONO};white-space:pre-wrap;text-align:left;max-height:40em;overflow:auto"
    return f'<pre style="{style};margin:4px 0;background:none">{"".join(rows)}</pre>'


def html_details(summary: str, body: str) -> str:
    """Markup that is folded away behind `summary`."""
    style = "cursor:pointer;display:list-item"
    return f'<details><summary style="{style}">{summary}</summary>{body}</details>'


def user_traceback(error: BaseException) -> str:
    """The traceback of `error` from the first frame outside the library on."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame = error.__traceback__
    while frame and frame.tb_frame.f_code.co_filename.startswith(package):
        frame = frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frame)).rstrip()
