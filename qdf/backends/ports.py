"""The ports, for the backends."""

from qdf.dialects.ports import Port, ports_of

__all__ = ["Port", "ports_of"]
