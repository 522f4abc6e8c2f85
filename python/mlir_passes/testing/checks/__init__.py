"""From what a tool printed to the CHECK lines that match it."""
