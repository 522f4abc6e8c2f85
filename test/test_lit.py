"""Runs the lit suites: the project's own, and the examples for users."""

import os
import shutil
import subprocess
import sys

import pytest

from defined import needs_func
from support import HOST, ROOT, needs_default_host

pytest.importorskip("lit", reason="needs lit and llvm-testing-tools from PyPI")


def lit(*arguments):
    command = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", *map(str, arguments)]
    environment = {**os.environ, "MLIR_PASSES_TEST_HOST": HOST, "TOY_HOST": HOST}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_ir_tests(tmp_path):
    assert "PASS: " in lit(ROOT / "test" / "lit", f"--param=output={tmp_path}")


@needs_default_host
@pytest.mark.parametrize(("suite", "count"), [("lit", 2), ("fixed", 3)])
def test_the_example_suites(suite, count, tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert lit(examples / suite).count("PASS: ") == count


@needs_func
def test_toy(tmp_path):
    assert lit(shutil.copytree(ROOT / "examples" / "toy", tmp_path / "toy")).count("PASS: ") == 4
