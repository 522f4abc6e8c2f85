"""From a module's functions to closures, once, before anything runs."""

from __future__ import annotations

import functools
import graphlib
import importlib
import importlib.util
from collections.abc import Sequence
from typing import Any, NoReturn

from ...engine.guard.wording import located
from ...ir.defined.table import definition_named, has_trait
from ...ir.defined.traits import ConstantLike, IsTerminator
from ...ir.meanings import meaning_of
from ...ir.structure import has_body, listed, operations_of
from .core.blocks import Block, Slots, blamed, releasing, run_block, run_branches, step_for
from .core.exchange import watched
from .core.operation import Call, Constant, Meaning, Op, Region, known
from .core.runtime import Runtime
from .core.types import Type, type_of
from .core.values import Value
from .errors import Uninterpretable, Unsupported
from .library.declared import declared
from .library.python import defined_constant, user_meaning
from .recursion import deeper

_FOLDERS = "numeric", "control", "shaped"


@functools.cache
def load_dialect(dialect: str) -> bool:
    """Imports the file that gives a dialect its meanings, and tells whether there is one."""
    if not dialect.isidentifier():
        return False
    names = (f"{__package__}.{folder}.{dialect}" for folder in _FOLDERS)
    name = next(filter(importlib.util.find_spec, names), None)
    return bool(name and importlib.import_module(name))


def meaning_for(name: str) -> Meaning | None:
    """The user's meaning of an operation, or else ours."""
    if function := meaning_of(name):
        return Meaning(functools.partial(user_meaning, function))
    if definition := definition_named(name):
        if ConstantLike in definition.traits:
            return Meaning(defined_constant, is_elementwise=True)
        return Meaning(None, is_elementwise=True) if IsTerminator in definition.traits else None
    load_dialect(name.partition(".")[0])
    return known.get(name)


class Translator:
    """Translates functions, and all that they call. `refusals` has what it has no meaning for."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.refusals: list[Uninterpretable] = []
        self._functions: dict[Any, _Function] = {}
        self._meanings: dict[str, Meaning | None] = {}
        self._pending: list[_Function] = []

    def function(self, function: Any) -> Call:
        """Calls a function that has a body."""
        call = self.callee(None, function)
        while self._pending:
            self._pending.pop().translate()
        return call

    def callee(self, caller: Op | None, function: Any) -> Call:
        """The same for an operation that is being translated. The function's turn comes later."""
        if caller is not None and not has_body(function):
            return declared(function, self.runtime)
        if function not in self._functions:
            self._functions[function] = _Function(function, self)
            self._pending.append(self._functions[function])
        return self._functions[function].call

    def meaning(self, name: str) -> Meaning | None:
        """`meaning_for`, which is asked once for each name."""
        if name not in self._meanings:
            self._meanings[name] = meaning_for(name)
        return self._meanings[name]


def _refuse(refusal: Uninterpretable, arguments: Sequence[Value]) -> NoReturn:
    raise refusal


