"""``--run-reproducer``: reading the pipeline and settings that are stored in the input."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType

from ...engine.replay.references import restore
from ...model.editing.step_list import StepList
from ...model.ir import Operation
from ...model.pipeline import Pipeline, as_step_list
from ...rewriting.schedules import Schedule
from ..console.errors import CommandError, say
from ..console.source import Source
from .resources import Resources, string_value

KINDS = (Schedule,)
"""The kinds of pass that a reproducer holds whole."""

_SWITCHES = (b"disable_threading", b"verify_each")


def take_reproducer(
    source: Source, root: Operation, resources: Resources, modules: Sequence[ModuleType]
) -> tuple[StepList | None, bool | None]:
    """Removes the reproducer from the input, and returns its pipeline and its ``verify_each``."""
    entries = resources.pop(b"mlir_reproducer", {})
    where = f"the reproducer in '{source.name}'"
    for key, value in entries.items():
        if key != b"pipeline" and key not in _SWITCHES:
            raise CommandError(f"{where} has the unknown key '{key.decode(errors='replace')}'")
        if (value in (b"true", b"false")) != (key in _SWITCHES):
            expected = "true or false" if key in _SWITCHES else "a string"
            raise CommandError(f"in {where}, '{key.decode()}' must be {expected}")
    switches = {key: entries[key] == b"true" for key in _SWITCHES if key in entries}
    verify = switches.get(b"verify_each")
    if switches.get(b"disable_threading"):
        root.context.enable_multithreading(False)
    if b"pipeline" not in entries:
        if source.is_bytecode:
            raise CommandError("--run-reproducer is not supported for bytecode")
        say("warning", f"--run-reproducer: '{source.name}' holds no pipeline")
        return None, verify
    stored = as_step_list(Pipeline.parse(string_value(entries[b"pipeline"])))
    pipeline = restore(stored, modules, KINDS)
    if pipeline.anchor not in ("any", root.name):
        raise CommandError(
            f"{where} runs on '{pipeline.anchor}', not on '{root.name}': "
            "replay it with --no-implicit-module"
        )
    return pipeline, verify
