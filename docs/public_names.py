"""A hook for mkdocs. The packages load lazily, so only their `__all__` tells what is public."""

import re
from importlib import import_module


def on_page_markdown(markdown, **_):
    def entries(match):
        names = sorted(import_module(match[1]).__all__, key=str.swapcase)
        return "\n\n".join(f"::: {match[1]}.{name}" for name in names)

    return re.sub(r"^::: (plexity\.[a-z]+)$", entries, markdown, flags=re.MULTILINE)
