"""Terms, floats and the solver. Nothing here knows of MLIR."""
