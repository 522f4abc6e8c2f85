"""The built-in pipeline `lower-to-llvm`."""
