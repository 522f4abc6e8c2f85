"""Arithmetic on scalars, and on each element of vectors and tensors."""
