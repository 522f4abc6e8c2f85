"""The IR at one point of a pipeline.

A snapshot is a clone. Clones share the context's attributes and resources, so weights are never
copied however many there are; bytecode or text would hold them once for each step.
"""

from __future__ import annotations

import hashlib
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from ..display.diff import ir_text
from ..engine.running.calls import check_outside_native_run
from ..host import host_of
from ..host.internals.pass_dumps import ELEMENTS_LIMIT
from ..ir.changes import fingerprint
from ..ir.defined.verifier import is_valid, verify
from ..ir.syntax.parser import Parser
from ..ir.text import to_text
from ..ir.walk import op_counts
from ..model.ir import IR
from .checksums import with_checksums

_BYTES_PER_OPERATION = 256  # Measured on clones of arithmetic, with two operands each.


class Form(NamedTuple):
    """How to print both sides of a diff."""

    checksums: bool = False
    generic: bool = False


PLAIN = Form()


class Snapshot(ABC):
    """IR that no longer changes."""

    @property
    @abstractmethod
    def op_counts(self) -> Counter[str]:
        """The operations under the root, by name."""

    @abstractmethod
    def text(self) -> str:
        """The IR as `to_text` prints it."""

    @abstractmethod
    def short_text(self, form: Form = PLAIN) -> str:
        """The IR for a diff: no large constants, no resources, and no aliases to be renumbered."""

    @abstractmethod
    def operation(self) -> Any:
        """The root, which is not to be changed. `None` if there is only text that is invalid."""

    @abstractmethod
    def copy(self) -> Any:
        """A module or operation that the caller may change."""

    def differs_from(self, other: Snapshot) -> bool:
        """Whether the IR is another than in `other`."""
        return self is not other

    @property
    def size(self) -> int:
        """The number of operations under the root."""
        return self.op_counts.total()

    @property
    def dialect_counts(self) -> dict[str, int]:
        """The operations under the root, by dialect."""
        counts: dict[str, int] = {}
        for name, count in self.op_counts.items():
            dialect = name.partition(".")[0]
            counts[dialect] = counts.get(dialect, 0) + count
        return counts


class ClonedSnapshot(Snapshot):
    """Takes over `op`, which nothing may change afterwards. `untouched` says it is a new clone."""

    def __init__(self, op: IR, *, untouched: bool = False, failed: bool = False) -> None:
        self._untouched = untouched
        self._failed = failed
        self.host = host_of(op)
        self.op = op
        self._counts = op_counts(op)

    @classmethod
    def of(cls, op: IR) -> ClonedSnapshot:
        """A snapshot of a copy of the user's `op`."""
        return cls(checked_copy(op), untouched=True)

    @property
    def op_counts(self) -> Counter[str]:
        return self._counts

    @property
    def memory(self) -> int:
        """An estimate of the bytes that dropping this snapshot would free."""
        return (self.size + 1) * _BYTES_PER_OPERATION

    @cached_property
    def _fingerprint(self) -> int:
        return fingerprint(self.op, is_clone=self._untouched)

    def differs_from(self, other: Snapshot) -> bool:
        if self is other or not isinstance(other, ClonedSnapshot):
            return self is not other
        return self.op_counts != other.op_counts or self._fingerprint != other._fingerprint

    def operation(self) -> Any:
        return self.host.operation(self.op)

    def copy(self) -> Any:
        return self.host.clone(self.op)

    def text(self) -> str:
        return to_text(self.op)

    def short_text(self, form: Form = PLAIN) -> str:
        operation = self.operation()
        text = to_text(
            operation,
            large_elements_limit=ELEMENTS_LIMIT,
            use_local_scope=True,
            print_generic_op_form=form.generic,
        )
        return with_checksums(text, operation) if form.checksums else text

    @cached_property
    def is_valid(self) -> bool:
        """Whether it verifies, which only a failed step's result may not."""
        return not self._failed or is_valid(self.op)


class TextSnapshot(Snapshot):
    """IR of which there is only the short text. `origin` lends its context for parsing."""

    def __init__(self, text: str, origin: ClonedSnapshot) -> None:
        self._packed = zlib.compress(text.encode(), 1)
        self._origin = origin

    @cached_property
    def op_counts(self) -> Counter[str]:
        if (op := self.operation()) is None:  # Count the names as they are spelled.
            return Counter(filter(None, map(ir_text.operation_of, self.text().split("\n")[1:])))
        return op_counts(op)

    def operation(self) -> Any:
        parser = Parser(self._origin.host, self._origin.operation().context, "")
        op = parser.parse(self.text().encode(), lambda _: None, implicit_module=False)
        return None if op is None else op.operation

    def copy(self) -> Any:
        op = None if "dense_resource<" in self.text() else self.operation()
        if op is None:
            raise ValueError(
                "the IR inside a host's pipeline is known only as text, and this text is invalid "
                "or lacks its large constants; read `ir`, or trace expand(pipeline) instead"
            )
        return self._origin.host.clone(op)

    def text(self) -> str:
        return zlib.decompress(self._packed).decode() + "\n"

    def short_text(self, form: Form = PLAIN) -> str:
        return self.text()


def checked_copy(op: IR) -> Any:
    """A copy of the user's `op`. Invalid IR raises here, before a pass can be blamed for it."""
    host = host_of(op)
    check_outside_native_run()
    host.backend.check_threads(host.operation(op).context)
    try:
        verify(host.operation(op))
    except host.ir.MLIRError as error:
        error.add_note("The IR is invalid before any pass has run.")
        raise
    copy = host.clone(op)
    if not isinstance(copy, host.ir.Module):
        try:
            copy.verify()
        except host.ir.MLIRError as error:
            name = copy.operation.name
            raise ValueError(
                f"a copy of this {name!r} is not valid without the operation around it; "
                f"give the enclosing module, and nest the pipeline under {name!r}"
            ) from error
    return copy


def text_key(op: Any) -> bytes:
    """A hash of the text, which unlike the bytecode leaves locations out."""
    return hashlib.sha256(ClonedSnapshot(op).short_text(Form(checksums=True)).encode()).digest()


def form_for(before: Snapshot, after: Snapshot) -> Form:
    """The most telling form that both have. Invalid IR has only the generic one."""
    if isinstance(before, ClonedSnapshot) and isinstance(after, ClonedSnapshot):
        return Form(checksums=True, generic=not after.is_valid)
    return PLAIN
