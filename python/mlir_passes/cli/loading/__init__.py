"""From a command line to a host, an operation and a pipeline."""
