"""Values, and the translation of operations into Python closures. It knows no dialect."""
