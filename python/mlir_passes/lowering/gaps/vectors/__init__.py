"""What `convert-vector-to-llvm` leaves, or lays out differently from a buffer."""
