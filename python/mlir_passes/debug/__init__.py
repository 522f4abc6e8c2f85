"""Seeing what a pipeline does, building one step by step, and finding the guilty pass."""

from .bisection import bisect
from .explorer import Explorer
from .record import Trace, TraceStep
from .reduction import reduce
from .tracing import trace

__all__ = ["Explorer", "Trace", "TraceStep", "bisect", "reduce", "trace"]
