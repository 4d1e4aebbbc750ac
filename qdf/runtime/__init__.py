"""What a host needs beside the accelerator, in NumPy alone.

Each build folder carries a copy, which must run on PYNQ's Python 3.10 and NumPy 1.21.
"""
