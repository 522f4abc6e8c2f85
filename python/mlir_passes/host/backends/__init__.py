"""The two ways to drive a host: through its C API, or through its Python classes."""
