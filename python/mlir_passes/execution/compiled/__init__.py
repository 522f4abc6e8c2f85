"""Running IR by lowering and compiling it."""
