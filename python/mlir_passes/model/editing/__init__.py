"""Finding targets in a list of steps, splicing it, and checking its order."""
