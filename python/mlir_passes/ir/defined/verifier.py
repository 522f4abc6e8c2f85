"""Verifying what MLIR cannot, since to it the operations of a Python dialect are unregistered.

All of it assumes that MLIR's own verifier has accepted the IR.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...host import host_of
from ...host.failures import invalid_ir
from ...host.unregistered import admits_dialects
from ...model.diagnostic import Diagnostic
from ...model.errors import add_note, did_you_mean
from ...model.ir import IR, Operation
from ..structure import verifies
from .constraints import Bound
from .records import OperationDefinition, Segments, mismatch
from .regions import misplaced, region_problems
from .table import dialects_in, operations_in, prepare_dialects

_OWN_CHECKS = ("verify_invariants", "verify_region_invariants")


class Problem(NamedTuple):
    """What is wrong with an operation."""

    op: Operation
    text: str


def verifier_errors(root: Operation) -> list[Diagnostic]:
    """The errors in `root` and under it. Nothing, in a context without a Python dialect."""
    if not admits_dialects(root.context):
        return []
    host = host_of(root)
    names = {root.name, *host.backend.op_counts(root)}
    error = host.ir.DiagnosticSeverity.ERROR
    with host.ir.Location.unknown(root.context):
        problems = list(_problems(root, names))
    return [Diagnostic(error, op.location, f"'{op.name}' op {text}") for op, text in problems]


def verify(op: IR) -> None:
    """Raises the host's `ir.MLIRError` unless MLIR and the dialects in Python accept it."""
    root = op.operation
    prepare_dialects(root.context)
    root.verify()
    if errors := verifier_errors(root):
        raise invalid_ir(host_of(op), "Verification failed", "\n".join(map(str, errors)), errors)


def is_valid(op: IR) -> bool:
    """Whether MLIR's verifier accepts it, and then that of the dialects in Python."""
    return verifies(op) and not verifier_errors(op.operation)


def _named(root: Operation, names: Sequence[str]) -> list[Operation]:
    inside = host_of(root).backend.find(root, names) if names else []
    return [root, *inside] if root.name in names else inside


def _problems(root: Operation, names: set[str]) -> Iterator[Problem]:
    context, known = root.context, operations_in(root.context)
    unregistered = sorted(name for name in names if not context.is_registered_operation(name))
    for name in unregistered:
        if name not in known and (text := unknown_operation(context, name)):
            yield Problem(_named(root, [name])[0], text)
    ours = [(op, known[op.name]) for op in _named(root, [n for n in unregistered if n in known])]
    problems = [*_field_problems(ours)]
    problems = problems or [Problem(*each) for each in misplaced(root, ours, known)]
    for op, definition in ours:
        if definition.regions and not problems:
            problems += [Problem(*each) for each in region_problems(op, definition, known)]
    # The user's checks may look at any neighbour, so they count on all being well-formed.
    yield from problems or _broken_invariants(ours)


def unknown_operation(context: Any, name: str) -> str | None:
    """Why an operation that neither MLIR nor Python defines is an error, if it is."""
    dialects, namespace = dialects_in(context), name.partition(".")[0]
    advice = did_you_mean(name, operations_in(context))
    if namespace in dialects:
        text = f"is not an operation of the dialect {namespace!r}"
    elif context.allow_unregistered_dialects or _allows_unknown_operations(context, namespace):
        return None
    else:
        text = f"belongs to the unregistered dialect {namespace!r}"
        advice = advice or "to accept it, use allow_unregistered_dialects"
    return f"{text}; {advice}" if advice else text


def _allows_unknown_operations(context: Any, namespace: str) -> bool:
    """MLIR has verified the operation, so that is so of any dialect that it has."""
    try:
        context.get_dialect_descriptor(namespace)
    except ValueError:
        return False
    return True


def _field_problems(ours: list[tuple[Operation, OperationDefinition]]) -> Iterator[Problem]:
    valid = set()
    for op, definition in ours:
        operands, results = op.operands, op.results
        operand_types = [operands[index].type for index in range(len(operands))]
        names = definition.attribute_names
        attributes = op.attributes if names else {}
        present = {name: attributes[name] for name in names if name in attributes}
        result_types = results.types
        key = (definition, len(op.regions), *operand_types, None, *result_types, *present.items())
        if key in valid:
            continue
        try:
            _check_fields(definition, operand_types, result_types, present, op.context)
            _check_region_count(definition, len(op.regions))
            valid.add(key)
        except ValueError as error:
            yield Problem(op, str(error))


def _check_fields(
    definition: OperationDefinition,
    operand_types: list[Any],
    result_types: list[Any],
    attributes: Mapping[str, Any],
    context: Any,
) -> None:
    given: dict[str, Sequence[Any]] = {name: [each] for name, each in attributes.items()}
    given |= _split(definition.operands, operand_types, attributes)
    given |= _split(definition.results, result_types, attributes)
    bound: Bound = {}
    for field in (*definition.operands.fields, *definition.attributes, *definition.results.fields):
        if field.name not in given and field.count == "single":
            raise ValueError(f"requires attribute {field.name!r}")
        for value in given.get(field.name, ()):
            _check_opaque(value, context)
            if not field.constraint.accepts(value, bound):
                raise ValueError(mismatch(field, value, bound))
    for field in definition.results.fields:
        if field.specifier.infer is not None:
            actual, expected = list(given[field.name]), definition.infer(field, given, context)
            if actual != expected:
                raise ValueError(
                    f"result {field.name!r} is inferred to be '{', '.join(map(str, expected))}', "
                    f"but got '{', '.join(map(str, actual))}'"
                )


def _check_opaque(value: Any, context: Any) -> None:
    """Checks a type or an attribute of a Python dialect, which the host's parsers take as it is."""
    ir = host_of(value).ir
    if not isinstance(value, ir.OpaqueType | ir.OpaqueAttr):
        return
    if hasattr(value, "params"):
        try:
            value.get(*value.params, context=context)
        except (TypeError, ir.MLIRError):
            raise ValueError(f"has {value}, whose parameters are wrong") from None
    elif value.dialect_namespace in dialects_in(context) or not context.allow_unregistered_dialects:
        raise ValueError(f"has {value}, which no dialect defines")


def _split(
    segments: Segments, types: list[Any], attributes: Mapping[str, Any]
) -> dict[str, Sequence[Any]]:
    sizes = attributes.get(segments.sizes_name or "")
    is_array = sizes is not None and isinstance(sizes, host_of(sizes).ir.DenseI32ArrayAttr)
    return segments.split(types, list(sizes) if is_array else None)  # type: ignore[arg-type]


def _check_region_count(definition: OperationDefinition, count: int) -> None:
    if count not in (len(definition.regions), definition.region_count):
        raise ValueError(f"expected {len(definition.regions)} regions, but found {count}")


def _broken_invariants(ours: list[tuple[Operation, OperationDefinition]]) -> Iterator[Problem]:
    checks = {
        definition: [name for name in _OWN_CHECKS if hasattr(definition.view, name)]
        for definition in {definition for _, definition in ours}
    }
    for op, definition in ours:
        for name in checks[definition]:
            try:
                verdict = getattr(op.opview, name)()
            except ValueError as error:
                yield Problem(op, str(error) or f"fails its {name}")
            except Exception as error:
                add_note(error, f"in {name} of {op.name!r}, at {op.location}")
                raise
            else:
                if verdict is not None and not verdict:
                    yield Problem(op, f"fails its {name}")
