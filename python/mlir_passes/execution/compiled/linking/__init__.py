"""From a module in the LLVM dialect to machine code."""
