"""``mlir-passes update-checks``: runs the RUN lines of lit tests, and writes their CHECK lines."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Sequence

from ...testing.tools import HOW_TO_INSTALL
from ...testing.updating.errors import CannotUpdate, NothingToUpdate
from ..console.errors import CommandError, say
from ..console.flags import Command, Flag

UPDATE_CHECKS = Command(
    "update-checks",
    "FILE... [flags]",
    "Runs each file's RUN lines, and writes the CHECK lines that match their output.",
    (
        Flag("overwrite", "Replace CHECK lines that a person wrote, too."),
        Flag("param", "A parameter for lit's configuration.", "list", "NAME=VALUE", alias="D"),
        Flag("no-config", "Ignore lit's configuration, and find tools on the PATH."),
    ),
    positional=(1, sys.maxsize),
)
_UNBUILT = (
    "{} needs a build folder, so tools are taken from the PATH; to use it, name each test by its "
    "path in that folder, as for lit"
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = UPDATE_CHECKS.parse(argv)
    if importlib.util.find_spec("lit") is None:
        raise CommandError(f"lit is needed; {HOW_TO_INSTALL}")
    from ...testing.suite import Suites
    from ...testing.updating.update import update_test

    suites = Suites(dict(each.partition("=")[::2] for each in arguments["param"]))
    unbuilt_configs = set()
    status = 0
    for path in arguments.positional:
        find_test = suites.configured_test
        if arguments["no-config"]:
            find_test = suites.plain_test
        elif config := suites.unbuilt_config(path):
            find_test = suites.plain_test
            if config not in unbuilt_configs:
                unbuilt_configs.add(config)
                say("warning", _UNBUILT.format(config))
        try:
            outcome = update_test(find_test(path), overwrite=arguments["overwrite"])
        except NothingToUpdate as reason:
            print(f"{path}: skipped: {reason}", flush=True)
        except (CannotUpdate, OSError) as error:
            say("error", f"{path}: {error}")
            status = 1
        else:
            print(f"{path}: {outcome}", flush=True)
            for warning in outcome.warnings:
                say("warning", f"{path}: {warning}")
    return status
