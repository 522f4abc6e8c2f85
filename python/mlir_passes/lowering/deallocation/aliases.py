"""Which values of a function may be the same allocation, and what its callers need to know."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from ...host.changing.links import address
from ...ir.structure import blocks_of, listed, parent_of
from ...ir.types import is_memref
from ...ir.walk import find
from .channels import STRUCTURED, channels_of, exits_of
from .manual import MANUAL, may_be_copied

_RETURNING = ".yield", ".return", ".reduce"
_OWN_MEMORY = "memref.alloca", "memref.get_global"


@dataclass
class Contract:
    """What a function does with buffers. Arguments and results go by position, and sets only grow.

    The caller owns a result, unless it is `shared`, or is an argument or an earlier result.
    """

    kept: set[int] = field(default_factory=set)
    """The arguments that it frees, or that outlive the call."""
    passed_on: set[tuple[int, int]] = field(default_factory=set)
    """Each result with the arguments that it may be."""
    repeated: set[tuple[int, int]] = field(default_factory=set)
    """Each result with the earlier ones that it may be."""
    allocated: set[int] = field(default_factory=set)
    """The results that may be new."""
    copied: set[int] = field(default_factory=set)
    """The results that are always new, since it copies what it does not own."""
    shared: set[int] = field(default_factory=set)
    """The results that may be a global, or a buffer that the program manages."""

    def size(self) -> int:
        """How much is known, which tells whether an analysis has added to it."""
        return sum(map(len, vars(self).values()))


def buffers_in(values: Iterable[Any]) -> dict[int, Any]:
    """The values of memref types, by position."""
    return {position: each for position, each in enumerate(values) if is_memref(each.type)}


class Aliases:
    """Follows each source of buffers through one function. Values go by their `address`.

    A source is an argument, an allocation, a call's result, or anything that cannot be followed.
    """

    def __init__(self, function: Any, contracts: Mapping[str, Contract]) -> None:
        self.function = function
        self.values: dict[int, Any] = {}
        self.owned: dict[int, Any] = {}
        """The sources that are ours to free, with the operations that make them."""
        self.reached: dict[int, set[int]] = {}
        """For each source, the values that may be it."""
        self.sources: defaultdict[int, set[int]] = defaultdict(set)
        self._contracts = contracts
        self._next: defaultdict[int, list[int]] = defaultdict(list)
        self._arguments = buffers_in(blocks_of(function)[0].arguments)
        self._starts = list(self._arguments.values())
        self._escaping: list[Any] = []
        for op in find(function, "*"):
            self._add(op)
        for start in self._starts:
            self._spread(start)
        self._kept = set[int]()
        self._keep(self._escaping)
        for key, value in list(self.values.items()):
            self._keep(value for use in value.uses if self._is_kept_by(use, key))

    def _flow(self, senders: Iterable[Any], receivers: Iterable[Any]) -> None:
        keys = [address(each) for each in receivers]
        self.values.update(zip(keys, receivers, strict=True))
        for sender in senders:
            self._next[address(sender)] += keys

    def _add(self, op: Any) -> None:
        name, results = op.name, buffers_in(op.results)
        if name in STRUCTURED:
            for senders, receivers, initial in channels_of(op):
                sent = [values for _, values in senders] + [initial] * bool(initial)
                for position in buffers_in(receivers[0][1]):
                    self._flow((v[position] for v in sent), [v[position] for _, v in receivers])
        elif name == "func.call":
            self._add_call(op, results)
        elif name in ("memref.alloc", "bufferization.clone"):
            self._starts.append(op.result)
            if MANUAL not in op.attributes:
                self.owned[address(op.result)] = op
        elif results or len(op.successors) or (len(op.regions) and name != "linalg.generic"):
            operands = list(buffers_in(op.operands).values())
            blocks = *listed(op.successors), *blocks_of(op)
            bound = (each for block in blocks for each in buffers_in(block.arguments).values())
            made = [*results.values(), *bound]
            self._flow(operands, made)
            is_view = name.startswith(("memref.", "arith.")) and not name.endswith(".load")
            # A `memref.view` has an address of its own, so is not known by comparing them.
            if not is_view or name in (*_OWN_MEMORY, "memref.view"):
                self._starts += made

    def _add_call(self, call: Any, results: dict[int, Any]) -> None:
        contract = self._contracts[call.attributes["callee"].value]
        self._escaping += [call.operands[position] for position in contract.kept]
        for result, argument in contract.passed_on:
            self._flow([call.operands[argument]], [results[result]])
        for later, earlier in contract.repeated:
            self._flow([results[earlier]], [results[later]])
        self._starts += [results[each] for each in contract.allocated | contract.shared]
        for position in contract.allocated - contract.shared:
            self.owned[address(results[position])] = call

    def _spread(self, start: Any) -> None:
        source = address(start)
        self.values[source] = start
        reached = self.reached[source] = {source}
        pending = [source]
        for key in pending:
            self.sources[key].add(source)
            pending += [each for each in set(self._next[key]) if each not in reached]
            reached.update(self._next[key])

    def _is_kept_by(self, use: Any, key: int) -> bool:
        """Whether the user frees the buffer, or puts it where it cannot be followed."""
        user = use.owner.operation
        name = user.name
        if name in ("memref.store", "affine.store"):
            return bool(use.operand_number == 0)
        if not name.endswith(_RETURNING) and name != "scf.condition":
            return name in ("memref.dealloc", "memref.realloc")
        if name != "func.return" and parent_of(user).name not in STRUCTURED:
            return True
        makers = (self.values[source].owner for source in self.sources[key])
        return any(getattr(maker, "name", "") == "memref.view" for maker in makers)

    def _keep(self, values: Iterable[Any]) -> None:
        for value in values:
            self._kept |= self.sources[address(value)]
            for source in self.sources[address(value)]:
                self.owned.pop(source, None)

    def add_to(self, contract: Contract, is_exported: bool) -> None:
        """Adds what this `func.func` does. One that `is_exported` returns only new buffers."""
        arguments = {address(value): position for position, value in self._arguments.items()}
        returned = [buffers_in(end.operands) for end in exits_of(self.function)]
        is_copyable = may_be_copied(self.function)
        for results in returned:
            for position, value in results.items():
                sources = self.sources[address(value)]
                is_foreign = any(s not in self.owned and s not in arguments for s in sources)
                if is_copyable[position] and (is_exported or is_foreign):
                    contract.copied.add(position)
                    contract.allocated.add(position)
                    continue
                if is_foreign:
                    contract.shared.add(position)
                elif not sources.isdisjoint(self.owned):
                    contract.allocated.add(position)
                contract.passed_on |= {(position, arguments[s]) for s in sources & {*arguments}}
            self._keep(results[position] for position in contract.shared)
            for (earlier, first), (later, second) in combinations(results.items(), 2):
                common = self.sources[address(first)] & self.sources[address(second)]
                if common and later not in contract.copied:
                    contract.repeated.add((later, earlier))
        contract.kept |= {arguments[source] for source in self._kept & {*arguments}}
