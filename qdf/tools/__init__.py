"""The commands, and the runners of outside programs."""
