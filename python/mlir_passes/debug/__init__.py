"""Seeing what a pipeline does, building one step by step, and finding the guilty pass."""
