"""Where the functions that a program only declares come from."""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import re
from collections.abc import Iterable, Mapping

from .... import _native
from ...errors import ExecutionError

# LLVM emits calls of these for arithmetic that the processor lacks. Python need not export them.
_COMPILER_RUNTIME = [
    *(f"__{name}ti3" for name in ("div", "udiv", "mod", "umod", "mul", "ashl", "ashr", "lshr")),
    *(f"__{name}tf3" for name in ("add", "sub", "mul", "div")),
    *(f"__{name}tf2" for name in ("eq", "ne", "lt", "le", "gt", "ge", "unord")),
    *(
        name
        for a, b in itertools.product(("hf", "sf", "df", "xf", "tf", "si", "di", "ti"), repeat=2)
        for name in (
            *(f"__{verb}{a}{b}2" for verb in ("extend", "trunc")),
            *(f"__{verb}{a}{b}" for verb in ("fix", "fixuns", "float", "floatun")),
        )
    ),
    *(f"__powi{mode}2" for mode in ("sf", "df", "xf", "tf")),
    "__emutls_get_address",
]
_BUILT_IN = re.compile(r"libmlir_(runner_utils|c_runner_utils|float16_utils|async_runtime)\.")


def address_in(library: ctypes.CDLL, name: str) -> int | None:
    """The address of a symbol of a library, or of one that it depends on."""
    try:
        return ctypes.cast(library[name], ctypes.c_void_p).value
    except AttributeError:
        return None


def in_process(name: str) -> bool:
    """Whether the process has a symbol, as it has the C library's."""
    return address_in(ctypes.CDLL(None), name) is not None


@functools.cache
def _compiler_runtime() -> dict[str, int]:
    extension = ctypes.CDLL(_native.__file__)
    return {name: at for name in _COMPILER_RUNTIME if (at := address_in(extension, name))}


class Libraries:
    """The user's shared libraries, loaded, and the functions that are built in."""

    def __init__(self, paths: Iterable[str | os.PathLike[str]]) -> None:
        self._loaded: dict[str, ctypes.CDLL] = {}
        for given in map(os.fsdecode, paths):
            is_there = os.path.exists(given)
            # The system searches for a bare name. The engine then finds its symbols in the process.
            path = os.path.abspath(given) if is_there else given
            try:
                self._loaded[path] = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
            except OSError as error:
                # A RUN line names MLIR's own, which no wheel ships.
                if is_there or not _BUILT_IN.match(os.path.basename(given)):
                    raise ExecutionError(f"cannot load a shared library: {error}") from None

    def __bool__(self) -> bool:
        return bool(self._loaded)

    @property
    def paths(self) -> list[str]:
        """Those that the engine can open, each once."""
        return list(filter(os.path.isabs, self._loaded))

    def export(self, name: str) -> bool:
        """Whether one of them has a symbol."""
        return any(address_in(library, name) for library in self._loaded.values())

    def resolve(self, name: str) -> bool:
        """Whether the engine may find a symbol in one of them, or else in the process."""
        # With this hook a library hands its symbols to the engine, and need not export them.
        hook = "__mlir_execution_engine_init"
        return self.export(name) or self.export(hook) or in_process(name)

    def built_in(self) -> Mapping[str, int]:
        """The symbols to give the engine, ahead of the libraries.

        A user's library may replace a runner function. MLIR's own would only print elsewhere.
        """
        runner = _native.runner_symbols()
        for path, library in self._loaded.items():
            if not os.path.basename(path).startswith("libmlir_"):
                runner = {name: address_in(library, name) or at for name, at in runner.items()}
        if not self.export("mlirAsyncRuntimeExecute"):
            runner |= _native.async_symbols()
        return {**_compiler_runtime(), **_native.libc_symbols(), **runner}
