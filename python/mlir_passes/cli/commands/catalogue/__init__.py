"""The subcommands that describe hosts and their passes."""
