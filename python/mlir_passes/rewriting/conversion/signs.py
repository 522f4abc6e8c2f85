"""Whether a signless constant is signed or unsigned, which only its users can tell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ...host.changing.links import address, enclosing
from ...ir.attributes import attribute, flags_of
from ...ir.queries import producer
from ...ir.structure import listed
from ...ir.symbols import symbol_of, symbols_used
from ...ir.types import element_of
from ...ir.walk import find
from ...model.ir import Operation
from .values import arguments_of

_UNSIGNED = re.compile(
    r"arith\.(\w+ui(_extended)?|uitofp)|index\.\w+u|comb\.(div|mod|shr)u"
    r"|llvm\.(udiv|urem|lshr|zext|uitofp|intr\.u(min|max))"
)
_SIGNED = re.compile(
    r"arith\.(\w+si(_extended)?|sitofp|index_cast)|index\.\w+s|comb\.(div|mod|shr)s"
    r"|llvm\.(sdiv|srem|ashr|sext|sitofp|intr\.s(min|max))|math\.(absi|[if]powi)"
    r"|(tosa|stablehlo)\.(abs|cast|clamp|compare|convert|divide|greater\w*|int_?div|m(ax|in)imum)"
)
_WRAPPING = re.compile(r"arith\.(add|sub|mul)i|(comb|index|llvm)\.(add|sub|mul)")
_BITWISE = re.compile(r"arith\.(and|or|xor)i|(comb|index|llvm)\.(and|or|xor)")
_COMPARISONS = ("arith.cmpi", "comb.icmp", "llvm.icmp")
_FIRST_SIGNED, _FIRST_UNSIGNED = 2, 6  # Of the predicates, which those three number alike.


class Readers(NamedTuple):
    """The name of an operation that reads a constant in each way, or `None`."""

    signed: str | None
    unsigned: str | None
    is_mask: bool
    """Whether its own users are all bitwise."""


def _is_signed(op: Operation, position: int) -> bool | None:
    """How an operation reads an operand. It is `None` if only the bits matter."""
    if op.name in _COMPARISONS:
        predicate = op.attributes["predicate"].value
        return None if predicate < _FIRST_SIGNED else bool(predicate < _FIRST_UNSIGNED)
    if op.name == "scf.for" and position < 3:
        return "unsignedCmp" not in op.attributes
    if _UNSIGNED.fullmatch(op.name) or _SIGNED.fullmatch(op.name):
        return not _UNSIGNED.fullmatch(op.name)
    settings = [attribute(op, name) for name in ("kind", "predicate")]
    text = " ".join(str(each) for each in (*settings, *flags_of(op)) if each is not None)
    if re.search(r"\b(m(in|ax)si|nsw|s[lg][te])\b", text):
        return True
    return False if re.search(r"\b(m(in|ax)ui|nuw|u[lg][te])\b", text) else None


class Signs:
    """Follows a constant through all that only passes it on: selects, loops, calls and buffers."""

    def __init__(self, root: Operation) -> None:
        self._top = [*enclosing(root)][-1]

    def readers(self, op: Operation, *, is_offset: bool) -> Readers:
        """Those of the constant that `op` holds.

        A sum or a product hides how its operands are meant. An offset is taken as signed there, and
        any other constant is followed to those that read the result.
        """
        starts = [*op.results] or [v for user in self._users_of(op) for v in user.results]
        pending = [(value, False) for value in starts or op.operands]
        found: dict[bool, str] = {}
        seen = set()
        while pending:
            value, is_compared = pending.pop()
            if address(value) in seen:
                continue
            seen.add(address(value))
            source = producer(value) if is_compared or not starts else None
            if source is not None and (sign := _is_signed(source.operation, 3)) is not None:
                found.setdefault(sign, source.operation.name)
            for use in value.uses:
                user, position = use.owner.operation, use.operand_number
                if (sign := _is_signed(user, position)) is not None:
                    found.setdefault(sign, user.name)
                elif is_offset and _WRAPPING.fullmatch(user.name):
                    found.setdefault(True, user.name)
                elif user.name in _COMPARISONS:
                    pending += [(other, True) for other in user.operands]
                else:
                    pending += [(each, False) for each in self._passed_to(user, position)]
        users = [use.owner.operation.name for value in starts for use in value.uses]
        is_mask = bool(users) and all(map(_BITWISE.fullmatch, users))
        return Readers(found.get(True), found.get(False), is_mask)

    def _passed_to(self, user: Operation, position: int) -> list[Any]:
        """The values that may hold what `user` is given at this position."""
        element = element_of(user.operands[position].type)
        from_end = len(user.operands) - position
        values = [group[-from_end] for group in self._counterparts(user) if len(group) >= from_end]
        if len(user.successors):
            values += [each for block in listed(user.successors) for each in block.arguments]
        elif not (len(user.regions) or values):
            # Without a result, it may be a store or a copy.
            values = [*user.results] or [v for v in user.operands if element_of(v.type) != v.type]
        return [value for value in values if element_of(value.type) == element]

    def _counterparts(self, user: Operation) -> Iterator[list[Any]]:
        """Lists of values whose last ones stand for the last operands of `user`."""
        callees = [self._symbols.get(name) for name in symbols_used(user)]
        holders: Iterable[Any] = [user] * bool(len(user.regions))
        if re.search(r"\.(yield|condition|return|output)$", user.name) and user.parent:
            holders = [user.parent]
            yield from (list(call.results) for call in self._users_of(user.parent))
        yield from (arguments_of(each)[: len(user.operands)] for each in callees if each)
        for holder in holders:
            yield list(holder.results)
            if holder is user or symbol_of(holder) is None:
                blocks = (block for region in listed(holder.regions) for block in region.blocks)
                yield from (list(block.arguments) for block in blocks)

    def _users_of(self, symbol: Operation) -> list[Operation]:
        return self._symbol_users[name] if (name := symbol_of(symbol)) else []

    @cached_property
    def _symbols(self) -> dict[str | None, Operation]:
        return {symbol_of(op): op for op in find(self._top, "*")}

    @cached_property
    def _symbol_users(self) -> dict[str, list[Operation]]:
        users = defaultdict(list)
        for op in find(self._top, "*"):
            for name in symbols_used(op):
                users[name].append(op)
        return users
