"""Setting a host up, and parsing, as its own ``opt`` tool does."""
