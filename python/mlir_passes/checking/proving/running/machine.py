"""Runs a program on terms.

Both sides of a branch are run, each under a *guard* that says when it is taken. Effects happen only
if the guard holds, and values are merged where the paths meet.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from ....engine.guard.wording import located
from ....ir.attributes import attribute
from ....ir.structure import listed, operations_of, top_level
from ....ir.symbols import symbol_of
from ..formulas.solver import Effort
from ..formulas.terms import Term, Terms, Unsupported
from .choices import Choices
from .memory import Access, Buffer, MemRef, position_in, races
from .values import Array, Scalar, array_of, is_within, merged, picked, put

Handler = Callable[..., Any]
"""Takes the machine, the operation and its operands, and gives `None`, a value or a list."""
_H = TypeVar("_H", bound=Handler)

NO_BOUND = "has no known bound"

handlers: dict[str, Handler] = {}


def operation(*names: str) -> Callable[[_H], _H]:
    """Gives operations their meaning in the solver's terms."""

    def register(handler: _H) -> _H:
        handlers.update(dict.fromkeys(names, handler))
        return handler

    return register


class Refusal(Exception):
    """An operation cannot be turned into terms. The message names it."""


class Setting(NamedTuple):
    """What the runs before and after have in common."""

    terms: Terms
    effort: Effort
    rounds: int
    """How often a loop is unrolled, if its end depends on the arguments."""
    handler_of: Callable[[str], Handler | None]
    initial_state: Callable[[Buffer], Array]
    """From a global with its initial value to what it holds when the function is called."""


class _Instruction(NamedTuple):
    op: Any
    name: str
    operands: list[Any]
    results: list[Any]
    alignment: str | None


