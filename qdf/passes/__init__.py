"""Transformations of the IR; `pipeline` lists them in order."""
