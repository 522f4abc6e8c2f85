"""Reproducers: writing a run down, and finding its Python passes again."""
