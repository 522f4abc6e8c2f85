"""Pieces shared by the displays for terminals and notebooks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape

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


def one_line(text: str) -> str:
    """`text` with control characters escaped. A Python pass may be called anything."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def html_bar(share: float, width: str) -> str:
    """A bar filled to `share`. Styles are inline, in colours for light and dark themes."""
    fill = f"linear-gradient(90deg,#4e8fe0 {share:.1%},#8883 0)"
    return f'<span style="display:inline-block;width:{width};height:.7em;background:{fill}"></span>'
