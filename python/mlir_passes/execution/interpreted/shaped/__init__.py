"""The dialects of tensors, vectors and memrefs. A file or a folder is named as its dialect."""
