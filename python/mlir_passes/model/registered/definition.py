"""A registered Python pass: a function or class, with typed options and metadata."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..steps.actions import PythonPass, signature_of_callable, takes_handle
from ..steps.data import Rule
from ..syntax.options import Option
from ..syntax.typed_options import Signature, TypedOption


@dataclass(frozen=True, eq=False)
class Definition:
    """What `@python_pass` registers."""

    name: str
    target: Any
    signature: Signature
    op_name: str = ""
    opt_level: int = 0
    requires: tuple[Rule, ...] = ()
    followed_by: tuple[Rule, ...] = ()
    parallel: bool = False
    reentrant: bool = False

    @property
    def origin(self) -> str:
        """The qualified name of the target. A definition with the same origin replaces this one."""
        return f"{self.target.__module__}.{self.target.__qualname__}"

    @property
    def summary(self) -> str:
        """The first paragraph of the docstring, on one line."""
        text = inspect.cleandoc(self.target.__doc__ or "")
        if text.startswith(f"{self.target.__name__}("):  # What `dataclass` makes up.
            return ""
        return " ".join(text.split("\n\n")[0].split())

    def instantiate(self, options: Iterable[Option]) -> PythonPass:
        """The callable for one use of the pass. A class gets a new instance."""
        values = self.signature.read(options)
        if isinstance(self.target, type):
            instance = self.target(**values)
            run = instance if callable(instance) else instance.run
        else:
            run = functools.partial(self.target, **values) if values else self.target
        return PythonPass(run, self.name, self.summary, self.parallel, self.reentrant)


def _annotation(target: Any, parameter: inspect.Parameter, default: Any) -> Any:
    """A parameter's type: from its annotation if that can be evaluated, else from its default."""
    if parameter.annotation is not parameter.empty:
        module = sys.modules.get(target.__module__)
        scope = getattr(inspect.unwrap(target), "__globals__", vars(module) if module else {})
        holder = type("Holder", (), {"__annotations__": {"value": parameter.annotation}})
        # The default's class stands in for a name that was local to the defining function.
        local = {type(default).__name__: type(default)}
        try:
            return typing.get_type_hints(holder, scope, local)["value"]
        except NameError as error:
            raise TypeError(
                f"the type of option {parameter.name!r} cannot be evaluated: {error}; "
                "define it at module level"
            ) from None
    if isinstance(default, list | tuple):
        element = type(default[0]) if default else str
        return list[element] if isinstance(default, list) else tuple[element, ...]  # type: ignore[valid-type]
    return str if default is None else type(default)


def signature_of(name: str, target: Any) -> Signature:
    """Reads a function's keyword-only parameters, or a class's constructor, as options."""
    parameters = list(signature_of_callable(target).parameters.values())
    factories = {}
    if isinstance(target, type):
        if not any("__call__" in vars(base) or "run" in vars(base) for base in target.__mro__):
            raise TypeError(f"{target.__name__} needs a `__call__` or `run` method to be a pass")
        parameters = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        if dataclasses.is_dataclass(target):
            factories = {f.name: f.default_factory for f in dataclasses.fields(target)}
    else:
        parameters = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
        takes_handle(functools.partial(target, **{p.name: None for p in parameters}))

    options = []
    for parameter in parameters:
        required = parameter.default is parameter.empty
        default = None if required else parameter.default
        if callable(factory := factories.get(parameter.name)):
            default = factory()
        annotation = _annotation(target, parameter, default)
        options.append(TypedOption.of(parameter.name, annotation, required, default))
    return Signature(name, options)
