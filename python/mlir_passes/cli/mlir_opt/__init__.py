"""What makes ``mlir-passes opt`` match ``mlir-opt``."""
