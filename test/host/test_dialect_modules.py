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


@pytest.mark.parametrize("in_a_pass", [False, True])
def test_a_module_that_appears_later_is_found(in_a_pass, context, tmp_path, monkeypatch):
    dialect = f"late{int(in_a_pass)}"
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(f'"{dialect}.op"() : () -> ()')

    def look(op):
        seen.append(type(mp.find(op, f"{dialect}.op")[0].opview).__name__)

    (tmp_path / f"{dialect}.py").write_text(f"""
from support import host, ir
class LateOp(ir.OpView):
    OPERATION_NAME = "{dialect}.op"
host.extension.globals._register_operation_impl("{dialect}.op", LateOp)
""")
    seen, package = [], importlib.import_module(f"{HOST}.dialects")
    for _ in range(2):
        passes.pipeline(module, look) if in_a_pass else look(module)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        monkeypatch.syspath_prepend(tmp_path)
    assert seen == ["OpView", "LateOp"]
