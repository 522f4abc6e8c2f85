"""The pytest plugin. Every run of pytest imports it, so its own imports wait for the fixture."""

from __future__ import annotations

from collections.abc import Iterator

import pytest


@pytest.fixture
def mlir_context() -> Iterator[object]:
    """A new, entered MLIR context with all dialects and the unknown location.

    Passes and pipelines that the test registers are forgotten when it ends.
    """
    from ..host.discovery import host_of, new_context
    from ..model.registered.registry import temporary_registrations

    context = new_context()
    with temporary_registrations(), context, host_of(context).ir.Location.unknown():
        yield context
