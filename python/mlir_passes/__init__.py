"""Write MLIR passes and dialects in Python, check them, and see what each pass did."""

import importlib as _importlib
import typing as _typing

__all__ = [
    "Comparison",
    "Diagnostic",
    "Error",
    "Executable",
    "Explorer",
    "ExternalPass",
    "Finding",
    "Findings",
    "Item",
    "Miscompile",
    "PassContext",
    "PassFailure",
    "PassID",
    "PassInfo",
    "PassInstrument",
    "PassManager",
    "Pipeline",
    "PipelineError",
    "PipelineWarning",
    "Proof",
    "Step",
    "Target",
    "Trace",
    "TraceStep",
    "UndefinedBehavior",
    "bisect",
    "compare",
    "constant",
    "conversion_pass",
    "expand",
    "find",
    "find_lowering",
    "find_miscompile",
    "fuzz",
    "get_pipeline",
    "instruments",
    "interpret",
    "jit",
    "new_context",
    "op_counts",
    "parse",
    "pass_instrument",
    "passes",
    "pattern",
    "pattern_pass",
    "producer",
    "prove",
    "python_pass",
    "reduce",
    "register_pipeline",
    "replace",
    "semantics",
    "shrink",
    "temporary_registrations",
    "to_text",
    "trace",
    "transform",
    "type_parameters",
    "until_fixpoint",
]

if _typing.TYPE_CHECKING:
    from . import instruments, passes
    from .checking.fuzzing.findings import Finding, Findings
    from .checking.fuzzing.fuzz import fuzz
    from .checking.miscompiles.finding import find_miscompile
    from .checking.miscompiles.result import Miscompile
    from .checking.precision.compare import Comparison, compare
    from .checking.proving.proof import Proof
    from .checking.proving.prove import prove
    from .debug.exploring.explorer import Explorer
    from .debug.searching.bisection import bisect
    from .debug.searching.reduction import reduce
    from .debug.searching.shrinking import shrink
    from .debug.tracing.record import TraceStep
    from .debug.tracing.recorder import trace
    from .debug.tracing.trace import Trace
    from .engine.context import PassContext
    from .engine.expand import expand
    from .engine.ids import PassID
    from .engine.instrument import PassInfo, PassInstrument, pass_instrument
    from .engine.manager import PassManager
    from .engine.registration import python_pass
    from .engine.running.calls import ExternalPass
    from .execution.compiled.jit import jit
    from .execution.executable import Executable
    from .execution.interpreted.errors import UndefinedBehavior
    from .execution.interpreted.interpret import interpret
    from .host.discovery import new_context
    from .ir.meanings import semantics
    from .ir.queries import type_parameters
    from .ir.text import parse, to_text
    from .ir.walk import op_counts
    from .lowering.finding import find_lowering
    from .model.diagnostic import Diagnostic
    from .model.errors import Error, PassFailure, PipelineError, PipelineWarning
    from .model.items import Item
    from .model.pipeline import Pipeline, get_pipeline, register_pipeline
    from .model.registered.registry import temporary_registrations
    from .model.step import Step, until_fixpoint
    from .model.targets import Target
    from .rewriting.conversion.step import conversion_pass
    from .rewriting.greedy.step import pattern_pass
    from .rewriting.matching import constant, find, producer
    from .rewriting.pattern import pattern
    from .rewriting.replace import replace
    from .rewriting.schedules import transform
else:
    # Each name is imported on first use, which keeps `import mlir_passes` quick.
    _MODULES = {
        ".ir.text": "parse to_text",
        ".checking.fuzzing.findings": "Finding Findings",
        ".checking.fuzzing.fuzz": "fuzz",
        ".checking.proving.proof": "Proof",
        ".checking.proving.prove": "prove",
        ".checking.precision.compare": "Comparison compare",
        ".execution.interpreted.errors": "UndefinedBehavior",
        ".execution.interpreted.interpret": "interpret",
        ".debug.exploring.explorer": "Explorer",
        ".debug.searching.bisection": "bisect",
        ".checking.miscompiles.finding": "find_miscompile",
        ".checking.miscompiles.result": "Miscompile",
        ".debug.searching.reduction": "reduce",
        ".debug.searching.shrinking": "shrink",
        ".debug.tracing.recorder": "trace",
        ".debug.tracing.record": "TraceStep",
        ".debug.tracing.trace": "Trace",
        ".engine.running.calls": "ExternalPass",
        ".engine.context": "PassContext",
        ".engine.registration": "python_pass",
        ".engine.expand": "expand",
        ".engine.ids": "PassID",
        ".engine.instrument": "PassInfo PassInstrument pass_instrument",
        ".engine.manager": "PassManager",
        ".rewriting.greedy.step": "pattern_pass",
        ".rewriting.pattern": "pattern",
        ".rewriting.replace": "replace",
        ".rewriting.conversion.step": "conversion_pass",
        ".ir.queries": "type_parameters",
        ".rewriting.schedules": "transform",
        ".ir.walk": "op_counts",
        ".rewriting.matching": "constant find producer",
        ".host.discovery": "new_context",
        ".execution.executable": "Executable",
        ".execution.compiled.jit": "jit",
        ".ir.meanings": "semantics",
        ".lowering.finding": "find_lowering",
        ".model.diagnostic": "Diagnostic",
        ".model.errors": "Error PassFailure PipelineError PipelineWarning",
        ".model.items": "Item",
        ".model.pipeline": "Pipeline get_pipeline register_pipeline",
        ".model.registered.registry": "temporary_registrations",
        ".model.step": "Step until_fixpoint",
        ".model.targets": "Target",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for module, names in _MODULES.items():
            if name in names.split():
                value = getattr(_importlib.import_module(module, __name__), name)
                return globals().setdefault(name, value)
        return _importlib.import_module(f".{name}", __name__)

    def __dir__() -> list[str]:
        return list(__all__)
