"""A host's `ExecutionEngine`, and the types of a vendor that stand for MLIR's own."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..model.errors import Error
from .host import Host

_SIZES = "e-i64:64-i128:128-f80:128"
"""Where x86-64 and arm64 differ from LLVM's default layout, as far as sizes go."""
_TORCH_SCALARS = {"!torch.int": "i64", "!torch.float": "f64", "!torch.bool": "i1"}
_TORCH_TENSOR = re.compile(r"!torch\.vtensor<\[([\d?,]*)\],((?!unk)[\w<>]+)>")


class NoEngineError(Error, ImportError):
    """The host cannot execute IR."""


def has_engine(host: Host) -> bool:
    """Whether the host can compile IR."""
    return host.module("execution_engine") is not None


def engine_class(host: Host) -> Any:
    """The host's `ExecutionEngine`."""
    engines = host.module("execution_engine")
    if engines is None:
        raise NoEngineError(
            f"the MLIR distribution {host.package!r} has no ExecutionEngine, so it cannot run IR. "
            "Use the vendor's own runtime, or save the IR in MLIR's own dialects and run it with "
            'the default host (`pip install "mlir-passes[mlir]"`) or with torch-mlir'
        )
    return engines.ExecutionEngine


def new_engine(
    host: Host,
    module: Any,
    opt_level: int,
    libraries: Sequence[str],
    symbols: Mapping[str, int],
    *,
    keeps_object: bool,
) -> Any:
    """An engine for a module that defines none of `symbols`, which would abort.

    The module has no constructors either: MLIR 19 would run them before it knows `symbols`.
    """
    # MLIR folds sizes and offsets as it translates, and only then tells LLVM the machine's layout.
    module.operation.attributes["llvm.data_layout"] = host.ir.StringAttr.get(_SIZES, module.context)
    engine = engine_class(host)(module, opt_level, list(libraries), enable_object_dump=keeps_object)
    for name, address in symbols.items():
        engine.raw_register_runtime(name, ctypes.c_void_p(address))
    return engine


def as_builtin_type(type: Any) -> Any:
    """The builtin type that a vendor's type is lowered to, or else the type as it is.

    The bindings show the parameters of a vendor's type only as text.
    """
    text = str(type)
    if tensor := _TORCH_TENSOR.fullmatch(text):
        builtin = f"tensor<{'x'.join([*filter(None, tensor[1].split(',')), tensor[2]])}>"
    elif (builtin := _TORCH_SCALARS.get(text, text)) == text:
        return type.maybe_downcast()
    return type.parse(builtin, type.context)
