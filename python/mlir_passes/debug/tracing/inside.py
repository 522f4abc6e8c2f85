"""The passes inside one native run, as steps of a trace.

The host prints only the operation that a pass ran on. Putting that text in its place in the whole
gives the IR after each pass, with no need to take the pipeline apart or to turn threads off.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ...display.diff import ir_text
from ...host.internals.pass_dumps import UNNAMED, read_pass_runs
from ...ir.text import in_custom_syntax
from ...trials.snapshot import ClonedSnapshot, Snapshot, TextSnapshot
from .record import TraceStep

_LONGEST_SYMBOL = 220  # A file name holds 255 bytes, and the operation's name comes first.


def unusable_symbol(before: ClonedSnapshot) -> str | None:
    """A symbol that MLIR would make a folder of, and that is not fit to be a folder's name."""
    for line in before.short_text().split("\n"):
        name = ir_text.symbol_of(line) if line.endswith("{") else None
        if name and ("/" in name or "\0" in name or len(name.encode()) > _LONGEST_SYMBOL):
            return name
    return None


def steps_inside(step: TraceStep, before: ClonedSnapshot, directory: str) -> tuple[TraceStep, ...]:
    """The passes that `step` ran, from the dumps that it left in `directory`."""
    steps = []
    state: Snapshot = before
    lines = before.short_text().rstrip("\n").split("\n")
    context = before.operation().context
    unlisted: dict[str, float] = defaultdict(float)
    for run in read_pass_runs(directory):
        previous = state
        texts = {path: in_custom_syntax(text, context) for path, text in run.texts.items()}
        if texts and (spliced := _splice(lines, texts)) != lines:
            lines = spliced
            state = TextSnapshot("\n".join(lines), before)
        elif not run.finished:  # The pass's next row gets the time.
            unlisted[run.name] += run.seconds
            continue
        stages, seconds = (*step.stages, step.label), run.seconds + unlisted.pop(run.name, 0)
        steps.append(TraceStep(run.name, stages, seconds, run.failed, run.name, previous, state))

    # Passes on several threads add up to more than the step took.
    total = sum(inner.seconds for inner in steps)
    scale = step.seconds / total if total > step.seconds else 1
    totals, seen = Counter(inner.label for inner in steps), Counter[str]()
    for index, inner in enumerate(steps):
        seen[inner.label] += 1
        number = f"#{seen[inner.label]}" if totals[inner.label] > 1 else ""
        label = f"{step.label}/{inner.label}{number}"
        steps[index] = replace(inner, label=label, seconds=inner.seconds * scale)
    return tuple(steps)


def _splice(lines: list[str], texts: Mapping[tuple[str, ...], str]) -> list[str]:
    """The operation on `lines`, with the operations at these paths replaced."""
    if () in texts:
        margin = " " * ir_text.indent_of(lines[0])
        new = ir_text.without_aliases(texts[()]).split("\n")
        # Whether an operation's name has its dialect depends on the operation around it.
        spelled, alone = ir_text.operation_of(lines[0]), ir_text.operation_of(new[0])
        if spelled and alone and new[0].startswith(alone):
            new[0] = spelled + new[0].removeprefix(alone)
        return [margin + line if line else line for line in new]

    by_folder: defaultdict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for path, text in texts.items():
        by_folder[path[0]][path[1:]] = text
    # The text may leave out an operation's dialect: `module` is in `builtin_module_...`.
    folders = {folder.partition("_")[2]: folder for folder in by_folder}
    folders.update((folder, folder) for folder in by_folder)

    children = []
    start = 1
    while start < len(lines):
        stop = start + 1
        if (name := ir_text.operation_of(lines[start])) is not None:
            stop = ir_text.end_of(lines, start)
            name = f"{name.replace('.', '_')}_{ir_text.symbol_of(lines[start]) or UNNAMED}"
        children.append((folders.get(name or ""), start, stop))
        start = stop

    # Unnamed siblings share a folder, so no dump can be told to be one's.
    claims = Counter(folder for folder, _, _ in children)
    result = lines[:1]
    for folder, start, stop in children:
        child = lines[start:stop]
        result += _splice(child, by_folder[folder]) if folder and claims[folder] == 1 else child
    return result
