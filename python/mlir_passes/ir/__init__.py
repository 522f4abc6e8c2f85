"""Reading and editing IR, with no notion of a pass."""
