"""Running a program after some steps: interpreted, compiled, or by the user's runner."""
