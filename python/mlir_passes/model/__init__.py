"""Pipelines as data. This layer is pure Python and imports no MLIR."""
