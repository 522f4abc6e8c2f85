"""How a pass's name is spelled in Python."""


def identifier(name: str) -> str:
    """The attribute of `passes` for a pass's name."""
    return "".join(c if c.isalnum() else "_" for c in name).upper()
