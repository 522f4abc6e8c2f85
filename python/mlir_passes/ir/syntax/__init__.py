"""Custom syntax, which no host can be taught: it is translated to and from the generic form.

Text is handled as Latin-1, so that an offset counts bytes, as MLIR's columns do.
"""
