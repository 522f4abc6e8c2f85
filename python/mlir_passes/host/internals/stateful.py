"""The native passes that leave something in the context, where no copy of the IR escapes it."""

from __future__ import annotations

_PASSES = ("transform-preload-library",)


def stateful_pass(pipeline_text: str) -> str | None:
    """Such a pass, if the text names one anywhere, also within another's options."""
    return next((name for name in _PASSES if name in pipeline_text), None)
