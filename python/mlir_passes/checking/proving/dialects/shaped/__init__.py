"""Vectors, tensors and memrefs."""
