"""Running a program on terms."""
