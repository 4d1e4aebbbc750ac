"""Ops, types and verifiers, with what each op computes."""
