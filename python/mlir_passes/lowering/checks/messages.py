"""What the message of a failed check starts with.

Each `?` in one stands for an operand of the comparison that failed, and `jit` fills it in.
"""

OUT_OF_BOUNDS = "out-of-bounds access: "
MISMATCH = "mismatched sizes: "
BAD_SIZE = "impossible size: "
