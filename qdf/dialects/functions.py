"""What the passes know of real functions."""

HUGE = 1e100
"""Stands for infinity, which it is in float32, but can be multiplied by zero."""
