"""Taking patterns for a pipeline."""

from __future__ import annotations

from typing import Any

from ..rewriting.greedy.step import pattern_pass
from ..rewriting.pattern import Pattern


def with_pattern_passes(pipeline: Any) -> Any:
    """The pipeline, with a step in place of each pattern, or of a list of nothing else."""
    if isinstance(pipeline, Pattern):
        return pattern_pass(pipeline, fold=False)
    if not isinstance(pipeline, list | tuple):
        return pipeline
    if pipeline and all(isinstance(each, Pattern) for each in pipeline):
        return pattern_pass(pipeline, fold=False)
    return [with_pattern_passes(each) for each in pipeline]
