"""Keeping an `ir.SymbolTable` from freeing a symbol, or from finding an erased one."""

from __future__ import annotations

from typing import Any

from ..guard import Guard
from ..symbols import Table
from ..wording import located
from .checks import Method, check_not_erased, guarded_op
from .moving import place


def _name(guard: Guard, op: Any) -> str:
    return str(guard.ir.StringAttr(guard.ir.SymbolTable.get_symbol_name(op)).value)


def create(guard: Guard, original: Method, table: Any, /, *args: Any) -> None:
    """Of symbols with one name, the first counts. A host with assertions would abort instead."""
    hidden = []
    if args and (op := guarded_op(guard, args[0])) and len(op.regions) == 1:
        if (count := len(op.regions[0].blocks)) != 1:
            raise guard.error(
                f"cannot make a symbol table of {located(op)}, which has {count} blocks",
                "a symbol table is an operation with one, such as a module",
            )
        hidden = [(each, each.attributes["sym_name"]) for each in guard.links.shadowed(op)]
    try:
        for each, _ in hidden:
            del each.attributes["sym_name"]
        original(table, *args)
    finally:
        for each, name in hidden:
            each.attributes["sym_name"] = name


def look_up(guard: Guard, original: Method | None, table: Any, /, name: Any) -> Any:
    """`table[name]`, which finds no erased symbol."""
    pending = guard.tables.get(id(table))
    found = pending.heirs[name].opview if pending and name in pending.heirs else table[name]
    if guarded_op(guard, found) and guard.is_erased(found):
        raise KeyError(f"Symbol '{name}' not in the symbol table.")
    return found


def contains(guard: Guard, original: Method, table: Any, /, name: Any) -> bool:
    """`name in table` is false for a symbol that the pass has erased."""
    try:
        look_up(guard, None, table, name)
    except KeyError:
        return False
    return True


def _pending(guard: Guard, table: Any) -> Table:
    if id(table) not in guard.tables:
        guard.tables[id(table)] = Table(guard.ir, table, guard.graveyard)
    return guard.tables[id(table)]


def _check_holds(guard: Guard, pending: Table, op: Any, verb: str) -> None:
    if not pending.holds(op):
        raise guard.error(
            f"cannot {verb} {located(op)} with the symbol table of {located(pending.owner)}",
            "use that of its parent, or move it there first",
        )


def erase(guard: Guard, original: Method | None, table: Any, /, operation: Any) -> None:
    """Buries the symbol. The table itself forgets it when the pass ends."""
    if not (op := guarded_op(guard, operation)):
        table.erase(operation)
    elif not guard.is_erased(op):
        name, pending = _name(guard, op), _pending(guard, table)
        _check_holds(guard, pending, op, "erase")
        guard.erase_all([op])
        if name in table and table[name] == op:
            pending.erased[name] = op


def delete(guard: Guard, original: Method, table: Any, /, name: Any) -> None:
    """`del table[name]` buries the symbol, as `erase` does."""
    erase(guard, None, table, look_up(guard, None, table, name))


def insert(guard: Guard, original: Method, table: Any, /, operation: Any) -> Any:
    """Inserts a detached operation properly: the host would still free it with its handle."""
    if not (op := guarded_op(guard, operation)):
        return original(table, operation)
    check_not_erased(guard, op, "insert")
    name, pending = _name(guard, op), _pending(guard, table)
    if not guard.links.block_of(op):
        place(guard, op, pending.owner, lambda owner, _: pending.end(guard.ir).insert(owner))
    _check_holds(guard, pending, op, "insert")
    heir = pending.heirs.get(name)
    if name in pending.erased and (heir is None or heir == op or guard.is_erased(heir)):
        pending.heirs[name] = op
        return guard.ir.StringAttr(op.attributes["sym_name"])
    return original(table, op)
