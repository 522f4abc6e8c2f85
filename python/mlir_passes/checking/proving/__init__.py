"""IR to the solver's terms, and back to arguments."""
