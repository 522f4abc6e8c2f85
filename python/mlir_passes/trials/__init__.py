"""Running on copies of the IR, in this process or in another."""
