"""The checks that keep compiled code in its buffers."""