class Machine:
    """One run of one program."""

    def __init__(self, setting: Setting, module: Any, choices: Choices, fast_math: bool) -> None:
        self.setting, self.terms, self.effort = setting, setting.terms, setting.effort
        self.choices, self.fast_math = choices, fast_math
        self.symbols = {symbol_of(each): each for each in top_level(module)}
        self.values: dict[Any, Any] = {}
        self.guard = self.terms.true
        self.undefined = self.terms.false
        """When the behaviour is undefined."""
        self.aborted = self.terms.false
        """When the program has ended itself, by an assertion or in an external function."""
        self.unfinished: dict[str, Term] = {}
        """When this run does not show what the program does, by the reason."""
        self.has_more_rounds = False
        self.index_overflow = self.terms.false
        """When an affine expression or the index of a loop overflows, as MLIR assumes none does."""
        self.world = self.terms.constant(0)
        """Stands for all that the program has told the outside."""
        self.calls_outside = False
        self.given: list[Buffer] = []
        """Those of the arguments."""
        self.globals: dict[str, Buffer] = {}
        self.calls: list[str] = []
        self.stack: list[Buffer] = []
        self.accesses: list[Access] | None = None
        self._goes_on = self.terms.true
        self._alignment: str | None = None
        """What the operation that is being run promises of its address."""
        self._blocks: dict[Any, tuple[list[Any], list[_Instruction]]] = {}

    def run_block(self, block: Any, arguments: Sequence[Any] = ()) -> list[Any]:
        """Runs all but the terminator, and gives the values of its operands."""
        if block not in self._blocks:
            self._blocks[block] = listed(block.arguments), [*map(_decoded, operations_of(block))]
        parameters, instructions = self._blocks[block]
        self.values.update(zip(parameters, arguments, strict=True))
        for instruction in instructions[:-1]:
            self._run(instruction)
        return self.read(instructions[-1].operands)

    def run_operation(self, op: Any) -> None:
        """Runs one operation, whose operands have values."""
        self._run(_decoded(op))

    def read(self, values: Sequence[Any]) -> list[Any]:
        """What some SSA values are."""
        try:
            return [self.values[value] for value in values]
        except KeyError:
            raise Unsupported("uses a value whose sizes or strides are not known") from None

    def _run(self, instruction: _Instruction) -> None:
        self.effort.step()
        self._alignment = instruction.alignment
        try:
            handler = self.setting.handler_of(instruction.name)
            if handler is None:
                raise Unsupported("has no meaning that the solver knows")
            results = handler(self, instruction.op, *self.read(instruction.operands))
        except Unsupported as error:
            raise Refusal(f"{located(instruction.op)} {error}") from None
        if not isinstance(results, list):
            results = [] if results is None else [results]
        self.values.update(zip(instruction.results, results, strict=True))

    @contextmanager
    def under(self, condition: Term) -> Iterator[None]:
        """What is run inside happens only if the condition holds."""
        outer = self.guard
        self.guard &= condition
        yield
        self.guard = outer

    @contextmanager
    def stack_frame(self) -> Iterator[None]:
        """What `memref.alloca` makes inside is freed at the end."""
        outer, self.stack = self.stack, []
        yield
        for buffer in self.stack:
            buffer.is_freed = self.terms.true
        self.stack = outer

    @property
    def is_reached(self) -> Term:
        """When the operation that is being run is in fact executed."""
        return self.guard & self._goes_on

    def undefined_if(self, condition: Term) -> None:
        """Notes when the operation that is being run has undefined behaviour."""
        if not condition.is_false:
            self.undefined |= self.is_reached & condition

    def abort_if(self, condition: Term) -> None:
        """Notes when it ends the program."""
        ends = self.is_reached & condition
        self.aborted |= ends
        self._goes_on &= ~ends

    def give_up_if(self, condition: Term, reason: str) -> None:
        """Notes when it is not known how the program goes on."""
        ends = self.is_reached & condition
        if not ends.is_false:
            self.unfinished[reason] = self.unfinished.get(reason, self.terms.false) | ends
            self._goes_on &= ~ends

    def stops_unrolling(self, op: Any, count: int, goes_on: Term) -> bool:
        """Whether `count` rounds are more than are run. If so, it notes when the loop has them."""
        if stops := count > self.setting.rounds:
            self.has_more_rounds = True
            self.give_up_if(goes_on, f"{located(op)} {NO_BOUND}")
        return stops

    def defined(self, value: Scalar) -> Any:
        """The number of a value that must not be poison."""
        self.undefined_if(value.poison)
        return value.number

    def holds(self, condition: Scalar) -> Term:
        """An `i1` that is branched on."""
        bit: Term = self.defined(condition)
        return bit.equals(1)

    def index(self, values: Sequence[Scalar]) -> list[Term]:
        """Indices, none of which may be poison."""
        return [self.defined(each) for each in values]

    def constants(self, index: Sequence[int]) -> list[Term]:
        """Indices that are known."""
        return [self.terms.constant(each) for each in index]

    def load(self, memref: MemRef, index: Sequence[Term]) -> Scalar:
        """Reads an element."""
        result = memref.element.poison(self.terms)
        for access in self._access(memref, index, is_write=False):
            found = picked(access.buffer.cells, [access.position], result)
            result = merged(memref.buffers[access.buffer], found, result)
        return result

    def store(self, memref: MemRef, index: Sequence[Term], value: Scalar) -> None:
        """Writes an element."""
        for access in self._access(memref, index, is_write=True):
            buffer = access.buffer
            if buffer.is_shared:
                raise Unsupported("writes to a buffer that a tensor may share")
            if buffer.is_constant:
                self.undefined_if(access.when)
            buffer.is_written = True
            for other in (buffer, *buffer.overlapping):
                self.effort.step(0 if other is buffer else other.cells.size)
                put(other.cells, [position_in(other, buffer, access.position)], value, access.when)

    def load_all(self, memref: MemRef) -> Array:
        """Reads each element."""
        return array_of(memref.shape, lambda at: self.load(memref, self.constants(at)))

    def _access(self, memref: MemRef, index: Sequence[Term], *, is_write: bool) -> list[Access]:
        self.undefined_if(~is_within(index, memref.shape, self.terms))
        position, accesses = memref.position(index), []
        for buffer, is_it in memref.buffers.items():
            self.effort.step(buffer.cells.size if position.known is None else 1)
            is_outside = ~position.less(buffer.cells.size, signed=False)
            self.undefined_if(is_it & (buffer.is_freed | is_outside))
            if self._alignment:
                promise = "misaligned", buffer.name, self._alignment
                self.undefined_if(is_it & self.terms.function(promise, 1, position).equals(1))
            accesses.append(Access(buffer, position, self.guard & is_it, is_write))
        if self.accesses is not None:
            self.accesses += accesses
        return accesses

    @contextmanager
    def parallel(self, op: Any) -> Iterator[Callable[[object], None]]:
        """For a loop whose iterations have no order. It gives a function to call before each.

        The function takes a key, and iterations with the same key do have an order.
        """
        outer = self.accesses
        iterations: dict[object, list[Access]] = {}

        def begin(key: object) -> None:
            self.accesses = iterations.setdefault(key, [])

        yield begin
        self.accesses = outer
        if outer is not None:
            outer += [each for accesses in iterations.values() for each in accesses]
        within, across = races(list(iterations.values()), self.terms, self.effort)
        self.undefined_if(across)
        self.give_up_if(within, f"the iterations of {located(op)} may race")


def _decoded(op: Any) -> _Instruction:
    alignment = attribute(op, "alignment")
    promise = None if alignment is None else str(alignment)
    return _Instruction(op, op.name, listed(op.operands), listed(op.results), promise)
