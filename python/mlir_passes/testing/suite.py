"""lit's configuration: the one that we offer, and finding the one that a test has."""

from __future__ import annotations

import os
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lit import LitConfig, Test, TestingConfig, discovery, formats  # type: ignore[import-untyped]

from .tools import tool_folders
from .updating.errors import CannotUpdate, NothingToUpdate
from .updating.run_lines import is_filecheck
from .updating.update import update_test


def configure_lit(config: Any, lit_config: Any) -> None:
    """Sets up a suite of ``.mlir`` tests. Call it in ``lit.cfg.py``, with lit's two variables.

    Tests find ``mlir-passes``, FileCheck and the other commands of this Python, even if its
    environment is not activated. ``lit --update-tests`` then rewrites generated CHECK lines.
    """
    if config.name == "<unnamed>":
        config.name = "mlir"
    config.test_format = formats.ShTest()
    config.suffixes = {*config.suffixes, ".mlir"}
    config.excludes = {*config.excludes, "Inputs"}
    config.environment["PATH"] = os.pathsep.join([*_own_folders(), config.environment["PATH"]])
    if python_path := os.environ.get("PYTHONPATH"):
        folders = map(os.path.abspath, python_path.split(os.pathsep))  # Tests run elsewhere.
        config.environment.setdefault("PYTHONPATH", os.pathsep.join(folders))
    if lit_config.update_tests:  # lit then runs an updated test again, and reports it as fixed.
        config.test_retry_attempts = 1
    config.updates_mlir_checks = True  # The updaters are shared by all suites of a run.
    if _update_failed_test not in lit_config.test_updaters:
        lit_config.test_updaters.append(_update_failed_test)


def _own_folders() -> list[str]:
    return [*tool_folders(), sysconfig.get_path("scripts")]


def _update_failed_test(result: Any, test: Any, commands: Sequence[str]) -> str | None:
    """lit calls this for each command that failed, and shows what it returns."""
    if not getattr(test.config, "updates_mlir_checks", False):
        return None
    if not is_filecheck(result.command.args[0]):
        return None
    try:
        outcome = update_test(test)
    except NothingToUpdate:
        return None
    except (CannotUpdate, OSError) as error:
        return f"{test.getSourcePath()}: not updated: {error}"
    return "\nwarning: ".join([f"{test.getSourcePath()}: {outcome}", *outcome.warnings])


class Suites:
    """Finds tests as lit does, and loads each configuration once."""

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self._lit_config = LitConfig.LitConfig(
            progname="lit",
            path=[],
            diagnostic_level="warning",
            useValgrind=False,
            valgrindLeakCheck=False,
            valgrindArgs=[],
            noExecute=False,
            debug=False,
            isWindows=False,
            order=None,
            params=parameters,
        )
        self._suites: dict[object, object] = {}
        self._local_configs: dict[object, object] = {}

    def unbuilt_config(self, path: str) -> str | None:
        """The configuration above `path`, if it only works once CMake has filled in a template."""
        for folder in Path(os.path.abspath(path)).parents:
            if config := discovery.dirContainsTestSuite(folder, self._lit_config):
                is_built = ".site." in os.path.basename(config) or self._lit_config.params
                return None if is_built or not any(folder.glob("lit.site.cfg*.in")) else str(config)
        return None

    def configured_test(self, path: str) -> Any:
        """The test at `path`, with the configuration above it if there is one."""
        try:
            suite, parts = discovery.getTestSuite(path, self._lit_config, self._suites)
            if suite is None:
                return self.plain_test(path)
            config = discovery.getLocalConfig(
                suite, parts[:-1], self._lit_config, self._local_configs
            )
        except SystemExit:  # lit has said why.
            raise CannotUpdate(
                "its lit configuration does not load; mend that, or ignore it with --no-config"
            ) from None
        if config.unsupported:
            raise NothingToUpdate("its lit configuration says that it is unsupported")
        return Test.Test(suite, parts, config)

    def plain_test(self, path: str) -> Any:
        """The test at `path`, to be run in its folder with this process's environment."""
        config = TestingConfig.TestingConfig.fromdefaults(self._lit_config)
        search_path = os.pathsep.join([*os.get_exec_path(), *_own_folders()])
        config.environment = {**os.environ, "PATH": search_path}
        folder, name = os.path.split(os.path.abspath(path))
        suite = Test.TestSuite(config.name, folder, folder, config, self._lit_config)
        return _PlainTest(suite, (name,), config)


class _PlainTest(Test.Test):  # type: ignore[misc]
    """Without a configuration nothing says which features there are, so the commands decide."""

    def getMissingRequiredFeatures(self) -> list[str]:
        return []
