"""How far a rewrite that is meant to lose precision moves the numbers, and where."""
