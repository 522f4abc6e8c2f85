"""Placing the `memref.dealloc`s of one function, and handing buffers on from owner to owner."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...host import host_of
from ...host.changing.links import address, enclosing
from ...ir.structure import ancestors, block_of, operations_of, parent_of, terminator
from ...ir.walk import find
from ..building.buffers import is_plain
from . import flags
from .aliases import Aliases, Contract, buffers_in
from .channels import STRUCTURED, Channel, channels_of, exits_of
from .flags import Flag
from .tasks import await_tasks


class Owner(NamedTuple):
    """A value that has to free its buffer if `flag` holds."""

    value: Any
    flag: Flag
    sources: set[int]
    """The allocations that it may then be."""
    start: Any
    """The first operation of its block that comes after it and its flag."""


class _Sender(NamedTuple):
    """A terminator's values, and the cells on the stack that say which of them are owned."""

    values: list[Any]
    cells: dict[int, Any]


def _position_after(user: Any, positions: Mapping[int, int]) -> int:
    """Where in a block, whose operations have `positions`, `user` is done with its buffers.

    That is only the block's end for a task, or for an operation that may take an address.
    """
    is_done = True
    for op in enclosing(user):
        is_done &= is_plain(op.name)
        if address(op) in positions:
            return positions[address(op)] + 1 if is_done else len(positions)
    return 0


class Owners:
    """The owners of each block of a function. Blocks go by the `address` of their terminator."""

    def __init__(self, aliases: Aliases, contracts: Mapping[str, Contract]) -> None:
        self._aliases, self._contracts = aliases, contracts
        self._ir = host_of(aliases.function).ir
        self._owners: defaultdict[int, list[Owner]] = defaultdict(list)
        self._ends: dict[int, Any] = {}
        self._senders: dict[int, _Sender] = {}
        self._following: dict[int, Any] = {}
        self._terminators: dict[int, Any] = {}
        values = aliases.values.items()
        self._users = {key: [use.owner.operation for use in each.uses] for key, each in values}

    def free_all(self, copied: set[int]) -> None:
        """Frees what the function does not return. The results at `copied` are made new."""
        function = self._aliases.function
        structured = find(function, *STRUCTURED)
        inside: defaultdict[int, set[int]] = defaultdict(set)
        for source, maker in self._aliases.owned.items():
            for outer in ancestors(maker):
                inside[address(outer)].add(source)
            self._add_source(source, maker)
        for op in structured:
            for channel in channels_of(op) if inside[address(op)] else ():
                self._add_channel(op, channel, inside[address(op)])
        returns = exits_of(function) if function.name == "func.func" else []
        for end in returns:
            self._ends[address(end)] = end
            self._senders[address(end)] = _Sender(list(end.operands), {})
        last: defaultdict[int, list[Owner]] = defaultdict(list)
        for key, owners in self._owners.items():
            self._free_early(self._ends[key], owners, last)
        for key, end in list(self._ends.items()):
            with end.location, self._ir.InsertionPoint(end):
                self._settle(end, last[key], copied if end.name == "func.return" else set())

    def _after(self, op: Any) -> Any:
        """The operation that followed `op` when the first of its block was asked for."""
        if address(op) not in self._following:
            ops = operations_of(block_of(op))
            self._following.update(zip(map(address, ops), ops[1:], strict=False))
            self._terminators.update(dict.fromkeys(map(address, ops), ops[-1]))
        return self._following[address(op)]

    def _add(self, owner: Owner) -> None:
        end = self._terminators.get(address(owner.start)) or terminator(block_of(owner.start))
        self._ends[address(end)] = end
        self._owners[address(end)].append(owner)

    def _add_source(self, source: int, maker: Any) -> None:
        value, flag, start = self._aliases.values[source], Flag(True), self._after(maker)
        if maker.name == "func.call":
            contract = self._contracts[maker.attributes["callee"].value]
            position = [address(each) for each in maker.results].index(source)
            others = [maker.operands[a] for result, a in contract.passed_on if result == position]
            others += [maker.results[r] for result, r in contract.repeated if result == position]
            with maker.location, self._ir.InsertionPoint(start):
                for other in others:
                    flag &= ~flags.is_same(value, other)
        self._add(Owner(value, flag, {source}, start))

    def _add_channel(self, op: Any, channel: Channel, inside: set[int]) -> None:
        """Gives a cell to each position through which a buffer of `op`'s own may pass."""
        cells = {}
        for position, first in buffers_in(channel.receivers[0][1]).items():
            if not (sources := self._aliases.sources[address(first)] & inside):
                continue
            with op.location, self._ir.InsertionPoint(op):
                cell = cells[position] = flags.new_cell(first)
            for block, values in channel.receivers:
                start = self._after(op) if block is None else block.operations[0].operation
                with op.location, self._ir.InsertionPoint(start):
                    self._add(Owner(values[position], flags.load(cell), sources, start))
        for end, values in channel.senders:
            self._ends[address(end)] = end
            self._senders[address(end)] = _Sender(values, cells)

    def _free_early(self, end: Any, owners: list[Owner], last: dict[int, list[Owner]]) -> None:
        """Frees each buffer after its last use. Those that outlast the block are put in `last`."""
        block, holder = block_of(end), parent_of(end)
        ops = operations_of(block)
        positions = {address(op): position for position, op in enumerate(ops)}
        siblings = list(block.region.blocks)
        for owner in owners:
            users = self._users_of(owner)
            if not await_tasks(users, block):
                continue
            if len(siblings) > 1 and self._leaves(users, holder, block):
                # Only the entry block comes before each exit. Structured control flow has no other.
                exits = map(terminator, siblings) if block == siblings[0] else ()
                for other in (each for each in exits if not len(each.successors)):
                    self._ends.setdefault(address(other), other)
                    last[address(other)].append(owner)
                continue
            ends = (_position_after(user, positions) for user in users)
            latest = max([positions[address(owner.start)], *ends])
            if latest >= len(ops):
                last[address(end)].append(owner)
            else:
                with owner.start.location, self._ir.InsertionPoint(ops[latest]):
                    flags.free(owner.value, owner.flag)

    def _users_of(self, owner: Owner) -> list[Any]:
        reached = set[int]().union(*(self._aliases.reached[source] for source in owner.sources))
        return [user for key in reached for user in self._users[key]]

    @staticmethod
    def _leaves(users: Iterable[Any], holder: Any, block: Any) -> bool:
        """Whether one of `users` is in another block of the same region, or branches to one."""
        outermost = (op for user in users for op in enclosing(user) if parent_of(op) == holder)
        return any(block_of(op) != block or len(op.successors) for op in outermost)

    def _settle(self, end: Any, owners: list[Owner], copied: set[int]) -> None:
        """Hands each buffer to the first of the terminator's values that is it, or frees it."""
        values, cells = self._senders.get(address(end), _Sender([], {}))
        sent = buffers_in(values)
        is_owned = dict.fromkeys(sent, Flag(False))
        left = []
        for owner in owners:
            flag = owner.flag
            for position, value in sent.items():
                if flag.may_hold and owner.sources & self._aliases.sources[address(value)]:
                    is_taken = flag & flags.is_same(owner.value, value)
                    is_owned[position] |= is_taken
                    flag &= ~is_taken
            left.append((owner.value, flag))
        for position, cell in cells.items():
            flags.store(is_owned[position], cell)
        for position in copied:
            end.operands[position] = flags.owned_or_copy(sent[position], is_owned[position])
        for value, flag in left:
            flags.free(value, flag)
