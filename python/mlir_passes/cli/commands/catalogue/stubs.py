"""``mlir-passes stubs``: writes the stub that gives editors a host's pass IDs and options."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ....host.catalogue.stubs import render_stub
from ...console.errors import CommandError
from ...console.flags import Command, Flag
from ...console.output import Output
from ...loading import hosting

INSTALLED_STUB = Path(__file__).parents[3] / "passes.pyi"

STUBS = Command(
    "stubs",
    "[-o FILE | --install] [flags]",
    "Writes passes.pyi, the type stub of mlir_passes.passes, for a host.",
    (
        *hosting.HOST_FLAGS,
        Flag("o", "The output file. By default, standard output.", "text", "FILE", "-"),
        Flag("install", "Replace the stub in the installed package, where every editor finds it."),
    ),
    positional=(0, 0),
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = STUBS.parse(argv)
    path = arguments["o"]
    if arguments["install"]:
        if "o" in arguments.given:
            raise CommandError("-o and --install exclude each other")
        path = str(INSTALLED_STUB)
    output = Output(path)
    host, _ = hosting.load(arguments)
    output.write(render_stub(host).encode())
    output.commit()
    if arguments["install"]:
        print(f"wrote {path}")
    return 0
