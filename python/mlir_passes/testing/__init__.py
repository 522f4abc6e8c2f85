"""Testing passes with lit, FileCheck and pytest."""
