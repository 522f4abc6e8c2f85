"""`D.Operation`: from a class to its definition, its builder and its accessors."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from ..host import host_of
from ..host.discovery import host_named
from ..host.unregistered import register_views
from ..ir.defined.records import DialectDefinition, Field, OperationDefinition
from ..ir.defined.traits import Commutative, ConstantLike, Trait
from ..ir.meanings import region_runner
from ..ir.syntax.format import read_format
from ..ir.text import to_text
from ..model.errors import did_you_mean, quoted
from .building import build, builder_fields
from .fields import attribute, checked_name, fields_of, infer_result, operand, result
from .members import check_new, dialect_of, is_being_unpickled, takes

_HOOKS = ("canonicalize", "evaluate", "verify_invariants", "verify_region_invariants")
_RESERVED = ("operation", "opview", "loc", "ip", "self", *_HOOKS)

if TYPE_CHECKING:
    from dataclasses import dataclass, field

    @dataclass(kw_only=True, eq=False)
    class _View:
        """What a type checker is told of the host's `OpView`, and of every builder."""

        loc: Any = field(default=None)
        ip: Any = field(default=None)

        @property
        def operation(self) -> Any: ...
        @property
        def opview(self) -> Any: ...
        def erase(self) -> None: ...
        def verify(self) -> bool: ...
        def clone(self, ip: Any = None) -> Any: ...
        def move_before(self, other: Any) -> None: ...
        def move_after(self, other: Any) -> None: ...
        def detach_from_parent(self) -> Any: ...
        def get_asm(self, **flags: Any) -> Any: ...

    class _Members(_View):
        """These are no fields, and a field may hide any of them."""

        name: Any
        context: Any
        location: Any
        parent: Any
        attributes: Any
        operands: Any
        results: Any
        result: Any
        regions: Any

else:
    _Members = object


@dataclass_transform(eq_default=False, field_specifiers=(infer_result, operand, result, attribute))
class Operation(_Members):
    """The base of a dialect's operations: `class Add(D.Operation, name="add", traits=[Pure])`.

    A subclass without a name holds the fields, traits and methods that several have in common.
    """

    OPERATION_NAME: ClassVar[str]
    _dialect: ClassVar[DialectDefinition]
    _definition: ClassVar[OperationDefinition]
    _fields: ClassVar[tuple[Field, ...]] = ()
    _traits: ClassVar[frozenset[type[Trait]]] = frozenset()

    def __init_subclass__(
        cls, *, name: str | None = None, traits: Iterable[type[Trait]] = ()
    ) -> None:
        if name is None and is_being_unpickled():
            return
        host = host_named(dialect_of(cls).host)
        cls._fields = fields_of(host, cls, sys._getframe(1), _RESERVED)
        cls._traits |= _checked_traits(cls, traits)
        for index, each in enumerate(f for f in cls._fields if f.kind == "region"):
            setattr(cls, each.name, property(partial(_region, each, index)))
        for each in cls._fields:
            if each.kind != "region":
                setattr(cls, each.name, _accessor(each, cls._fields))
        if name is not None:
            _define(cls, f"{cls._dialect.name}.{checked_name(cls, name)}")

    if not TYPE_CHECKING:

        def __init__(self, *arguments, loc=None, ip=None, **keywords):
            view = host_of(self).ir.OpView
            view.__init__(self, build(type(self), arguments, keywords, loc, ip))

    def __str__(self) -> str:
        return to_text(self)

    def evaluate_region(self, region: Any, *arguments: Any) -> tuple[Any, ...]:
        """In `evaluate`, runs a region on these values. Returns what its terminator is given."""
        if (run := region_runner.get()) is None:
            raise RuntimeError("evaluate_region can only be called while a program is interpreted")
        return tuple(run(region, *arguments))


def _checked_traits(cls: type, traits: Any) -> set[type[Trait]]:
    listed = list(traits) if isinstance(traits, Iterable) and not isinstance(traits, str) else None
    for each in [traits] if listed is None else listed:
        if listed is None or not (isinstance(each, type) and issubclass(each, Trait)):
            names = ", ".join(trait.__name__ for trait in Trait.__subclasses__())
            raise TypeError(
                f"the traits of {cls.__name__} are a list of those in mlir_passes.dialects "
                f"({names}), got {quoted(each)}"
            )
    return set(listed or ())


