"""A pipeline that makes a model fast on one thread. Copy this folder, and change it as you like.

Run `FAST` on `linalg` on tensors, and then give the module to `mp.jit`.
"""

import mlir_passes as mp

from .curves import curve_as_polynomial
from .products import product_in_strips, transpose_weights
from .schedule import SCHEDULE

FAST = mp.Pipeline(
    [
        mp.pattern_pass([transpose_weights]),
        "convert-elementwise-to-linalg",
        "linalg-generalize-named-ops",
        mp.pattern_pass([product_in_strips]),
        mp.pattern_pass([curve_as_polynomial]),
        "inline",
        mp.transform(SCHEDULE, "tile-and-vectorise"),
        # Any earlier, this would move elementwise work into the products' innermost loops.
        "linalg-fuse-elementwise-ops",
        "canonicalize",
    ],
    name="fast",
)
