"""The built-in pipeline `lower-to-llvm`, and `find_lowering`."""
