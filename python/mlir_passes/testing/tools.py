"""Finding and running LLVM's FileCheck."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

HOW_TO_INSTALL = "install it with: pip install 'mlir-passes[test]'"


def tool_folders() -> list[str]:
    """The folder of `llvm-testing-tools`' binaries, if it is installed.

    The commands that this package puts on the path start Python first, which takes far longer.
    """
    spec = importlib.util.find_spec("llvm_testing_tools")
    folders = spec.submodule_search_locations if spec else None
    return [os.path.join(folder, "binaries") for folder in folders or ()]


def run_filecheck(
    text: bytes, path: str, flags: Sequence[str], environment: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """Checks `text` against the file at `path`. The status is 1 for a mismatch, 2 for a mistake."""
    search_path = os.pathsep.join([*tool_folders(), *os.get_exec_path(environment)])
    tool = shutil.which("FileCheck", path=search_path)
    if tool is None:
        raise FileNotFoundError(f"LLVM's FileCheck is needed; {HOW_TO_INSTALL}")
    done = subprocess.run([tool, path, *flags], input=text, capture_output=True, env=environment)
    return done.returncode, done.stderr.decode(errors="replace").rstrip()
