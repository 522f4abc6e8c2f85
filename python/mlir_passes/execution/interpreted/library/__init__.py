"""The functions that a program may declare and call: libm's, the runner's and the user's."""
