"""The Python API, which the package `qdf` exports. It prints nothing, and keeps no state between calls."""
