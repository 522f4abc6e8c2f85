"""The markup of every table in a notebook. It is down here because a `Pipeline` shows as one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape


def html_table(
    heads: Sequence[str], rows: Iterable[tuple[Sequence[str], str]], caption: str = ""
) -> str:
    """A row is the markup of its cells, and its CSS. A head with `>` first aligns to the right."""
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
    title = caption and f"<caption>{escape(caption)}</caption>"
    return f'<table style="{style}">{title}<thead>{head}</thead><tbody>{body}</tbody></table>'
