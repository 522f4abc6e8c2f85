"""Which host an object belongs to, and which hosts are loaded."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType
from typing import Any

from ..model.errors import Error, quoted
from ..model.registered import registry
from . import known, layout
from .backends.lost_threads import would_hang
from .host import Host
from .unregistered import admit_dialects

_hosts: dict[str, Host] = {}
"""By any name that has led to one."""
_hosts_by_extension: dict[ModuleType, Host] = {}
_hosts_by_type: dict[type, Host] = {}
_last_scan: tuple[int, list[Host]] = (0, [])

defined_dialects: dict[tuple[str, str], Any] = registry.table("dialects")
"""The definitions of the dialects in Python, by their host's package and their name."""


class NoHostError(Error, ImportError):
    """MLIR's Python bindings are needed, and are not there."""


_HOW_TO_INSTALL = (
    'install the default one with `pip install "mlir-passes[mlir]"`, '
    "or use a vendor's, such as iree-base-compiler, torch-mlir, circt or jax"
)


class NotInstalledError(NoHostError):
    """There is no host of that name."""


def _is_recent_enough(extension: Any) -> bool:
    return hasattr(extension.ir.Operation, "walk")


def _host_with(extension: ModuleType) -> Host:
    if not _is_recent_enough(extension):
        raise NoHostError(
            f"{layout.package_of(extension)} is built on MLIR 18 or older, and mlir-passes needs "
            "MLIR 19 or newer; install a later release of it"
        )
    host = _hosts_by_extension.get(extension)
    return host or _hosts_by_extension.setdefault(extension, Host(extension))


def _imported_extension(package: str) -> ModuleType | None:
    try:
        ir = importlib.import_module(f"{package}.ir")
    except ModuleNotFoundError as error:
        if not f"{package}.ir.".startswith(f"{error.name}."):
            raise
        return None
    return layout.extension_of(getattr(ir, "Operation", None))


def host_named(package: str) -> Host:
    """The host whose bindings are `<package>.ir`, or else the one inside `package`. Imports it."""
    if host := _hosts.get(package):
        return host
    extension = _imported_extension(package)
    inner = [] if extension else layout.hosts_under(package)
    if len(inner) > 1:
        raise NoHostError(f"{package!r} holds several MLIR distributions: {' and '.join(inner)}")
    extension = _imported_extension(inner[0]) if inner else extension
    if extension is None:
        raise NotInstalledError(
            f"the MLIR distribution {package!r} is not installed; {_HOW_TO_INSTALL}"
        )
    return _hosts.setdefault(package, _host_with(extension))


def host_of(value: Any) -> Host:
    """The host of an operation, a module or a context."""
    if host := _hosts_by_type.get(type(value)):
        return host
    for base in type(value).__mro__:
        if extension := layout.extension_of(base):
            return _hosts_by_type.setdefault(type(value), _host_with(extension))
    hint = "; parse it first, with ir.Module.parse" if isinstance(value, str | bytes) else ""
    raise TypeError(f"expected an MLIR module, operation or context, got {quoted(value)}{hint}")


def loaded_hosts() -> list[Host]:
    """The hosts that have been imported, in the order of their import."""
    global _last_scan
    size, hosts = _last_scan
    if size != len(sys.modules):
        hosts = [_host_with(e) for e in layout.loaded_extensions() if _is_recent_enough(e)]
        _last_scan = len(sys.modules), hosts
    return list(hosts)


def default_hosts() -> list[Host]:
    """The loaded hosts, or else the only installed one, for calls that are given no IR."""
    if hosts := loaded_hosts():
        return hosts
    installed = known.default_packages()
    if not installed:
        raise NoHostError(f"no MLIR distribution is installed; {_HOW_TO_INSTALL}")
    if len(installed) > 1:
        choices = " or ".join(f"`from {package} import ir`" for package in installed)
        raise NoHostError(f"several MLIR distributions are installed; first choose one: {choices}")
    return [load_host(installed[0])]


def load_host(package: str) -> Host:
    """Imports the host `package`, and whatever else makes all its passes appear."""
    host = host_named(package)
    vendor = known.KNOWN_HOSTS.get(host.package)
    if vendor is not None and vendor.register_passes is not None:
        vendor.register_passes()
    return host


def new_context(host: str | ModuleType | None = None) -> Any:
    """A new `ir.Context` with all of a host's dialects, and those defined in Python.

    `host` is a package, such as ``"torch_mlir"``, by name or imported. By default it is the one
    that has been imported, or else the only one that is installed. Its passes are registered too.
    If a fork has left the threads that it would use behind, it has multithreading off.
    """
    loaded = chosen_host(host, "new_context({!r})")
    context = known.new_context(loaded)
    if would_hang(loaded, context, loaded.backend.is_threaded):
        context.enable_multithreading(False)
    load_defined_dialects(context)
    return context


def load_defined_dialects(context: Any) -> None:
    """Loads every dialect that is defined in Python for the context's host, by a plug-in too."""
    registry.load_plugins()
    package = host_of(context).package
    if any(host == package for host, _ in defined_dialects):
        admit_dialects(context)


def chosen_host(host: str | ModuleType | None, spelling: str) -> Host:
    """The host that a user's `host` argument means. `spelling` shows how to give one."""
    if host is None:
        first, *others = default_hosts()
        if others:
            choices = " or ".join(spelling.format(h.package) for h in (first, *others))
            raise NoHostError(f"several MLIR distributions are loaded; choose one: {choices}")
        host = first.package
    if not isinstance(host, str | ModuleType):
        raise TypeError(f"host must be a package or its name, got {quoted(host)}")
    return load_host(host if isinstance(host, str) else host.__name__)


def kind_in_loaded_hosts(name: str) -> str | None:
    """What the first loaded host that knows this name has registered under it."""
    return next(filter(None, (host.kind_of(name) for host in loaded_hosts())), None)
