"""``--host`` and ``--load``: choosing the host, and importing the user's passes."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

from ...host import Host, loaded_hosts
from ...host.discovery import NotInstalledError, load_host
from ...host.known import KNOWN_HOSTS, default_packages, installed_hosts
from ..console.errors import CommandError, nearest
from ..console.flags import Arguments, Flag

HOST_FLAGS = (
    Flag(
        "host",
        "The MLIR Python package to use, such as iree.compiler. By default, the one that --load "
        "imports, or the only one installed.",
        "text",
        "PACKAGE",
    ),
    Flag(
        "load",
        "Import a Python file or module that registers passes and pipelines. If it defines "
        "setup_context(context), that is called for each new context. Repeatable.",
        "list",
        "FILE_OR_MODULE",
    ),
)


def load(arguments: Arguments) -> tuple[Host, list[ModuleType]]:
    """Imports the host and the modules that `arguments` name."""
    host = None if arguments["host"] is None else import_host(arguments["host"])
    modules = [_import(name) for name in dict.fromkeys(arguments["load"])]
    return host or import_host(_default_host()), modules


def import_host(package: str) -> Host:
    """Imports a host by its package name, or says how to get it."""
    if not all(part.isidentifier() for part in package.split(".")):
        names = {known.distribution: name for name, known in KNOWN_HOSTS.items()}
        hint = nearest(names.get(package, package), KNOWN_HOSTS)
        raise CommandError(f"--host takes the name of a Python package, not '{package}'{hint}")
    try:
        return load_host(package)
    except ImportError as error:
        if not isinstance(error, NotInstalledError):
            raise CommandError(f"cannot import the host '{package}': {error}") from None
        installed = installed_hosts()
        if package in KNOWN_HOSTS:
            hint = f"\nget it with: pip install '{KNOWN_HOSTS[package].distribution}'"
        else:
            hint = nearest(package, [*KNOWN_HOSTS, *installed])
        raise CommandError(
            f"the host '{package}' is not installed: there is no module '{package}.ir'{hint}\n"
            f"installed: {', '.join(installed) or 'none'}"
        ) from None


def _default_host() -> str:
    candidates = [host.package for host in loaded_hosts()] or default_packages()
    if not candidates:
        raise CommandError(
            "no MLIR host is installed\n"
            "get one with: pip install 'mlir-passes[mlir]', or name your own with --host"
        )
    if len(candidates) > 1:
        choices = " or ".join(f"--host {package}" for package in candidates)
        raise CommandError(f"there are several hosts: choose one with {choices}")
    return candidates[0]


def _import(name: str) -> ModuleType:
    is_module_name = all(part.isidentifier() for part in name.split("."))
    if name.endswith(".py") or not is_module_name or ("." in name and os.path.isfile(name)):
        return _import_file(name)
    # The same for `mlir-passes` as for `python -m mlir_passes`, but behind what is installed.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise CommandError(f"cannot load '{name}': there is no such module") from None


def _import_file(path: str) -> ModuleType:
    """Imports `path` under its own name, so that it and its neighbours can import one another."""
    if not os.path.isfile(path):
        reason = "it is a folder" if os.path.isdir(path) else "there is no such file"
        raise CommandError(f"cannot load '{path}': {reason}")
    path = os.path.abspath(path)
    folder, file = os.path.split(path)
    name = os.path.splitext(file)[0]
    while name in sys.modules or name in sys.stdlib_module_names:
        origin = getattr(sys.modules.get(name), "__file__", None)
        if origin and os.path.realpath(origin) == os.path.realpath(path):
            return sys.modules[name]
        name += "_"
    if folder not in sys.path:
        sys.path.append(folder)
    spec = importlib.util.spec_from_file_location(name, path, loader=_Uncached(name, path))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Uncached(importlib.machinery.SourceFileLoader):
    """As for a script: no ``__pycache__`` in a test folder, and never stale code."""

    def path_stats(self, path: str) -> dict[str, float]:
        raise OSError
