"""The names that pipeline text can use besides a host's: Python passes and named pipelines."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import did_you_mean, pipeline_error, quoted, warn
from ..steps.actions import FIXPOINT
from ..syntax.identifiers import identifier
from ..syntax.text import is_name
from .definition import Definition

if TYPE_CHECKING:
    from ..pipeline import Pipeline

ENTRY_POINT_GROUP = "mlir_passes.plugins"

# A pipeline is held as a function, so that a built-in one costs nothing until it is used.
_entries: dict[str, Definition | Callable[[], Pipeline]] = {}
_plugin_lock = threading.RLock()
_plugins_started = _plugins_loaded = False

generation = 0
"""Changes whenever a name changes its meaning, for whatever caches parsed text."""

native_kind: Callable[[str], str | None] = lambda name: None  # noqa: E731
"""Whether a loaded host has a "pass" or a "pipeline" of this name. The host layer sets it."""


def register(name: str, entry: Definition | Callable[[], Pipeline]) -> None:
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
    old = _entries.get(name)
    if isinstance(old, Definition):
        if not isinstance(entry, Definition) or entry.origin != old.origin:
            raise pipeline_error(f"{name!r} is taken by the pass {old.origin}; choose another name")
    elif old is not None and isinstance(entry, Definition):
        raise pipeline_error(f"{name!r} is the name of a registered pipeline; choose another")
    _entries[name] = entry
    generation += 1


def add_builtin(name: str, entry: Definition | Callable[[], Pipeline]) -> None:
    """Registers one of the library's own names, without consulting a host."""
    _entries[name] = entry


def lookup(name: str) -> Definition | Callable[[], Pipeline] | None:
    """What `name` is registered as."""
    if not _plugins_loaded:
        _load_plugins()
    return _entries.get(name)


def names() -> list[str]:
    """The registered passes and pipelines."""
    _load_plugins()
    return list(_entries)


def register_pipeline(pipeline: Pipeline) -> Pipeline:
    """Makes a named pipeline usable in text, where it stands for a stage. Returns it.

    It replaces a pipeline that was registered under the same name.
    """
    from ..pipeline import Pipeline

    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a Pipeline, got {quoted(pipeline)}")
    if pipeline.name is None:
        raise pipeline_error("only a named pipeline can be registered: Pipeline(items, name=...)")
    register(pipeline.name, lambda: pipeline)
    return pipeline


def get_pipeline(name: str) -> Pipeline:
    """The pipeline that was registered under `name`, such as the built-in `lower-to-llvm`."""
    if not isinstance(name, str):
        raise TypeError(f"expected the name of a pipeline, got {quoted(name)}")
    entry = lookup(name)
    if callable(entry):
        return entry()
    known = sorted(key for key, value in _entries.items() if callable(value))
    native = native_kind(name) == "pipeline"
    raise pipeline_error(
        f"no pipeline is registered as {quoted(name)}",
        None,
        "it is one of the host's: use its name as a step, or expand() it" if native else "",
        did_you_mean(name, known),
        f"the registered pipelines are: {', '.join(known)}",
    )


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


def _load_plugins() -> None:
    """Loads each entry point once: a module, a pass, a named pipeline, or a function to call."""
    global _plugins_started, _plugins_loaded
    with _plugin_lock:
        if _plugins_started:
            return
        _plugins_started = True
        try:
            if _may_have_plugins():
                from importlib.metadata import entry_points

                for point in entry_points(group=ENTRY_POINT_GROUP):
                    _load_plugin(point.value, point.load)
        finally:
            _plugins_loaded = True


def _load_plugin(name: str, load: Callable[[], object]) -> None:
    from ..pipeline import Pipeline

    try:
        plugin = load()
        if callable(plugin) and not isinstance(plugin, str):
            plugin = plugin()
        if isinstance(plugin, Pipeline):
            register_pipeline(plugin)
    except Exception as error:
        # One broken package must not stop programs that do not use it.
        warn(f"the plug-in {name!r} was not loaded: {type(error).__name__}: {error}")
