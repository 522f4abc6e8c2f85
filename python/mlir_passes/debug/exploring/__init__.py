"""Building a pipeline one step at a time."""
