"""The data of a step and of a list of steps, on which everything else is built."""
