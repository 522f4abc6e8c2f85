"""What the usual passes do for a dialect in C++, done for one in Python."""
