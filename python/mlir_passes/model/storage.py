"""Stored pickles of steps and pipelines name this module."""

from .pipeline import load_pipeline
from .step import load_step

__all__ = ["load_pipeline", "load_step"]
