"""Making IR smaller, in any dialect. Nothing here knows what the bug is."""
