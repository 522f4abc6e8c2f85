"""What a type checker makes of `find`, `producer`, `constant` and `@pattern`."""

import re

import pytest

from command import on_one_host
from support import ROOT

USER = """
from typing import Any
import mlir_passes as mp

class AddOp:
    lhs: int

base: Any

class Generated(base):  # misc
    _ODS_REGIONS = (0, True)
    lhs: int

def use(module: Any, value: Any) -> None:
    mp.find(module, Generated)[0].lhs  # attr-defined
    if either := mp.producer(value, AddOp, Generated):
        either.operands
    for op in mp.find(module, "arith.addi", AddOp):
        op.result.replace_all_uses_with(op.operands[0])
        op.no_such_name  # attr-defined
    mp.find(module, "arith.addi").name  # attr-defined
    mp.producer(value).name  # union-attr
    if view := mp.producer(value, "arith.addi"):
        mp.replace(view, view.operands[0])
        view.no_such_name  # attr-defined
        mp.replace(view, 0)  # arg-type
    if addition := mp.producer(value, AddOp):
        addition.lhs + 1
        addition.rhs  # attr-defined
    text: str = mp.constant(value)  # assignment
    number: complex | None = mp.constant(value, splat=True)

@mp.pattern("arith.addi")
def right(op: Any) -> list[Any] | None: ...

@mp.pattern("arith.addi")  # arg-type
def wrong(op: Any) -> bool:
    return True
"""


@on_one_host
def test_mypy_rejects_mistakes_and_nothing_else(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api", reason="needs mypy")
    monkeypatch.setenv("MYPYPATH", str(ROOT / "python"))
    (tmp_path / "user.py").write_text(USER)
    cache = f"--cache-dir={tmp_path / 'cache'}"
    out, _, _ = api.run(["--strict", "--follow-imports=silent", cache, str(tmp_path / "user.py")])
    found = re.findall(r"user\.py:(\d+): error: .*\[([\w-]+)\]", out)
    lines = enumerate(USER.splitlines(), 1)
    assert found == [(str(n), line.partition("  # ")[2]) for n, line in lines if "  # " in line], (
        out
    )
