"""Timing Python's imports, which a process pays for once, in whichever step comes first."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self, TypeVar

_T = TypeVar("_T")


class ImportTimer(MetaPathFinder):
    """In a `with` block, adds up the `seconds` that this thread spends on loading modules."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.get_ident()
        self._is_timing = False

    def __enter__(self) -> Self:
        sys.meta_path.insert(0, self)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """What the other finders say. An import within one that is being timed is left to them."""
        if self._is_timing or threading.get_ident() != self._thread:
            return None
        others = [finder for finder in sys.meta_path if not isinstance(finder, ImportTimer)]
        specs = (finder.find_spec(name, path, target) for finder in others)
        spec = self.timed(lambda: next(filter(None, specs), None))
        if spec is not None and spec.loader is not None:
            spec.loader = _TimedLoader(spec.loader, self)
        return spec

    def timed(self, work: Callable[[], _T]) -> _T:
        """Counts the time of `work`."""
        began, was_timing, self._is_timing = time.perf_counter(), self._is_timing, True
        try:
            return work()
        finally:
            self._is_timing = was_timing
            self.seconds += 0 if was_timing else time.perf_counter() - began


class _TimedLoader(Loader):
    """Stands in for a loader until the module runs, which never sees it."""

    def __init__(self, loader: Loader, timer: ImportTimer) -> None:
        self._loader, self._timer = loader, timer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._timer.timed(lambda: self._loader.create_module(spec))

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._timer.timed(lambda: self._loader.exec_module(module))
