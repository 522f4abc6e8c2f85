"""Tables, source excerpts and diffs of IR, for terminals and notebooks. Pure Python."""
