"""Floats that LLVM lacks, rounding modes, and functions that MLIR computes inaccurately."""
