"""Defining the tests' dialects anew, so that they last only as long as one test."""

import importlib.util
import os
import re
from pathlib import Path

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import FUNC, HOST, ir

SAMPLE = Path(__file__).with_name("sample_dialect.py")

needs_func = pytest.mark.skipif(FUNC != "func.func", reason=f"{HOST} has no func dialect")


def executed(path):
    """The module of a Python file, which is run again each time."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def sample():
    os.environ["MLIR_PASSES_TEST_HOST"] = HOST
    return executed(SAMPLE)


def body(module):
    """The lines inside a module, without indentation."""
    return [line.strip() for line in mp.to_text(module).strip().split("\n")[1:-1]]


def after(pipeline, text):
    module = passes.pipeline(mp.parse(text), pipeline)
    assert body(mp.parse(mp.to_text(module))) == body(module)
    return module


def error_of(text):
    """`line:column: message` of the first error in a text."""
    with pytest.raises(ir.MLIRError) as caught:
        mp.parse(text)
    return re.search(r":(\d+:\d+:) error:(.*)", str(caught.value)).expand(r"\1\2")
