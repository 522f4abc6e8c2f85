"""A trace as one HTML file. The page's own code is in `assets/`."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from ...display.diff.compare import Listing, Run, compare
from ...display.diff.unified import INVISIBLE
from ...trials.snapshot import Form, Snapshot, form_for
from .record import Record, TraceStep

_SCRIPTS = ("common.js", "chart.js", "highlight.js", "diff.js", "report.js")


def render(trace: Record, on_step: Callable[[str], object] | None = None) -> str:
    """The page. `on_step` is called with each step's label, before the work on it."""
    assets = files(__package__) / "assets"
    style = (assets / "report.css").read_text("utf-8")
    script = "\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    content = _Content(trace._start)
    stages: list[str] = []
    for depth, title, step in trace._outline():
        del stages[depth:]
        if step is None:
            stages.append(title)
            continue
        if on_step is not None:
            on_step(step.label)
        content.add(step, title, stages.copy())
    data = {
        "summary": trace._summary(),
        "error": trace._error_text(),
        "invisible": INVISIBLE,
        "steps": content.steps,
        "listings": content.listings,
        "functions": list(content.functions),
    }
    return Template((assets / "report.html").read_text("utf-8")).substitute(
        title=escape(trace._title),
        data=_json(data).replace("<", "\\u003c"),  # Nothing in it can close its element.
        style=style,
        script=script,
        style_hash=_digest(style),
        script_hash=_digest(script),
    )


class _Content:
    """The page's data. Each distinct state of the IR is printed and stored once."""

    def __init__(self, start: Snapshot) -> None:
        self.steps: list[dict[str, Any]] = []
        self.listings: list[dict[str, Any]] = []
        self.functions: dict[str, int] = {}
        self._numbers: dict[Snapshot, int] = {}
        """The listing that each snapshot was last stored as."""
        self._latest: tuple[Snapshot, Form, Listing] | None = None
        self._forms: dict[Snapshot, Form] = {}
        self._listing(start, form_for(start, start))
        blank = {"text": "", "stages": [], "seconds": 0, "ops": [], "before": 0, "after": 0}
        self.steps.append({"label": "Input", "title": "Input", **blank})

    def add(self, step: TraceStep, title: str, stages: list[str]) -> None:
        entry: dict[str, Any] = {
            "label": step.label,
            "title": title,
            "text": step._text,
            "stages": stages,
            "seconds": step.seconds,
            "changed": step.changed,
            "failed": step.failed,
            "whole": bool(step._inner),
            "ops": list(step._op_changes.items()),
        }
        if step._before is not step._after:
            form = form_for(step._before, step._after)
            old, new = self._listing(step._before, form), self._listing(step._after, form)
            runs = compare(old, new)
            entry["runs"] = _packed(_json(runs))
            entry["functions"] = sorted({self.functions[name] for name in _touched(old, new, runs)})
        entry.update(before=self._numbers[step._before], after=self._numbers[step._after])
        self.steps.append(entry)

    def _listing(self, snapshot: Snapshot, form: Form) -> Listing:
        if self._latest is None or self._latest[:2] != (snapshot, form):
            self._latest = snapshot, form, Listing(snapshot.short_text(form))
        if self._forms.get(snapshot) != form:
            self._forms[snapshot] = form
            self._store(snapshot, self._latest[2])
        return self._latest[2]

    def _store(self, snapshot: Snapshot, listing: Listing) -> None:
        self._numbers[snapshot] = len(self.listings)
        sections = {
            self.functions.setdefault(name, len(self.functions)): (start, stop)
            for name, start, stop in listing.sections
        }
        self.listings.append(
            {
                "text": _packed("\n".join(listing.lines)),
                "sections": _packed(_json(sections)),
                "dialects": list(snapshot.dialect_counts.items()),
            }
        )


def _touched(old: Listing, new: Listing, runs: list[Run]) -> Iterator[str]:
    """The functions that have a changed line, on either side."""
    changes = [run for run in runs if run.kind != "same"]
    for listing, spans in (
        (old, [(run.old, run.old_stop) for run in changes]),
        (new, [(run.new, run.new_stop) for run in changes]),
    ):
        changed = bytearray(len(listing.lines))
        for start, stop in spans:
            changed[start:stop] = b"\1" * (stop - start)
        yield from (s.name for s in listing.sections if changed.find(1, s.start, s.stop) >= 0)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _digest(source: str) -> str:
    """What lets the page's security policy run this source, and nothing else."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
