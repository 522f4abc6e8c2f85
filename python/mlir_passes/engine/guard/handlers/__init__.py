"""What the host's methods do under the guard.

Each handler gets the guard and the host's own method, and then that method's arguments under the
host's names. What is of the wrong type, or of another context, it leaves to the host.
"""

from collections.abc import Callable
from typing import Any

from ....host import Host
from ....host.changing.mutators import hide_from_locations, hook
from . import building, moving, reading, tables, traversing, values

HANDLERS: dict[str, Callable[..., Any]] = {
    "Operation.create": building.build,
    "OpView.__init__": building.build,
    "OpView.build_generic": building.build,
    "_OperationBase.clone": building.clone,
    "Operation.parse": building.parse,
    "OpView.parse": building.parse,
    "IntegerAttr.get": building.integer,
    "Module.create": building.make_module,
    "Module.parse": building.make_module,
    "Module.parseFile": building.make_module,
    "_OperationBase.erase": moving.erase,
    "_OperationBase.detach_from_parent": moving.detach,
    "_OperationBase.move_after": moving.move,
    "_OperationBase.move_before": moving.move,
    "InsertionPoint.insert": moving.insert,
    "Block.append": moving.append,
    "Block.append_to": moving.move_block,
    "InsertionPoint.__init__": moving.point_at,
    "InsertionPoint.after": moving.place_of,
    "Operation.block": moving.place_of,
    "_OperationBase.is_before_in_block": moving.is_before,
    "Value.replace_all_uses_with": values.replace_uses,
    "Value.replace_all_uses_except": values.replace_uses,
    "Operation.replace_uses_of_with": values.replace_operand,
    "OpOperandList.__setitem__": values.set_operand,
    "OpSuccessors.__setitem__": values.set_successor,
    "Block.erase_argument": values.erase_argument,
    "Value.uses": values.uses,
    "_OperationBase.__str__": reading.verify,
    "_OperationBase.get_asm": reading.verify,
    "_OperationBase.print": reading.verify,
    "_OperationBase.verify": reading.verify,
    "Block.__str__": reading.verify,
    "BlockArgument.__str__": reading.verify,
    "Module.dump": reading.verify,
    "OpResult.__str__": reading.verify,
    "Value.__str__": reading.verify,
    "Value.dump": reading.verify,
    "Value.get_name": reading.verify,
    "SymbolTable.__init__": tables.create,
    "SymbolTable.__contains__": tables.contains,
    "SymbolTable.__delitem__": tables.delete,
    "SymbolTable.__getitem__": tables.look_up,
    "SymbolTable.erase": tables.erase,
    "SymbolTable.insert": tables.insert,
    "SymbolTable.walk_symbol_tables": traversing.walk_tables,
    "_OperationBase.walk": traversing.walk,
    "Block.__iter__": traversing.loop,
    "OperationList.__iter__": traversing.loop,
    "PassManager.run": traversing.run_native,
}

_SHORTCUTS: dict[object, str] = {
    building.build: "build",
    moving.erase: "erase",
    moving.point_at: "point_at",
    values.replace_uses: "replace_uses",
}
_LOOKING = [
    "_OperationBase.parent",
    "Operation.parent",
    "Block.arguments",
    "Block.operations",
    "Block.owner",
    "Block.region",
    "BlockArgument.arg_number",
    "Value.location",
]
"""With the handlers that have no shortcut, all that reads what a worklist does not hash."""


def install(host: Host) -> None:
    """Hooks the host's methods. Call it once."""
    for path, handler in HANDLERS.items():
        shortcut = _SHORTCUTS.get(handler, "")
        hook(host, path, handler=handler, shortcut=shortcut, looks_around=not shortcut)
    for path in _LOOKING:
        hook(host, path, looks_around=True)
    hide_from_locations(host, building.__file__)
