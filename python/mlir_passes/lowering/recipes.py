"""The known ways from a framework's dialect to where the known order starts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import Any

from ..engine.run import run_pipeline
from ..host import host_of
from ..host.discovery import load_host
from ..host.internals.forking import die_quietly
from ..host.known import new_context
from ..host.worker.jobs import Emit, run_forked
from ..ir.walk import find
from ..model.errors import Error, pipeline_error
from ..model.pipeline import Pipeline
from ..model.steps.nesting import MODULE
from ..trials.packed import Packed
from .building.text import FOLD
from .goal import Goal, dialect_of
from .route import Attempt, foreign, has_passes, run_keeping_changes

FROM_DYNAMO = "torchdynamo-export-to-torch-backend-pipeline"
_STABLEHLO = (
    "stablehlo-legalize-composite-to-call,"
    "func.func(stablehlo-legalize-deprecated-ops{fail-on-unused=false}),"
    "func.func(stablehlo-canonicalize-dynamism,stablehlo-legalize-quant-to-math),"
    "func.func(chlo-legalize-to-stablehlo),mp-expand-stablehlo-ops,"
    f"stablehlo-legalize-to-linalg,stablehlo-convert-to-signless,{FOLD}"
)
_RECIPES = {
    "vhlo": "vhlo-legalize-to-stablehlo",
    "chlo": "func.func(chlo-legalize-to-stablehlo)",
    "stablehlo": _STABLEHLO,
    "quant": "func.func(lower-quant-ops),strip-func-quant-types",
    "x86vector": "convert-vector-to-llvm{enable-x86vector=true}",
}


def _torch_recipes(op: Any, goal: Goal) -> Iterator[str]:
    """Only those for the importer that wrote this program."""
    backend = next((d for d in ("tosa", "stablehlo") if d in goal.dialects), "linalg-on-tensors")
    ending = f"torch-backend-to-{backend}-backend-pipeline"
    if backend == "linalg-on-tensors":
        ending += ",mp-widen-accumulators"
    operators = (each.attributes["name"].value for each in find(op, "torch.operator"))
    if find(op, "torch.nn_module"):
        yield f"torchscript-module-to-torch-backend-pipeline,{ending}"
    elif any(name.startswith("onnx.") for name in operators):
        yield f"torch-onnx-to-torch-backend-pipeline,{ending}"
    else:
        yield ending
        yield f"{FROM_DYNAMO},{ending}"


def recipes_for(op: Any, dialects: Collection[str], goal: Goal) -> list[str]:
    """The pipeline texts that may rid the module `op` of one of `dialects`, in the order to try."""
    recipes = [*_torch_recipes(op, goal)] if "torch" in dialects else []
    recipes += [text for dialect, text in _RECIPES.items() if dialect in dialects]
    if goal.is_checked:  # The lowering of a concatenation forgets which sizes have to agree.
        first = "mp-expand-stablehlo-ops"
        return [text.replace(first, f"mp-check-tensor-sizes,{first}") for text in recipes]
    return recipes


def _death_in(op: Any, text: str, seconds: float | None) -> Error | None:
    """Tries a pipeline in a fork, and returns an error if it crashes or hangs there."""
    host = host_of(op)

    def attempt(emit: Emit) -> None:
        die_quietly()
        context = new_context(host)  # A fork lacks the threads of the caller's.
        context.enable_multithreading(False)
        with context, contextlib.suppress(Exception):  # The caller is about to get the same.
            run_pipeline(Packed.of(op).unpack_anyhow(host, context), [text], private=True)

    death = run_forked(attempt, timeout=seconds)
    return pipeline_error(f"{text!r} {death}") if death else None


def apply_recipes(
    op: Any, goal: Goal, on_step: Callable[[str], object], seconds: float | None = None
) -> tuple[Any, Attempt]:
    """Takes the module `op` through recipes, in this process, for as long as one applies.

    Returns the last module that a recipe made, or else `op`, which is never changed. The attempt
    has the error of the last recipe that was tried, if that failed. Torch's passes crash on some
    programs, so they are tried in a fork first, for at most `seconds`.
    """
    steps, used = Pipeline(anchor=MODULE), set()
    while stuck := set(map(dialect_of, foreign(goal.left_in(op)))):
        error = None
        for text in recipes_for(op, stuck, goal):
            host = load_host(host_of(op).package)  # That registers the vendor's passes.
            if text in used or not has_passes(host, text):
                continue
            used.add(text)
            if text.startswith("torch") and (error := _death_in(op, text, seconds)):
                continue
            copy = host.clone(op)
            # A recipe folds the other dialects too. The marks in TOSA go when that is lowered.
            before = [] if "tosa" in goal.dialects else ["mp-avoid-tosa-faults"]
            recipe = Pipeline([*before, text], anchor=MODULE)
            done, error = run_keeping_changes(copy, recipe, on_step)
            if error is None and len(done):
                op, steps = copy, steps + done
                break
        else:
            return op, Attempt(steps, error)
    return op, Attempt(steps, None)
