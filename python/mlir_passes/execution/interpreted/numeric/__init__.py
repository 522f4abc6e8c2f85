"""The dialects that compute with numbers, element by element. A file is named as its dialect."""
