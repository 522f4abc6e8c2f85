"""A pipeline as the host sees it, laid out as ``mlir-opt --dump-pass-pipeline`` does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...engine.planning.kind import PlannedStep
from ...host import Host
from ...host.internals.forking import die_quietly, isolated_map
from ...model.steps.data import print_nested


def printed_by_host(host: Host, texts: Sequence[str]) -> list[str | None]:
    """Each native pass with all its options, or the passes of a pipeline; `None` if it fails."""

    def printed(text: str) -> str:
        die_quietly()
        return host.probes.printed(text)

    # Printing some passes aborts, so it happens in a child, which needs none of our threads.
    return isolated_map(printed, texts)


def dump(host: Host, anchor: str, steps: Sequence[PlannedStep]) -> str:
    """The text of ``--dump-pass-pipeline``."""
    native = [planned.text for planned in steps if planned.text]
    printed = dict(zip(native, printed_by_host(host, native), strict=True))
    elements = print_nested(
        (planned.nesting, printed.get(planned.text) or planned.step.text()) for planned in steps
    )
    count = sum(not line.startswith((" ", ")")) for line in laid_out(elements))
    body = "".join(f"{line}\n" for line in laid_out(f"{anchor}({elements})"))
    return f"Pass Manager with {count} passes:\n{body}"


def laid_out(text: str) -> Iterator[str]:
    """The lines of pipeline text, with one pass on each and its nests indented."""
    depth = braces = 0
    line = ""
    for part in re.split(r"([(){},])", text):
        braces += (part == "{") - (part == "}")
        if part == ")" and not braces:
            if line:
                yield "  " * depth + line
            depth, line = depth - 1, ""
        line += part
        if part in ("(", ",") and not braces:
            yield "  " * depth + line
            depth, line = depth + (part == "("), ""
    if line:
        yield line
