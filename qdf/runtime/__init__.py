"""What a host needs beside the accelerator, in NumPy alone."""
