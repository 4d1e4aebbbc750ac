"""Renders the Jinja templates that lie beside the emitters."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
    keep_trailing_newline=True,
)  # fmt: skip


def render(template: str, **facts: Any) -> str:
    """`template` is a path under backends/."""
    return _TEMPLATES.get_template(template).render(facts)
