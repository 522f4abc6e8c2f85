"""``mlir-passes list``: searches the passes and pipelines."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence

from ....engine.descriptions import python_descriptions
from ....host.catalogue.listing import describe_all
from ...console.errors import CommandError, nearest
from ...console.flags import Command
from ...loading import hosting

LIST = Command(
    "list",
    "[WORD]... [flags]",
    "Lists the passes and pipelines that have each WORD in their name or summary.",
    hosting.HOST_FLAGS,
    positional=(0, sys.maxsize),
)
_NAME_COLUMN = 44


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = LIST.parse(argv)
    host, _ = hosting.load(arguments)
    known = {each.name: each for each in describe_all(host)} | python_descriptions()
    words = [_plain(word) for word in arguments.positional]
    found = [
        each
        for name, each in sorted(known.items())
        if all(word in _plain(f"{name} {each.summary}") for word in words)
    ]
    if not found:
        query = " ".join(arguments.positional)
        raise CommandError(f"no pass of {host.package} matches '{query}'{nearest(query, known)}")
    width = min(max(len(each.name) for each in found), _NAME_COLUMN)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for each in found:
        summary = " ".join(each.summary.split())
        line = f"{each.name:{width}}  {each.kind:8}  {summary}".rstrip()
        print(line if len(line) <= columns else f"{line[: columns - 3]}...")
    return 0


def _plain(text: str) -> str:
    """So that a pass ID, such as ``ONE_SHOT``, finds its pass too."""
    return text.lower().replace("_", "-")
