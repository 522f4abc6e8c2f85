"""The names that pipeline text can use besides a host's."""
