"""Executing a plan: native runs, calls of Python passes, and reporting what went wrong."""
