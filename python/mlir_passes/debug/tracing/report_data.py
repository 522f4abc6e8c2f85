"""What the HTML report's scripts are given. Each distinct state of the IR is stored once."""

from __future__ import annotations

import base64
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ...display.diff.compare import Listing, Run, compare
from ...display.diff.ir_text import operation_of
from ...display.diff.unified import INVISIBLE
from ...trials.snapshot import ClonedSnapshot, Form, Snapshot, form_for
from .culprits import culprit_lines
from .op_lines import Placed, place
from .origins import Origins, carried
from .record import Record, TraceStep

_LONGEST_COPIED_LINE = 1_000_000


def report_data(trace: Record, on_step: Callable[[str], object] | None) -> dict[str, Any]:
    """The data. `on_step` is called with each step's label, before the work on it."""
    content = _Content(trace._start, trace.error)
    stages: list[str] = []
    for depth, title, step in trace._outline():
        del stages[depth:]
        if step is None:
            stages.append(title)
            continue
        if on_step is not None:
            on_step(step.label)
        content.add(step, title, stages.copy())
    return {
        "summary": trace._summary(),
        "error": trace._error_text(),
        "invisible": INVISIBLE,
        "steps": content.steps,
        "listings": content.listings,
        "functions": list(content.functions),
        "origins": _packed(as_json(content.origins.names)),
    }


class _Printed(NamedTuple):
    snapshot: Snapshot
    form: Form
    listing: Listing


class _Content:
    def __init__(self, start: Snapshot, error: Exception | None) -> None:
        self.steps: list[dict[str, Any]] = []
        self.listings: list[dict[str, Any]] = []
        self.functions: dict[str, int] = {}
        self.origins = Origins()
        self._error = error
        self._stored: dict[Snapshot, tuple[Form, int]] = {}
        """How each snapshot was last stored, and as which listing."""
        self._latest: _Printed | None = None
        self._listing(start, form_for(start, start))
        blank = {"text": "", "stages": [], "seconds": 0, "before": 0, "after": 0}
        self.steps.append({"label": "(input)", "title": "Input", **blank})

    def add(self, step: TraceStep, title: str, stages: list[str]) -> None:
        entry: dict[str, Any] = {
            "label": step.label,
            "title": title,
            "text": step._text,
            "stages": stages,
            "seconds": step.seconds,
            "changed": step.changed,
            "failed": step.failed,
            "inside": len(step._inner),
        }
        if step._before is not step._after:
            form = form_for(step._before, step._after)
            old, new = self._listing(step._before, form), self._listing(step._after, form)
            runs = compare(old, new)
            if not isinstance(step._after, ClonedSnapshot):
                self._carry_origins(step, runs, len(new.lines))
            entry["runs"] = _packed(as_json(runs))
            entry["functions"] = sorted({self.functions[name] for name in _touched(old, new, runs)})
            if step.failed and isinstance(step._after, ClonedSnapshot):
                self._mark_failure(step, entry, old, new)
        entry.update(before=self._stored[step._before][1], after=self._stored[step._after][1])
        self.steps.append(entry)

    def _carry_origins(self, step: TraceStep, runs: list[Run], count: int) -> None:
        """The text of a pass inside a host's pipeline has no locations."""
        old, new = (self.listings[self._stored[each][1]] for each in (step._before, step._after))
        lines = json.loads(zlib.decompress(base64.b64decode(old["origins"])))
        new["origins"] = _packed(as_json(carried(lines, runs, count)))

    def _mark_failure(self, step: TraceStep, entry: dict[str, Any], *sides: Listing) -> None:
        """Notes the failure's lines on each side, as the pass may have erased the operation."""
        assert self._error is not None
        old, new = (
            culprit_lines(self._error, list(place(snapshot.operation(), listing.lines)))
            for snapshot, listing in zip((step._before, step._after), sides, strict=True)
        )
        entry["culprits"] = [[] if new else old, new]
        # The text of a pass inside has no locations, so its lines are found through the diff.
        for inner, its_entry in zip(reversed(step._inner), reversed(self.steps), strict=False):
            if inner.failed:
                runs = compare(sides[1], Listing(inner._after.short_text()))
                same = (run for run in runs if run.kind != "changed")
                moved = [n - r.old + r.new for r in same for n in new if r.old <= n < r.old_stop]
                its_entry["culprits"] = [[], moved]

    def _listing(self, snapshot: Snapshot, form: Form) -> Listing:
        if self._latest is None or self._latest[:2] != (snapshot, form):
            text = snapshot.short_text(form)
            self._latest = _Printed(snapshot, form, Listing(text))
            if self._stored.get(snapshot, (None,))[0] != form:
                self._stored[snapshot] = form, len(self.listings)
                self.listings.append(self._describe(snapshot, self._latest.listing, text))
        return self._latest.listing

    def _describe(self, snapshot: Snapshot, listing: Listing, text: str) -> dict[str, Any]:
        root = snapshot.operation()
        placed = _as_spelled(listing.lines) if root is None else list(place(root, listing.lines))
        names: list[list[str]] = [[] for _ in listing.lines]
        for each in placed[1:]:
            names[each.line].append(each.name)
        sections = {
            self.functions.setdefault(name, len(self.functions)): (
                start,
                stop,
                list(Counter(op for line in names[start:stop] for op in line).items()),
            )
            for name, start, stop in listing.sections
        }
        unspelled = [(p.line, p.name, p.spelled) for p in placed if p.spelled != p.name]
        # A diff shows a very long line cut short.
        whole = enumerate(zip(text.split("\n"), listing.lines, strict=False))
        long = {number: line for number, (line, shown) in whole if line != shown}
        uncut = {n: line for n, line in long.items() if len(line) <= _LONGEST_COPIED_LINE}
        located = placed if isinstance(snapshot, ClonedSnapshot) else []
        origins = self.origins.of(located, len(listing.lines), is_input=not self.listings)
        return {
            "origins": _packed(as_json(origins)),
            "text": _packed("\n".join(listing.lines)),
            "ops": list(snapshot.op_counts.items()),
            "sections": _packed(as_json(sections)),
            "unspelled": _packed(as_json(unspelled)),
            "uncut": _packed(as_json(uncut)),
            "cut": len(long) - len(uncut),
            "elided": text.count("dense_resource<"),
        }


def _as_spelled(lines: Sequence[str]) -> list[Placed]:
    """What can be told of the operations in text that does not parse."""
    names = enumerate(map(operation_of, lines))
    return [Placed(None, name, number, name) for number, name in names if name]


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


def as_json(value: object) -> str:
    """Compact JSON."""
    return json.dumps(value, separators=(",", ":"))


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()
