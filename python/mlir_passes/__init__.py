"""Write MLIR passes in Python, run any slice of a pipeline, and see what each pass did."""

import typing as _typing

from . import instruments, passes
from .engine.calls import ExternalPass
from .engine.context import PassContext
from .engine.decorator import python_pass
from .engine.expand import expand
from .engine.instrument import PassInfo, PassInstrument, pass_instrument
from .engine.manager import PassManager
from .engine.patterns import pattern_pass
from .engine.walk import find, op_counts
from .model.diagnostic import Diagnostic
from .model.errors import Error, PassFailure, PipelineError, PipelineWarning
from .model.items import until_fixpoint
from .model.pipeline import Pipeline
from .model.registry import get_pipeline, register_pipeline
from .model.step import Step

__all__ = [
    "Diagnostic",
    "Error",
    "Explorer",
    "ExternalPass",
    "PassContext",
    "PassFailure",
    "PassInfo",
    "PassInstrument",
    "PassManager",
    "Pipeline",
    "PipelineError",
    "PipelineWarning",
    "Step",
    "Trace",
    "bisect",
    "expand",
    "find",
    "get_pipeline",
    "instruments",
    "op_counts",
    "pass_instrument",
    "passes",
    "pattern_pass",
    "python_pass",
    "reduce",
    "register_pipeline",
    "trace",
    "until_fixpoint",
]

if _typing.TYPE_CHECKING:
    from .debug import Explorer, Trace, bisect, reduce, trace
else:

    def __getattr__(name: str) -> object:
        # The debugging tools are imported on first use, which keeps `import mlir_passes` quick.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import debug

        return getattr(debug, name)

    def __dir__() -> list[str]:
        return list(__all__)
