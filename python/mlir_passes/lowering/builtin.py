"""The built-in pipeline `lower-to-llvm`, and the names of its Python passes."""

from __future__ import annotations

import functools

from ..model.pipeline import Pipeline
from ..model.registered.definition import Definition, signature_of
from ..model.registered.registry import Entry
from . import gaps
from .order import STAGES, in_stages
from .stablehlo import expand_stablehlo_ops

LOWER_TO_LLVM = "lower-to-llvm"


@functools.cache
def _lower_to_llvm() -> Pipeline:
    return in_stages(STAGES, LOWER_TO_LLVM)


def entries() -> dict[str, Entry]:
    """What the registry starts with. The passes load dialects and run others, so are reentrant."""
    bodies = {body.__name__.replace("_", "-"): body for body in (*gaps.ALL, expand_stablehlo_ops)}
    passes = {
        name: Definition(name, body, signature_of(name, body), reentrant=True)
        for name, body in bodies.items()
    }
    return {**passes, LOWER_TO_LLVM: _lower_to_llvm}
