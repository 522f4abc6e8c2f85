"""The one way to run work that may crash or hang: in a fork, of this process or of a clean one."""
