"""Write MLIR passes in Python, run any slice of a pipeline, and see what each pass did."""

import importlib as _importlib
import typing as _typing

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
    "TraceStep",
    "bisect",
    "constant",
    "expand",
    "find",
    "find_lowering",
    "get_pipeline",
    "instruments",
    "op_counts",
    "pass_instrument",
    "passes",
    "pattern",
    "pattern_pass",
    "producer",
    "python_pass",
    "reduce",
    "register_pipeline",
    "trace",
    "transform",
    "type_parameters",
    "until_fixpoint",
]

if _typing.TYPE_CHECKING:
    from . import instruments, passes
    from .debug.exploring.explorer import Explorer
    from .debug.searching.bisection import bisect
    from .debug.searching.reduction import reduce
    from .debug.tracing.recorder import trace
    from .debug.tracing.trace import Trace, TraceStep
    from .engine.context import PassContext
    from .engine.expand import expand
    from .engine.instrument import PassInfo, PassInstrument, pass_instrument
    from .engine.manager import PassManager
    from .engine.registration import python_pass
    from .engine.running.calls import ExternalPass
    from .engine.walk import find, op_counts
    from .lowering.finding import find_lowering
    from .model.diagnostic import Diagnostic
    from .model.errors import Error, PassFailure, PipelineError, PipelineWarning
    from .model.items import until_fixpoint
    from .model.pipeline import Pipeline
    from .model.registered.registry import get_pipeline, register_pipeline
    from .model.step import Step
    from .rewriting.pairs import pattern_pass
    from .rewriting.pattern import pattern
    from .rewriting.queries import constant, producer, type_parameters
    from .rewriting.schedules import transform
else:
    # Each name is imported on first use, which keeps `import mlir_passes` quick.
    _MODULES = {
        ".debug.exploring.explorer": "Explorer",
        ".debug.searching.bisection": "bisect",
        ".debug.searching.reduction": "reduce",
        ".debug.tracing.recorder": "trace",
        ".debug.tracing.trace": "Trace TraceStep",
        ".engine.running.calls": "ExternalPass",
        ".engine.context": "PassContext",
        ".engine.registration": "python_pass",
        ".engine.expand": "expand",
        ".engine.instrument": "PassInfo PassInstrument pass_instrument",
        ".engine.manager": "PassManager",
        ".rewriting.pairs": "pattern_pass",
        ".rewriting.pattern": "pattern",
        ".rewriting.queries": "constant producer type_parameters",
        ".rewriting.schedules": "transform",
        ".engine.walk": "find op_counts",
        ".lowering.finding": "find_lowering",
        ".model.diagnostic": "Diagnostic",
        ".model.errors": "Error PassFailure PipelineError PipelineWarning",
        ".model.items": "until_fixpoint",
        ".model.pipeline": "Pipeline",
        ".model.registered.registry": "get_pipeline register_pipeline",
        ".model.step": "Step",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # This brings in the engine, the built-in pipeline and the environment variables.
        _importlib.import_module(".instruments", __name__)
        for module, names in _MODULES.items():
            if name in names.split():
                value = getattr(_importlib.import_module(module, __name__), name)
                return globals().setdefault(name, value)
        return _importlib.import_module(f".{name}", __name__)

    def __dir__() -> list[str]:
        return list(__all__)
