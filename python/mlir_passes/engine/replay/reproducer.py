"""Writing a run's input and pipeline in MLIR's reproducer format."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ...host import Host
from ...ir.defined.table import dialects_in
from ...ir.structure import parent_of
from ...model.errors import PassFailure, add_note
from ...model.ir import Operation
from ...model.steps.actions import PythonPass, Registered
from ...model.steps.data import all_steps, print_nested
from ...model.steps.nesting import MODULE
from ..planning.kind import PlannedStep
from .references import as_text, home_of, is_written_out


def _string_literal(text: str) -> str:
    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"

    return '"{}"'.format("".join(map(escape, text.encode(errors="backslashreplace"))))


def write_reproducer(
    file: BinaryIO, host: Host, root: Operation, steps: Sequence[PlannedStep], verify: bool
) -> None:
    """Writes the operation as it is now, and the steps as a resource."""
    # A tool reads any other operation into a module of its own.
    outer = () if root.name == MODULE else (root.name,)
    elements = print_nested((outer + b.nesting, b.text or as_text(b.step)) for b in steps)
    threaded = host.backend.is_threaded(root.context)
    # A nested operation is printed without its aliases and resources, but a copy has them.
    copy = root if parent_of(root) is None else host.clone(root)
    copy.operation.print(file=file, binary=True, enable_debug_info=True)
    file.write(
        "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
        f"      pipeline: {_string_literal(f'{MODULE}({elements})')},\n"
        f"      disable_threading: {str(not threaded).lower()},\n"
        f"      verify_each: {str(verify).lower()}\n"
        "    }\n  }\n#-}\n".encode()
    )


def _replay_flags(root: Operation, steps: Sequence[PlannedStep]) -> list[str]:
    """What a replay needs: a `--load` for each module that defines a dialect or a pass."""
    names = [each.view.__module__ for each in dialects_in(root.context).values()]
    for step in all_steps(planned.step for planned in steps):
        if isinstance(step.action, Registered):
            names.append(step.action.module)
        elif isinstance(step.action, PythonPass) and not is_written_out(step.action.run):
            names.append(home_of(step.action.run))
    words = []
    for name in dict.fromkeys(names):
        module = sys.modules.get(name)
        path, spec = getattr(module, "__file__", None), getattr(module, "__spec__", None)
        if path and os.path.isfile(path) and not name.startswith("mlir_passes."):
            # A module of a package may have relative imports.
            words += ["--load", spec.name if spec and spec.parent else path]
    return words + ["--allow-unregistered-dialect"] * root.context.allow_unregistered_dialects


def advise(error: Exception, path: Path, host: Host, flags: Sequence[str]) -> None:
    """Adds to `error` the command that replays it."""
    words = ["mlir-passes", "opt", "--host", host.package, *flags, "--run-reproducer", str(path)]
    advice = f"to replay this failure: {shlex.join(words)}"
    if isinstance(error, PassFailure) and error.reproducer is None:
        error.reproducer = path
        error.args = (f"{error}\n{advice}",)
    else:
        add_note(error, advice)


@contextmanager
def reproducer(
    host: Host, root: Operation, steps: Sequence[PlannedStep], verify: bool, folder: str
) -> Iterator[None]:
    """Writes a reproducer first, so that it survives a crash, and removes it if all goes well."""
    os.makedirs(folder, exist_ok=True)
    path = Path(folder, f"reproducer-{os.urandom(6).hex()}.mlir").absolute()
    flags = _replay_flags(root, steps)
    keep = False
    try:
        with path.open("wb") as file:
            write_reproducer(file, host, root, steps, verify)
        try:
            yield
        except Exception as error:
            keep = True
            advise(error, path, host, flags)
            raise
    finally:
        if not keep:
            path.unlink(missing_ok=True)
