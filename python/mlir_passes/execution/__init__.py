"""Running IR: `jit`, arrays to and from memrefs, and the functions that compiled code calls."""
