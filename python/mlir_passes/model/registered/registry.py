"""The names that pipeline text can use besides a host's: Python passes and named pipelines."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..errors import pipeline_error, quoted, warn
from ..interrupts import InterruptSafeLock
from ..providers import builtin_entries, native_kind
from ..steps.data import FIXPOINT, PipelineBase
from ..syntax.text import identifier, is_name
from .definition import Definition

ENTRY_POINT_GROUP = "mlir_passes.plugins"

Entry = Definition | Callable[[], PipelineBase]
"""A pipeline is held as a function, so that a built-in one costs nothing until it is used."""

_entries: dict[str, Entry] = {}
_builtins: dict[str, Callable[[], Entry]] = {}
_tables: dict[str, dict[Any, Any]] = {}
_plugin_modules: list[ModuleType] = []
_plugin_lock = InterruptSafeLock()
_plugins_started = _plugins_loaded = False

after_restoring: list[Callable[[], None]] = []
"""Called when `temporary_registrations` has restored the tables, for what mirrors one."""

generation = 0
"""Changes whenever a name changes its meaning, for whatever caches parsed text."""


def register(name: str, entry: Entry) -> None:
    """Gives `name` a meaning, or replaces the one that an earlier run of the same code gave it."""
    global generation
    if not is_name(name) or "#" in name or name in ("any", FIXPOINT):
        raise pipeline_error(
            f"{quoted(name)} cannot be registered as a name",
            None,
            "it must not be reserved, nor hold white space or any of , ( ) { } #",
        )
    if kind := native_kind(name):
        raise pipeline_error(f"{name!r} is the name of a native {kind}; choose another")
    usual = identifier(name).lower().replace("_", "-")
    if usual != name and (kind := native_kind(usual)):
        raise pipeline_error(
            f"{name!r} would take the ID {identifier(name)} from the native {kind} {usual!r}; "
            "choose another name"
        )
    _load_builtins()
    old = _entry(name)
    if isinstance(old, Definition):
        if not isinstance(entry, Definition) or entry.origin != old.origin:
            raise pipeline_error(f"{name!r} is taken by the pass {old.origin}; choose another name")
    elif old is not None and isinstance(entry, Definition):
        raise pipeline_error(f"{name!r} is the name of a registered pipeline; choose another")
    _entries[name] = entry
    generation += 1


def lookup(name: str) -> Entry | None:
    """What `name` is registered as."""
    if not _plugins_loaded:
        load_plugins()
    return _entry(name)


def names() -> list[str]:
    """The registered passes and pipelines."""
    load_plugins()
    return list(_builtins | _entries)


def plugin_modules() -> list[ModuleType]:
    """The modules that the installed plug-ins' entry points are in."""
    load_plugins()
    return list(dict.fromkeys(_plugin_modules))


def table(name: str) -> dict[Any, Any]:
    """A place for another kind of registration, which `temporary_registrations` covers too."""
    return _tables.setdefault(name, {})


@contextmanager
def temporary_registrations() -> Iterator[None]:
    """Within this block, what is registered lasts only until the block ends.

    It is for tests, as in an autouse fixture. The registry is that of the whole process, and
    plug-ins stay. A module that is first imported inside the block loses its passes with it.
    """
    global _entries, generation
    load_plugins()
    saved, before = dict(_entries), generation
    tables = {name: dict(each) for name, each in _tables.items()}
    try:
        yield
    finally:
        for name, each in _tables.items():
            each.clear()
            each.update(tables.get(name, {}))
        for function in after_restoring:
            function()
        _entries = saved
        generation += generation != before


def add_pipeline(pipeline: PipelineBase) -> None:
    """Registers a pipeline under its own name."""
    if pipeline.name is None:
        raise pipeline_error("only a named pipeline can be registered: Pipeline(items, name=...)")
    register(pipeline.name, lambda: pipeline)


def _load_builtins() -> None:
    if not _builtins:
        _builtins.update(builtin_entries())


def _entry(name: str) -> Entry | None:
    if name in _entries or name not in _builtins:
        return _entries.get(name)
    return _builtins[name]()


def _may_have_plugins() -> bool:
    """A quick look for the group, which saves importing `importlib.metadata` in most programs."""
    for folder in sys.path:
        try:
            entries = os.listdir(folder or ".")
        except NotADirectoryError:
            return True  # An archive.
        except OSError:
            continue
        for entry in entries:
            if entry.endswith((".dist-info", ".egg-info")):
                try:
                    with open(os.path.join(folder, entry, "entry_points.txt"), "rb") as file:
                        if ENTRY_POINT_GROUP.encode() in file.read():
                            return True
                except OSError:
                    continue
    return False


def load_plugins() -> None:
    """Loads the library's own names, and then each entry point, once."""
    global _plugins_started, _plugins_loaded
    with _plugin_lock:
        if _plugins_started:
            return
        _plugins_started = True
        try:
            _load_builtins()
            if _may_have_plugins():
                from importlib.metadata import entry_points

                for point in entry_points(group=ENTRY_POINT_GROUP):
                    _load_plugin(point.value, point.module, point.load)
        finally:
            _plugins_loaded = True


def _load_plugin(name: str, module: str, load: Callable[[], object]) -> None:
    """An entry point is a module, a pass, a named pipeline, or a function to call."""
    try:
        plugin = load()
        if callable(plugin) and not isinstance(plugin, str):
            plugin = plugin()
        if isinstance(plugin, PipelineBase):
            add_pipeline(plugin)
        _plugin_modules.append(sys.modules[module])
    except Exception as error:
        # One broken package must not stop programs that do not use it.
        warn(f"the plug-in {name!r} was not loaded: {type(error).__name__}: {error}")
