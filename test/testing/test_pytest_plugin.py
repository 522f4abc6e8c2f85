"""The fixture `mlir_context`, in a user's run of pytest."""

import os
import sys

from command import run
from support import HOST

TESTS = """
import importlib
import sys

import pytest

import mlir_passes as mp


def test_nothing_is_loaded_before_the_fixture_is_used():
    loaded = {{name for name in sys.modules if name.startswith(("mlir", "lit", "numpy", {host!r}))}}
    assert loaded == {{"mlir_passes", "mlir_passes.testing", "mlir_passes.testing.plugin"}}
    importlib.import_module({host!r} + ".ir")


def test_it_is_entered(mlir_context):
    ir = sys.modules[{host!r} + ".ir"]
    assert ir.Module.create().context is mlir_context
    mp.register_pipeline(mp.Pipeline("cse", name="tidy"))


def test_registrations_are_gone():
    with pytest.raises(mp.PipelineError):
        mp.get_pipeline("tidy")
"""


def test_the_fixture(tmp_path):
    (tmp_path / "test_mine.py").write_text(TESTS.format(host=HOST))
    command = [sys.executable, "-m", "pytest", "-p", "mlir_passes.testing.plugin", "--assert=plain"]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = run(command, cwd=tmp_path, env=environment)
    assert "3 passed" in result.out, result.out
