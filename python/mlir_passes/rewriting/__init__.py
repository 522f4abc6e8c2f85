"""Writing the body of a pass: patterns."""
