"""Finding the step that changes what a program computes."""
