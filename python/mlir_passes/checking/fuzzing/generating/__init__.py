"""Making valid programs out of nothing: a recipe for each operation, and a builder."""
