"""Comparing printed IR, such that renumbered values and blocks are no change."""
