"""A trace as one HTML file. The page's own code is in `assets/`."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from html import escape
from importlib.resources import files
from string import Template

from .record import Record
from .report_data import as_json, report_data

_SCRIPTS = "common listings highlight diff chart steps search trail export address report"


def render(trace: Record, on_step: Callable[[str], object] | None = None) -> str:
    """The page. `on_step` is called with each step's label, before the work on it."""
    assets = files(__package__) / "assets"
    style = (assets / "report.css").read_text("utf-8")
    script = "\n".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS.split())
    data = as_json(report_data(trace, on_step))
    return Template((assets / "report.html").read_text("utf-8")).substitute(
        title=escape(trace._title),
        data=data.replace("<", "\\u003c"),  # Nothing in it can close its element.
        style=style,
        script=script,
        style_hash=_digest(style),
        script_hash=_digest(script),
    )


def _digest(source: str) -> str:
    """What lets the page's security policy run this source, and nothing else."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
