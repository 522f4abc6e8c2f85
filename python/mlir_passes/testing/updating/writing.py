"""From the outputs of a test's RUN lines to the test with its CHECK lines."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ..checks.common import common_lines
from ..checks.directives import Directive, Style, sections_of
from ..checks.scanning import Line, scan
from .errors import CannotUpdate
from .placing import Places
from .prefixes import Conflict, assign, prefixes_of
from .run_lines import Run
from .source import Source


def with_checks(
    source: Source, runs: Sequence[Run], prefixes: tuple[str, ...]
) -> tuple[Source, list[str]]:
    """`source` with CHECK lines for `runs`, and warnings. `prefixes` are all those of the file."""
    places = Places(source)

    def place(group: Sequence[Run], lines: list[Line]) -> dict[int, list[Directive]]:
        style = Style(
            prefixes,
            match_full_lines=any(run.has_flag("match-full-lines") for run in group),
            strict_whitespace=any(run.has_flag("strict-whitespace") for run in group),
        )
        return places.place(sections_of(lines, style), lines[-1].chunk + 1)

    outputs = [scan(run.masked_output) for run in runs]
    placed = [place([run], lines) for run, lines in zip(runs, outputs, strict=True)]
    # The runs of a group get the same lines. Each conflict joins groups, so the loop ends.
    groups: list[tuple[int, ...]] = [(index,) for index in range(len(runs))]
    common: dict[tuple[int, ...], list[Line]] = {}
    while True:
        try:
            comments = assign(runs, placed)
            break
        except Conflict as conflict:
            group = tuple(sorted({each for index in conflict.indices for each in groups[index]}))
            common[group] = functools.reduce(common_lines, (outputs[index] for index in group))
            shared = place([runs[index] for index in group], common[group])
            for index in group:
                groups[index], placed[index] = group, shared

    warnings = [
        warning
        for group, lines in common.items()
        if group in groups
        and (warning := _loss([runs[i] for i in group], [outputs[i] for i in group], lines))
    ]
    return source.with_comments(comments).with_note(prefixes_of(runs)), warnings


def _loss(runs: list[Run], outputs: list[list[Line]], common: list[Line]) -> str | None:
    """Says what goes unchecked because `runs` share their lines, and refuses if that is most."""
    kept, *counts = (
        sum(not line.is_frame and any(map(str.isalnum, line.text)) for line in lines)
        for lines in (common, *outputs)
    )
    if kept == max(counts):
        return None
    numbers = " and ".join(dict.fromkeys(run.where.split()[-1] for run in runs))
    problem = (
        f"the RUN lines at {numbers} share a prefix, but have only {kept} of {max(counts)} lines "
        "of output in common; to check the rest, give each a prefix of its own too, as in "
        "--check-prefixes=CHECK,FIRST"
    )
    if 2 * kept <= min(counts):
        raise CannotUpdate(problem)
    return problem
