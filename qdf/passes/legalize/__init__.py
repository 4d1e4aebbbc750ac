"""Brings an imported model into few ops and one layout, channels last."""
