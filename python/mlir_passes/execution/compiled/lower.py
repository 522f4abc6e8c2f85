"""Lowering a copy of a module, and keeping track of its functions' signatures on the way."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ...engine.instrument import PassInstrument
from ...engine.run import run_pipeline
from ...ir.structure import has_body, top_level
from ...ir.symbols import is_public
from ...lowering.builtin import LOWER_TO_LLVM
from ...lowering.faults.names import original_name, rename_library_names
from ...lowering.finding import look_for
from ...lowering.goal import Goal
from ...model.ir import IR, Operation
from ...model.pipeline import Pipeline
from ...trials.isolation import Isolation
from ...trials.snapshot import checked_copy
from ..errors import ExecutionError
from ..signatures import Signature, read_signature, type_text, types_of
from ..value_types import read_type

CHECK_ACCESSES = "mp-check-accesses"
_BEFORE_CHECKS = "mp-async-to-coroutines"


class Signatures:
    """The signatures of the public functions and of `externals`, as last seen in a `func.func`."""

    def __init__(self, externals: Collection[str], earlier: Mapping[str, Signature]) -> None:
        self._externals = externals
        # IR from the middle of a lowering may write to what was a tensor.
        self._known = {name: _writable(signature) for name, signature in earlier.items()}
        self._unreadable: dict[str, str] = {}

    @property
    def known(self) -> Mapping[str, Signature]:
        """What has been noted so far."""
        return self._known

    def note(self, module: IR, _: object = None, *, is_protected: bool = False) -> None:
        """Takes in the module as it is now. See `read_signature` for `is_protected`."""
        for function in top_level(module, "func.func"):
            name = original_name(function)
            if not is_public(function) and (name not in self._externals or has_body(function)):
                continue
            if now := read_signature(function, is_protected=is_protected):
                before = self._known.get(name)
                self._known[name] = before.lowered_to(now) if before else now
                self._unreadable.pop(name, None)
            else:
                arguments, results = types_of(function)
                unreadable = next(t for t in arguments + results if not read_type(t))
                self._unreadable.setdefault(name, str(unreadable))

    def are_complete(self, lowered: IR) -> bool:
        """Whether what was noted describes all the functions that it is about."""
        return not self._unreadable and all(
            self._known[original_name(function)].describes(function)
            for function in top_level(lowered, "llvm.func")
            if original_name(function) in self._known
        )

    def of(self, function: Operation) -> Signature:
        """The signature by which to call an `llvm.func`."""
        name = original_name(function)
        if name in self._unreadable:
            raise ExecutionError(
                f"@{name} takes or returns {self._unreadable[name]}, which has no counterpart in "
                "NumPy; call it from a function that converts it"
            )
        signature = self._known.get(name) or read_signature(function)
        if signature is None:
            raise ExecutionError(
                f"@{name} is {type_text(function)}, which does not say what its arrays hold; "
                "give jit() the module before it is lowered to the LLVM dialect"
            )
        if not signature.describes(function):
            raise ExecutionError(
                f"@{name}{signature} was lowered to {type_text(function)}; jit() needs MLIR's "
                "default calling convention, with descriptors and a 64-bit index"
            )
        return signature


def _writable(signature: Signature) -> Signature:
    arguments = (replace(argument, is_read_only=False) for argument in signature.arguments)
    return replace(signature, arguments=tuple(arguments))


class Lowered(NamedTuple):
    """A lowered copy of a module, what its functions take, and the passes that made it."""

    module: Any
    signatures: Signatures
    pipeline: Pipeline


def lower(
    module: IR,
    how: Pipeline | Isolation,
    externals: Collection[str],
    earlier: Mapping[str, Signature],
    *,
    checks: bool,
) -> Lowered:
    """`how` is a pipeline, or how to find one."""
    if isinstance(how, Pipeline):
        pipeline = with_checks(how) if checks else how
    else:
        pipeline, lowered = look_for(module, replace(Goal.of("llvm"), is_checked=checks), how)
        signatures = Signatures(externals, earlier)
        is_protected = any(step.name == "read-only-arguments" for step in pipeline)
        signatures.note(module, is_protected=is_protected)
        if lowered is not None and signatures.are_complete(lowered):
            return Lowered(lowered, signatures, pipeline)
    # The passes decide what the functions take, so they have to be watched.
    lowered, signatures = checked_copy(module), Signatures(externals, earlier)
    if "mp-rename-library-names" not in pipeline.labels:
        rename_library_names(lowered.operation)
    watcher = PassInstrument("signatures", run_before_pass=signatures.note)
    run_pipeline(lowered, pipeline, instruments=[watcher], private=not isinstance(how, Pipeline))
    return Lowered(lowered, signatures, pipeline)


def with_checks(pipeline: Pipeline) -> Pipeline:
    """Adds them to `lower-to-llvm`, where it is known that what they build gets lowered."""
    steps = {step.name for step in pipeline}
    if CHECK_ACCESSES in steps or not {_BEFORE_CHECKS, "convert-to-llvm"} <= steps:
        return pipeline
    if LOWER_TO_LLVM in pipeline:
        pipeline = pipeline.insert_before(LOWER_TO_LLVM, "mp-check-tensor-sizes")
    return pipeline.insert_after(_BEFORE_CHECKS, CHECK_ACCESSES)
