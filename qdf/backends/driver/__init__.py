"""What a host program uses: the Python driver and the C header."""
