"""What a step does, when that is calling Python."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class PythonPass:
    """Calls a Python callable."""

    run: Callable[..., object]
    argument: str = ""
    description: str = ""
    parallel: bool = False
    reentrant: bool = False
    takes_handle: bool = field(init=False, compare=False)

    def __post_init__(self) -> None:
        check_mode(self.parallel, self.reentrant)
        if isinstance(self.run, type):
            raise TypeError(
                f"the class {self.run.__name__} is not a pass: add an instance, or use @python_pass"
            )
        object.__setattr__(self, "takes_handle", takes_handle(self.run))


@dataclass(frozen=True)
class Registered:
    """Calls whichever Python pass is registered under the step's name when it runs."""

    module: str = field(compare=False)
    """Where it was defined, for unpickling."""


def check_mode(parallel: bool, reentrant: bool) -> None:
    """Refuses the one combination that cannot be scheduled."""
    if parallel and reentrant:
        raise ValueError(
            "a pass cannot be both parallel and reentrant: "
            "the first runs inside a native run, and the second between two"
        )


def name_of(run: Any) -> str:
    """The default name of a callable pass."""
    while isinstance(run, functools.partial):
        run = run.func
    return str(getattr(run, "__name__", type(run).__name__))


def check_runs_when_called(run: Callable[..., object]) -> None:
    """Refuses a coroutine or a generator."""
    for body in (run, type(run).__call__):
        if (
            inspect.iscoroutinefunction(body)
            or inspect.isgeneratorfunction(body)
            or inspect.isasyncgenfunction(body)
        ):
            raise TypeError(
                f"{name_of(run)!r} is a coroutine or a generator, so calling it would run nothing"
            )


def signature_of_callable(function: Callable[..., object]) -> inspect.Signature:
    """`inspect.signature`, also where an annotation names what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def takes_handle(run: Callable[..., object], what: str = "a pass") -> bool:
    """Whether `run` is called as `(op, pass_)`, not `(op)`. Raises if it takes neither."""
    check_runs_when_called(run)
    if type(run) is types.FunctionType and not vars(run) and not run.__code__.co_kwonlyargcount:
        # `inspect.signature` takes longer than a small run.
        required = run.__code__.co_argcount - len(run.__defaults__ or ())
        if required in (1, 2):
            return required == 2 or bool(run.__code__.co_flags & inspect.CO_VARARGS)
    try:
        signature = signature_of_callable(run)
    except ValueError:  # A built-in without a signature, such as `print`.
        return False
    parameters = signature.parameters.values()
    required = sum(p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in parameters)
    handle = required >= 2 or any(p.kind is p.VAR_POSITIONAL for p in parameters)
    try:
        signature.bind(*[None] * (2 if handle else 1))
    except TypeError as error:
        raise TypeError(
            f"{what} is called as (op) or (op, pass_), "
            f"but {name_of(run)}{signature} cannot be: {error}"
        ) from None
    return handle
