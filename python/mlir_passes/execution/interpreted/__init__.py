"""Running IR as its dialects' documentation says, with NumPy and without a compiler."""
