"""A trace in the Trace Event format, which Perfetto and `chrome://tracing` read."""

from __future__ import annotations

import json
from typing import Any

from .record import Record


def render(trace: Record) -> str:
    """The steps end to end on one track, inside their stages, with a counter for each dialect.

    The time spent on recording is left out. Times are whole microseconds, so that rounding never
    lets a slice stick out of its parent.
    """
    events: list[dict[str, Any]] = []

    def add(phase: str, name: str, time: int, **fields: Any) -> dict[str, Any]:
        events.append({"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1, **fields})
        return events[-1]

    # A counter keeps its value until it is given another, so a dialect that is gone needs its 0.
    snapshots = [trace._start, *(step._after for step in trace.steps)]
    zeros = {dialect: 0 for snapshot in snapshots for dialect in snapshot.dialect_counts}
    add("M", "process_name", 0, args={"name": trace._title})
    add("M", "thread_name", 0, args={"name": "passes"})
    add("C", "operations", 0, args=zeros | trace._start.dialect_counts)
    now = 0
    stages: list[dict[str, Any]] = []
    for depth, title, step in trace._outline():
        del stages[depth:]
        if step is None:
            stages.append(add("X", title, now, cat="stage", dur=0))
            continue
        args = {"pass": step._text, "changed": step.changed, "operations": step._after.size}
        if step.failed:
            args["error"] = trace._error_text()
        length = max(1, round(step.seconds * 1e6))
        if step._inner:  # Its heading is its slice, and holds the passes inside it.
            whole = stages[-1]
            whole.update(cat="pass", args=args)
            now = max(now, whole["ts"] + length)
        else:
            add("X", title, now, cat="pass", dur=length, args=args)
            now += length
        for stage in stages:
            stage["dur"] = now - stage["ts"]
        if step.changed:
            add("C", "operations", now, args=zeros | step._after.dialect_counts)
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"})
