"""The Python passes of `lower-to-llvm`. Each fills a gap between MLIR's own."""
