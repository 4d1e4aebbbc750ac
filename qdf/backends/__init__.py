"""What a finished design is written out as."""
