"""Running a lit test, and writing its CHECK lines into it."""
