"""Where distributions keep MLIR's bindings. Nothing here imports a host.

MLIR's build puts the native code of a package into `<package>._mlir_libs`, with `<package>.ir`
beside it. Vendors choose the package's name and depth, and what is inside that folder.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType

_LIBRARIES = "_mlir_libs"
_DEEPEST = 8


def extension_of(cls: object) -> ModuleType | None:
    """The native module, usually `_mlir_libs._mlir`, whose `ir` defines this class."""
    name, _, last = getattr(cls, "__module__", "").rpartition(".")
    return sys.modules[name] if last == "ir" and _is_extension(name) else None


def _is_extension(name: str) -> bool:
    parts = [sys.modules.get(name + part) for part in ("", ".ir", ".passmanager")]
    manager = getattr(parts[-1], "PassManager", None) if all(parts) else None
    return hasattr(manager, "_CAPIPtr") and manager.__module__ == f"{name}.passmanager"


def loaded_extensions() -> list[ModuleType]:
    """Those of the hosts that have been imported, in the order of their import."""
    names = [name.removesuffix(".ir") for name in list(sys.modules) if name.endswith(".ir")]
    return [sys.modules[name] for name in names if _is_extension(name)]


def package_of(extension: ModuleType) -> str:
    """The package from which users import `ir`."""
    return extension.__name__.partition(f".{_LIBRARIES}.")[0]


def library_of(extension: ModuleType) -> str:
    """The file that it was loaded from. Some vendors link it into a larger module."""
    while not getattr(extension, "__file__", None):
        extension = sys.modules[extension.__name__.rpartition(".")[0]]
    return str(extension.__file__)


def _folders_of(package: str) -> list[str]:
    """Where a package's modules are. `importlib.util.find_spec` would import its parents."""
    if package in sys.modules:
        return list(getattr(sys.modules[package], "__path__", ()))
    parent, _, last = package.rpartition(".")
    # Asking by the last part alone keeps a namespace package from looking up its parent.
    find = importlib.machinery.PathFinder.find_spec
    spec = find(last, _folders_of(parent)) if parent else importlib.util.find_spec(last)
    return list(spec.submodule_search_locations or ()) if spec else []


def _holds_host(folder: str) -> bool:
    if not os.path.isdir(os.path.join(folder, _LIBRARIES)):
        return False
    return importlib.machinery.PathFinder.find_spec("ir", [folder]) is not None


def is_installed(package: str) -> bool:
    """Whether this package is a host."""
    return any(map(_holds_host, _folders_of(package)))


def hosts_under(package: str = "") -> list[str]:
    """The hosts in a package, or by default anywhere on `sys.path`, sorted by name."""
    if package:
        return sorted(set(_search(_folders_of(package), package.split("."), 0)))
    return sorted(set(_search([entry or os.curdir for entry in sys.path], [], 0)))


def _search(folders: Iterable[str], parts: list[str], namespaces: int) -> Iterator[str]:
    """`namespaces` counts the last `parts` that have no `__init__.py`, as any folder may."""
    for folder in folders:
        if parts and _holds_host(folder):
            yield ".".join(parts)
        elif namespaces < 2 and len(parts) < _DEEPEST:
            for name in _subfolders(folder):
                inner = os.path.join(folder, name)
                is_regular = os.path.exists(os.path.join(inner, "__init__.py"))
                yield from _search([inner], [*parts, name], 0 if is_regular else namespaces + 1)


def _subfolders(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.name.isidentifier() and entry.is_dir()]
    except OSError:
        return []
