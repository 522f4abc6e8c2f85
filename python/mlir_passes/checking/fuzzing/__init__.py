"""Looking for bugs in a pipeline, on programs that are made up for it."""