def _define(cls: Any, name: str) -> None:
    dialect = cls._dialect
    earlier = dialect.operations.get(name)
    check_new(cls, name, earlier and earlier.view)
    definition = OperationDefinition(name, cls, cls._fields, cls._traits)
    _check(definition)
    if getattr(cls, "assembly_format", None) is not None:
        definition.syntax = read_format(definition, cls.assembly_format)
    cls.OPERATION_NAME, cls._definition = name, definition
    cls.__signature__ = _signature(definition)
    dialect.operations[name] = definition
    register_views(host_named(dialect.host), [cls])


def _check(definition: OperationDefinition) -> None:
    """Refuses fields, traits and methods that do not go together."""
    view, operands = definition.view, definition.operands.fields
    name, results = view.__name__, definition.results.fields
    if ConstantLike in definition.traits and (operands or [r.count for r in results] != ["single"]):
        raise TypeError(f"{name} is ConstantLike, so it must have no operands and one result")
    if Commutative in definition.traits and len({each.constraint for each in operands}) > 1:
        raise TypeError(f"{name} is Commutative, so its operands must have the same constraint")
    for each in (each for each in results if each.specifier.is_inferred):
        _check_inference(definition, each)
    for hook in (hook for hook in _HOOKS if hasattr(view, hook)):
        given = ["self", *(each.name for each in operands if hook == "evaluate")]
        is_fixed = hook != "evaluate" or definition.operands.single_count == len(operands)
        if is_fixed and not takes(getattr(view, hook), len(given)):
            raise TypeError(f"{name}.{hook} must be a method of ({', '.join(given)})")
    for member in vars(view):
        known = [*_HOOKS, "assembly_format"]
        is_meant = any(each in member for each in known)
        advice = not is_meant and did_you_mean(member, known, cutoff=0.88)
        if advice and all(each.name != member for each in definition.fields):
            raise TypeError(f"{name} has {member!r}, which nothing would use; {advice}")


def _check_inference(definition: OperationDefinition, field: Field) -> None:
    what = f"the type of {field.name!r} of {definition.view.__name__} cannot be inferred"
    if field.specifier.infer is None:
        if field.count != "single" or not field.constraint.is_determined(
            definition.input_variables
        ):
            raise TypeError(
                f"{what}: give it the TypeVar of an operand, or give infer_result a function"
            )
        return
    try:
        definition.inference_arguments(field, {})
    except TypeError as error:
        raise TypeError(
            f"{what}: its function takes operands and attributes by name ({error})"
        ) from None


def _signature(definition: OperationDefinition) -> inspect.Signature:
    kind = inspect.Parameter
    positional, named = [], []
    for each in builder_fields(definition):
        specifier = each.specifier
        if specifier.kw_only or specifier.is_inferred or specifier.default_factory:
            named.append(kind(each.name, kind.KEYWORD_ONLY, default=None))
        else:
            positional.append(kind(each.name, kind.POSITIONAL_OR_KEYWORD))
    place = [kind(name, kind.KEYWORD_ONLY, default=None) for name in ("loc", "ip")]
    return inspect.Signature([*positional, *named, *place])


def _accessor(field: Field, fields: Sequence[Field]) -> property:
    if field.kind == "attribute":
        return property(partial(_attribute, field))
    alike = [each for each in fields if each.kind == field.kind]
    if any(each.count != "single" for each in alike):
        return property(partial(_segment, field))
    index = alike.index(field)
    if field.kind == "operand":
        return property(lambda view: view.operation.operands[index])
    return property(lambda view: view.operation.results[index])


def _attribute(field: Field, view: Any) -> Any:
    attributes: Mapping[str, Any] = view.operation.attributes
    is_absent = field.count == "optional" and field.name not in attributes
    return None if is_absent else field.read(attributes[field.name])


def _segment(field: Field, view: Any) -> Any:
    op, segments = view.operation, getattr(view._definition, f"{field.kind}s")
    sizes = list(op.attributes[segments.sizes_name]) if segments.sizes_name else None
    values = segments.split(list(getattr(op, f"{field.kind}s")), sizes)[field.name]
    return values if field.count == "variadic" else next(iter(values), None)


def _region(field: Field, index: int, view: Any) -> Any:
    region = view.operation.regions[index]
    return None if field.count == "optional" and not len(region.blocks) else region
