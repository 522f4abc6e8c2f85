"""The passes and registered pipelines that a host has, and what it tells about each."""

from __future__ import annotations

import collections
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ...model.interrupts import InterruptSafeLock
from ..host import Host
from ..internals.wording import Kind
from .cache import Cache
from .description import OptionDescription, PassDescription
from .libraries import libraries, scan

_SINGLE_REQUESTS = 3
"""After this many worker processes for one pass each, the next describes all passes."""
_WORKER_SECONDS = 120

_lock = InterruptSafeLock()
_caches: dict[tuple[str, str], Cache] = {}
_requests: collections.Counter[str] = collections.Counter()
_unanswered: set[tuple[str, str]] = set()


def _cache(host: Host, topic: str) -> Cache:
    key = (host.package, topic)
    if key not in _caches:
        _caches[key] = Cache(host, topic)
    return _caches[key]


def _registered(host: Host, candidates: Iterable[str]) -> set[str]:
    """The candidates that name something now.

    The parser resolves every name before it builds any pass, and reports the first unknown one.
    So with an unknown name last it builds nothing and prints nothing, in microseconds.
    """
    parse, context = host.passmanager.PassManager.parse, host.bare_context()
    found = set()
    for name in candidates:
        try:
            parse(f"any({name},?)", context)
        except ValueError as error:
            if "'?'" in error.args[0]:
                found.add(name)
    return found


def entries(host: Host) -> Mapping[str, Kind]:
    """Each pass and pipeline that `host` has registered by now, with its kind, sorted by name.

    Only candidates come from the cache. The host confirms them at each call, which is how the
    listing follows later imports and calls that register passes.
    """
    with _lock:
        cache, loaded = _cache(host, "names"), libraries(host)
        kinds: dict[str, Kind | None] = cache.data.setdefault("kinds", {})
        fresh = scan(unseen := cache.unseen(loaded))
        if unseen:
            for key, found in fresh._asdict().items():
                cache.data[key] = list(found.union(cache.data.get(key, ())))
        names = _registered(host, {*cache.data.get("likely", ()), *kinds})
        # Passes are registered in groups, so a new name is the sign to try the long shots again.
        has_grown = not names <= kinds.keys()
        unlikely = cache.data.get("unlikely", ()) if has_grown else fresh.unlikely
        names |= _registered(host, unlikely)
        if has_grown or unseen:
            kinds.update({name: host.kind_of(name) for name in names - kinds.keys()})
            cache.save(loaded)
        return {name: kind for name in sorted(names) if (kind := kinds[name])}


def _extension_modules(loaded: Sequence[str]) -> Iterator[str]:
    """The imported modules that are among these libraries."""
    stems = {os.path.basename(path).partition(".")[0] for path in loaded}
    for name, module in list(sys.modules.items()):
        # Names are compared first, since any attribute of a lazy module would load it.
        path = name.rpartition(".")[2] in stems and getattr(module, "__file__", None)
        if path and os.path.realpath(path) in loaded:
            yield name


def _ask_worker(host: Host, names: Sequence[str], loaded: Sequence[str]) -> list[dict[str, Any]]:
    """The worker's descriptions of `names`; none, if it cannot be started or fails."""
    if not sys.executable or getattr(sys, "frozen", False):
        return []
    from ..worker.client import Worker
    from .describing import describer

    load = partial(describer, host.package, list(_extension_modules(loaded)), names)
    try:
        with Worker(host.package, load) as worker:
            answers = worker.run(names, lambda _: None, _WORKER_SECONDS)
    except (OSError, RuntimeError):
        return []
    return answers if isinstance(answers, list) else []


def _missing(host: Host, names: Iterable[str]) -> list[str]:
    known = _cache(host, "descriptions").data
    return [name for name in names if name not in known and (host.package, name) not in _unanswered]


def _fetch(host: Host, names: Sequence[str]) -> None:
    if not names:
        return
    cache, loaded = _cache(host, "descriptions"), libraries(host)
    _requests[host.package] += 1
    if answers := _ask_worker(host, names, loaded):
        cache.data.update({answer["name"]: answer for answer in answers})
        cache.save(loaded)
    _unanswered.update((host.package, name) for name in names if name not in cache.data)


def _description(host: Host, name: str, kind: Kind) -> PassDescription:
    answer = _cache(host, "descriptions").data.get(name)
    if answer is None:
        anchor = host.restriction(name) if kind == "pass" else None
        return PassDescription(name, kind, anchor=anchor, complete=False)
    options = (
        OptionDescription(**{**option, "choices": tuple(option["choices"])})
        for option in answer["options"]
    )
    return PassDescription(**{**answer, "options": tuple(options)})


def describe(host: Host, name: str) -> PassDescription:
    """What `host` tells about one pass or pipeline. Raises `KeyError` if it has no such name.

    The answer comes from the cache or from another process, so nothing here can abort the
    caller. If that process fails, the description holds the kind and the anchor only.
    """
    kind = host.kind_of(name)
    if kind is None:
        raise KeyError(f"the host {host.package!r} has no pass or pipeline {name!r}")
    with _lock:
        names = _missing(host, [name])
        if names and _requests[host.package] >= _SINGLE_REQUESTS:
            names = _missing(host, {name, *entries(host)})
        _fetch(host, names)
        return _description(host, name, kind)


def describe_all(host: Host) -> list[PassDescription]:
    """`describe` for each of `entries`, with one worker process at most."""
    with _lock:
        kinds = entries(host)
        _fetch(host, _missing(host, kinds))
        return [_description(host, name, kind) for name, kind in kinds.items()]
