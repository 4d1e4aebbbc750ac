"""Layers with their constants built into the logic, as netlists of LUTs and carry chains."""
