"""All that leans on what MLIR does not promise: its wording, its symbols, its descriptors."""
