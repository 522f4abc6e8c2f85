"""Freeing buffers.

MLIR's own deallocation runs `canonicalize`, takes quadratic time, and refuses a whole module for
one operation whose effects it does not know. Here each allocation has one owner at a time: a value
in a block, which frees it after its last use, or hands it on through the block's terminator.
"""
