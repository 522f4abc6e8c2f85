"""Writing a run's input and pipeline in MLIR's reproducer format."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..host import Host
from ..model.actions import Registered
from ..model.errors import PassFailure
from ..model.nesting import MODULE
from ..model.step import print_nested
from ..model.targets import inner_steps
from .binding import Bound
from .calls import add_note


def _string_literal(text: str) -> str:
    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"

    return '"{}"'.format("".join(map(escape, text.encode(errors="backslashreplace"))))


def write_reproducer(
    path: Path, host: Host, root: Any, steps: Sequence[Bound], verify: bool
) -> None:
    """Writes the operation as it is now, and the steps as a resource."""
    # A tool reads any other operation into a module of its own.
    outer = () if root.name == MODULE else (root.name,)
    elements = print_nested((outer + b.nesting, b.text or b.step._text()) for b in steps)
    threaded = host.backend.is_threaded(root.context)
    with path.open("wb") as file:
        # A nested operation cannot use aliases or resources, but a copy of it can.
        (root if not outer else host.clone(root)).print(
            file=file, binary=True, enable_debug_info=True
        )
        file.write(
            "\n{-#\n  external_resources: {\n    mlir_reproducer: {\n"
            f"      pipeline: {_string_literal(f'{MODULE}({elements})')},\n"
            f"      disable_threading: {str(not threaded).lower()},\n"
            f"      verify_each: {str(verify).lower()}\n"
            "    }\n  }\n#-}\n".encode()
        )


def replay_command(path: Path, host: Host, steps: Sequence[Bound]) -> str:
    """The command that runs a reproducer, with a `--load` for each file that defines a pass."""
    words = ["mlir-passes", "opt", "--host", host.package]
    parts = (part for bound in steps for part in (bound.step, *inner_steps(bound.step)))
    modules = (part._action.module for part in parts if isinstance(part._action, Registered))
    for module in dict.fromkeys(modules):
        source = getattr(sys.modules.get(module), "__file__", None)
        if source and not module.startswith("mlir_passes."):
            words += ["--load", source]
    return shlex.join([*words, "--run-reproducer", str(path)])


@contextmanager
def reproducer(
    host: Host, root: Any, steps: Sequence[Bound], verify: bool, folder: str
) -> Iterator[None]:
    """Writes a reproducer first, so that it survives a crash, and removes it if all goes well."""
    os.makedirs(folder, exist_ok=True)
    path = Path(folder, f"reproducer-{os.urandom(6).hex()}.mlir").absolute()
    keep = False
    try:
        write_reproducer(path, host, root, steps, verify)
        try:
            yield
        except Exception as error:
            keep = True
            advice = f"to replay this failure: {replay_command(path, host, steps)}"
            if isinstance(error, PassFailure) and error.reproducer is None:
                error.reproducer = path
                error.args = (f"{error}\n{advice}",)
            else:
                add_note(error, advice)
            raise
    finally:
        if not keep:
            path.unlink(missing_ok=True)
