"""From a pipeline to one checked plan."""
