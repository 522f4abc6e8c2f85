"""``--run-reproducer``: reading the pipeline and settings that are stored in the input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...engine.replay.references import restore
from ...model.pipeline import Pipeline
from ..console.errors import CommandError, say
from .resources import string_value

if TYPE_CHECKING:
    from .job import Input, Job

_SWITCHES = (b"disable_threading", b"verify_each")


def take_reproducer(job: Job, parsed: Input) -> tuple[Pipeline | None, bool | None]:
    """Removes the reproducer from the input, and returns its pipeline and its ``verify_each``."""
    entries = parsed.resources.pop(b"mlir_reproducer", {})
    where = f"the reproducer in '{job.source.name}'"
    for key, value in entries.items():
        if key != b"pipeline" and key not in _SWITCHES:
            raise CommandError(f"{where} has the unknown key '{key.decode(errors='replace')}'")
        if (value in (b"true", b"false")) != (key in _SWITCHES):
            expected = "true or false" if key in _SWITCHES else "a string"
            raise CommandError(f"in {where}, '{key.decode()}' must be {expected}")
    switches = {key: entries[key] == b"true" for key in _SWITCHES if key in entries}
    verify = switches.get(b"verify_each")
    if switches.get(b"disable_threading"):
        parsed.context.enable_multithreading(False)
    if b"pipeline" not in entries:
        if job.source.is_bytecode:
            raise CommandError("--run-reproducer is not supported for bytecode")
        say("warning", f"--run-reproducer: '{job.source.name}' holds no pipeline")
        return None, verify
    pipeline = restore(Pipeline.parse(string_value(entries[b"pipeline"])), job.modules)
    if pipeline.anchor not in ("any", parsed.op.operation.name):
        raise CommandError(
            f"{where} runs on '{pipeline.anchor}', not on '{parsed.op.operation.name}': "
            "replay it with --no-implicit-module"
        )
    return pipeline, verify
