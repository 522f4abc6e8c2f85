"""Which calls to try."""
