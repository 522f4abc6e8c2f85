"""`pattern_pass`: applying patterns until nothing changes."""