class _Scope:
    """A block under translation, and the last of its steps to use each tensor that it defines."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.last_uses: dict[int, int] = {}


class _Function:
    def __init__(self, function: Any, translator: Translator) -> None:
        self._ir, self._translator, self._runtime = function, translator, translator.runtime
        self._slots: Slots = []
        self._types: list[Type] = []
        self._numbers: dict[Any, int] = {}
        self._scopes: dict[int, _Scope] = {}

    def __str__(self) -> str:
        return f"the return from {located(self._ir)}"

    def translate(self) -> None:
        meaning = self._translator.meaning(self._ir.name)
        is_graph = meaning is not None and meaning.has_graph_regions
        self._run = self._region(self._ir.regions[0], None, is_graph).run

    def call(self, arguments: Sequence[Value]) -> Sequence[Value]:
        runtime, slots = self._runtime, self._slots
        saved, height = slots[:], len(runtime.stack)  # The function may be running already.
        runtime.depth += 1
        try:
            return (
                self._run(arguments) if runtime.depth & 7 else deeper(self._run, arguments, runtime)
            )
        finally:
            runtime.depth -= 1
            slots[:] = saved
            runtime.unwind(height, self)

    def _slot(self, value: Any) -> int:
        slot = self._numbers.setdefault(value, len(self._slots))
        if slot == len(self._slots):
            self._slots.append(None)
            self._types.append(type_of(value.type))
        elif scope := self._scopes.get(slot):
            scope.last_uses[slot] = len(scope.block.steps)
        return slot

    def _region(self, region: Any, parent: Op | None, is_graph: bool = False) -> Region:
        blocks: dict[Any, Block] = {}
        for each in region.blocks:
            start = len(self._slots)
            for argument in listed(each.arguments):
                self._slot(argument)
            blocks[each.operations[0] if len(each.operations) else None] = Block(
                slice(start, len(self._slots))
            )
        if not blocks:
            return Region(lambda arguments: ())
        entry = next(iter(blocks.values()))
        arguments = list(range(entry.arguments.start, entry.arguments.stop))
        made = Region(
            tuple, arguments, self._types[entry.arguments], [], len(blocks) == 1, self._slots
        )
        for each, block in zip(region.blocks, blocks.values(), strict=True):
            scope, children = _Scope(block), operations_of(each)
            for child in self._in_order(children) if is_graph else children:
                op = Op(child, self._runtime, parent, self._translator.callee)
                made.operations.append(op)
                made.is_elementwise &= self._add(op, scope)
            if children and self._is_users_terminator(op):
                block.yielded = op.operands
            if len(blocks) > 1:
                block.successors = [blocks[s.operations[0]] for s in listed(op.ir.successors)]
            else:
                self._release(scope)
        runner = run_branches if len(blocks) > 1 else run_block
        made.run = runner(entry, self._slots, self._runtime)
        return made

    def _is_users_terminator(self, last: Op) -> bool:
        """One that a `@semantics` of its whole dialect covers still hands over its operands."""
        if last.name in known or last.run is None:
            return False
        return last.parent is None or has_trait(last.ir, IsTerminator)

    def _inner_region(self, region: Any, op: Op, meaning: Meaning) -> Region:
        """A user's meaning need not run its regions, so they may lack one until it does."""
        refusals = self._translator.refusals
        count = len(refusals)
        made = self._region(region, op, meaning.has_graph_regions)
        if meaning is not known.get(op.name) and len(refusals) > count:
            made.run = functools.partial(_refuse, refusals[count])
            del refusals[count:]
        return made

    def _in_order(self, children: list[Any]) -> list[Any]:
        """The operations of a graph region, each after those whose results it uses."""
        makers = {result: child for child in children for result in child.results}
        needs = {c: [makers[v] for v in c.operands if v in makers] for c in children}
        try:
            return list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            message = f"cannot interpret {located(error.args[1][0])}: it depends on its own result"
            self._translator.refusals.append(Uninterpretable(message))
            return children

    def _add(self, op: Op, scope: _Scope) -> bool:
        """Appends an operation's step, and tells whether it may run on whole arrays."""
        block, types = scope.block, self._types
        op.operands = [self._slot(value) for value in listed(op.ir.operands)]
        op.results = [self._slot(value) for value in listed(op.ir.results)]
        op.operand_types = [types[slot] for slot in op.operands]
        op.result_types = [types[slot] for slot in op.results]
        meaning = self._translator.meaning(op.name)
        try:
            if meaning is None:
                raise Unsupported("it has no meaning; give it one with @semantics")
            if meaning.translate is None:
                block.yielded = op.operands
                return True
            if regions := listed(op.ir.regions):
                op.regions = [self._inner_region(each, op, meaning) for each in regions]
            run = meaning.translate(op)
        except Unsupported as fault:
            refusal = blamed(fault, op, self._runtime)
            assert isinstance(refusal, Uninterpretable)
            self._translator.refusals.append(refusal)
            return False
        if isinstance(run, Constant):
            if self._runtime.watch is None:
                self._slots[op.results[0]] = run.value
                return True
            run = functools.partial(lambda value: value, run.value)
        if self._runtime.watch is not None and op.results:
            run = watched(op, run, self._runtime.watch)
        op.run = run
        for slot in op.results:
            if types[slot].kind in ("tensor", "memref"):
                self._scopes[slot], scope.last_uses[slot] = scope, len(block.steps)
        block.steps.append(step_for(run, op.operands, op.results, self._slots))
        block.owners.append(op)
        is_scalar = all(type.kind == "scalar" for type in op.result_types)
        return is_scalar and meaning.is_elementwise

    def _release(self, scope: _Scope) -> None:
        block = scope.block
        dead: dict[int, list[int]] = {}
        for slot, position in scope.last_uses.items():
            if position < len(block.steps) and slot not in block.yielded:
                dead.setdefault(position, []).append(slot)
        for position, slots in dead.items():
            block.steps[position] = releasing(
                block.steps[position], slots, self._slots, self._runtime
            )
