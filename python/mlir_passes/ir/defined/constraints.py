"""What a field accepts, as plain data.

`bound` maps the name of each `TypeVar` to the type that it has in one operation.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from ...host import host_of

Bound = dict[str, Any]


def unwrapped(value: Any) -> Any:
    """The type in a `TypeAttr`, and anything else as it is."""
    is_wrapped = isinstance(value, host_of(value).ir.TypeAttr)
    return (value.value if is_wrapped else value).maybe_downcast()


@dataclass(frozen=True)
class Constraint:
    """Accepts anything. Its subclasses accept less."""

    def accepts(self, value: Any, bound: Bound) -> bool:
        """Whether a type or an attribute fits. Binds the variables that it meets."""
        return True

    def variables(self) -> set[str]:
        """The variables that whatever fits binds."""
        return set()

    def is_determined(self, variables: Set[str]) -> bool:
        """Whether only one type fits, once these variables are bound."""
        return False

    def only_text(self) -> str | None:
        """The text of the one type that fits, if that needs no variable."""
        return None

    def build(self, bound: Bound, context: Any) -> Any:
        """The one type that fits, if it `is_determined`."""
        raise ValueError(f"more than one type is {self}")

    def __str__(self) -> str:
        return "anything"


@dataclass(frozen=True)
class InstanceOf(Constraint):
    """Any type or attribute of a class, such as `ir.IntegerType`."""

    kind: type

    def accepts(self, value: Any, bound: Bound) -> bool:
        ir = host_of(value).ir
        value = unwrapped(value) if issubclass(self.kind, ir.Type) else value
        if isinstance(value, self.kind):
            return True
        try:
            self.kind(value)  # Not all that the host can cast to is a base class.
        except (TypeError, ValueError):
            return False
        return True

    def __str__(self) -> str:
        return self.kind.__name__


@dataclass(frozen=True)
class Exactly(Constraint):
    """One type or attribute, by its text: `ir.F32Type`, or `ir.IntegerType[32]`."""

    text: str

    def accepts(self, value: Any, bound: Bound) -> bool:
        return str(value) == self.text

    def is_determined(self, variables: Set[str]) -> bool:
        return True

    def only_text(self) -> str | None:
        return self.text

    def build(self, bound: Bound, context: Any) -> Any:
        ir = host_of(context).ir
        return unwrapped(ir.Attribute.parse(self.text, context))

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class AnyOf(Constraint):
    """A union."""

    options: tuple[Constraint, ...]

    def accepts(self, value: Any, bound: Bound) -> bool:
        for option in self.options:
            trial = dict(bound)
            if option.accepts(value, trial):
                bound.update(trial)
                return True
        return False

    def __str__(self) -> str:
        return " or ".join(map(str, self.options))


@dataclass(frozen=True)
class Variable(Constraint):
    """A `TypeVar`: all its uses in one operation have the same type, which fits `limit`."""

    name: str
    limit: Constraint

    def accepts(self, value: Any, bound: Bound) -> bool:
        if self.name in bound:
            return bool(bound[self.name] == unwrapped(value))
        if not self.limit.accepts(value, bound):
            return False
        bound[self.name] = unwrapped(value)
        return True

    def variables(self) -> set[str]:
        return {self.name} | self.limit.variables()

    def is_determined(self, variables: Set[str]) -> bool:
        return self.name in variables or self.limit.is_determined(variables)

    def only_text(self) -> str | None:
        return self.limit.only_text()

    def build(self, bound: Bound, context: Any) -> Any:
        return bound[self.name] if self.name in bound else self.limit.build(bound, context)

    def __str__(self) -> str:
        return str(self.limit)


@dataclass(frozen=True)
class Parametric(Constraint):
    """A type or an attribute of a Python dialect, with a constraint on each parameter: `Box[T]`."""

    kind: Any
    parameters: tuple[Constraint, ...]

    def accepts(self, value: Any, bound: Bound) -> bool:
        if not InstanceOf(self.kind).accepts(value, bound):
            return False
        pairs = zip(self.parameters, self.kind(unwrapped(value)).params, strict=True)
        return all(constraint.accepts(parameter, bound) for constraint, parameter in pairs)

    def variables(self) -> set[str]:
        return set().union(*(each.variables() for each in self.parameters))

    def is_determined(self, variables: Set[str]) -> bool:
        return all(each.is_determined(variables) for each in self.parameters)

    def only_text(self) -> str | None:
        texts = [each.only_text() or "" for each in self.parameters]
        inside = ", ".join(text.removesuffix(" : i64") for text in texts)
        name = f"!{self.kind._dialect_name}.{self.kind._name}"
        return None if not all(texts) else f"{name}<{inside}>" if inside else name

    def build(self, bound: Bound, context: Any) -> Any:
        parameters = [each.build(bound, context) for each in self.parameters]
        return self.kind.get(*parameters, context=context)

    def __str__(self) -> str:
        inside = ", ".join(map(str, self.parameters))
        return f"{self.kind.__name__}[{inside}]" if inside else str(self.kind.__name__)
