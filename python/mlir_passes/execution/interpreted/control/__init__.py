"""The dialects of functions, branches and loops. A file is named as its dialect."""
