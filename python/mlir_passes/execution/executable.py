"""A module whose public functions can be called, whether compiled or interpreted."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from ..model.errors import did_you_mean, listing, quoted
from ..model.pipeline import Pipeline
from .errors import ExecutionError
from .signatures import Signature


class Function(ABC):
    """A public function of an `Executable`."""

    name: str
    signature: Signature

    @abstractmethod
    def __call__(self, *values: Any) -> Any:
        """Returns `None`, one result or a tuple."""


class Executable:
    """A compiled module. `executable.name` and `executable["name"]` are its public functions.

    A function takes NumPy arrays and Python numbers, and returns `None`, one result or a tuple.
    Iterating gives their names.
    """

    __module__ = "mlir_passes"

    def __init__(
        self, functions: Mapping[str, Function | str], pipeline: Pipeline | None = None
    ) -> None:
        """Use `jit`. In place of a function that cannot be called, there is the reason."""
        self._functions = functions
        self._pipeline = Pipeline() if pipeline is None else pipeline

    @property
    def pipeline(self) -> Pipeline:
        """The passes that lowered it. A function of this name is `executable["pipeline"]`."""
        return self._pipeline

    def __getitem__(self, name: str) -> Function:
        """The function of this name."""
        if name not in self._functions:
            raise KeyError(self._no_such(name))
        function = self._functions[name]
        if isinstance(function, str):
            raise ExecutionError(function)
        return function

    def __getattr__(self, name: str) -> Function:
        if name in ("_functions", "_pipeline"):  # While it is being copied.
            raise AttributeError(name)
        if name not in self._functions:
            raise AttributeError(self._no_such(name))
        return vars(self).setdefault(name, self[name])  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[str]:
        """The names of the public functions."""
        return iter(self._functions)

    def __dir__(self) -> list[str]:
        return [*self._functions, "pipeline"]

    def __repr__(self) -> str:
        return f"<Executable with {listing([f'@{name}' for name in self], 10) or 'no function'}>"

    def __reduce__(self) -> Any:
        raise TypeError("an Executable cannot be pickled or copied; call jit() on the module again")

    def _no_such(self, name: object) -> str:
        advice = did_you_mean(str(name), self) or f"it has {listing(list(self), 10) or 'none'}"
        return f"the program has no public function {quoted(name)}; {advice}"
