"""What `mlir-passes opt` adds to the start of a process, which a test suite pays for each file."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Row, arithmetic, compare, duration

SCRIPT = """
import sys
from mlir import ir
from mlir.passmanager import PassManager

def count(op, pass_):
    op.attributes["bench.count"] = ir.Attribute.parse(str(len(op.regions[0].blocks[0].operations)))

with ir.Context(), ir.Location.unknown():
    module = ir.Module.parse(open(sys.argv[1]).read())
    manager = PassManager("builtin.module")
    manager.add({item})
    manager.run(module.operation)
    print(module)
"""

PASSES = """
from mlir import ir
import mlir_passes as mp

@mp.python_pass
def count(op):
    op.attributes["bench.count"] = ir.Attribute.parse(str(len(op.regions[0].blocks[0].operations)))
"""


def measure() -> Iterator[Row]:
    """The command against a script that only imports the host and runs the same pass."""
    with tempfile.TemporaryDirectory() as folder:
        program, passes = Path(folder, "small.mlir"), Path(folder, "my_passes.py")
        program.write_text(arithmetic(50, per_function=50))
        passes.write_text(PASSES)
        # Both get the cached bytecode that an installed package has.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}

        def python(*words: object) -> Callable[[None], bytes]:
            command = [sys.executable, *map(str, words)]
            return lambda _: subprocess.check_output(command, env=environment)

        for name, item, flags in (
            ("a native pass", "'canonicalize'", ["-canonicalize"]),
            ("a Python pass", "count", ["--load", passes, "-count", "-verify-diagnostics"]),
        ):
            ours = python("-m", "mlir_passes", "opt", "--host", "mlir", program, *flags)
            theirs = python("-c", SCRIPT.format(item=item), program)
            assert ours(None) == theirs(None)
            command, script = compare(ours, theirs, rounds=11)
            detail = f"{duration(command)} - {duration(script)}, or {command / script:.2f}x"
            title = f"mlir-passes opt with {name}, beyond a bare script"
            yield Row(title, command - script, detail, at_most=0.15, unit="s")
