"""Narrowing a fault down to a step."""
