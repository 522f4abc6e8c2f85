"""One module a subcommand, each with ``run(argv) -> int``."""
