"""What the passes of `gaps/` are written with."""
