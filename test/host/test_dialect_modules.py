"""The host is not left to search for the Python module of a dialect that has none."""

import importlib
import sys

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import HOST, ir


class Spy:
    """Sees each search of the import path."""

    def __init__(self):
        self.names = []

    def find_spec(self, name, path, target=None):
        self.names.append(name)


USERS = {
    "found": lambda name: lambda op: [each.opview for each in mp.find(op, name)],
    "matched": lambda name: mp.pattern_pass([mp.pattern(name)(lambda op: None)]),
    "converted": lambda name: mp.conversion_pass([mp.pattern("*")(lambda op, operands: None)]),
}


@pytest.mark.parametrize("dialect", USERS)
def test_searches_do_not_grow_with_the_ir(dialect, context, monkeypatch):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(f'"{dialect}.op"() : () -> ()\n' * 100)
    monkeypatch.setattr(sys, "meta_path", [spy := Spy(), *sys.meta_path])
    passes.pipeline(module, USERS[dialect](f"{dialect}.op"))
    assert 0 < spy.names.count(f"{HOST}.dialects.{dialect}") < 5
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"{HOST}.dialects.{dialect}")
