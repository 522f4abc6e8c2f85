"""Values on their way between Python and compiled code."""
