"""The stylesheet's light colours, for charts that leave the pages, and for those that come back."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from evalreport.site.templating import TEMPLATES

# The fields of our charts that hold users' text, which is never a colour.
_TEXTS = {"text", "tip", "label", "series", "title", "description", "detail", "heading", "domain"}


@cache
def palette() -> dict[str, str]:
    """The colour of each `var(--name)` in the stylesheet's first rule, which is the light theme."""
    light = (TEMPLATES / "style.css").read_text(encoding="utf-8").partition("}")[0]
    return {f"var({name})": value for name, value in re.findall(r"(--[\w-]+): *([^;]+);", light)}


def with_real_colours(spec: Any) -> Any:
    """A Vega-Lite chart, with the light theme's colours for the stylesheet's variables."""
    return _swapped(spec, palette())


def with_variables(spec: Any) -> Any:
    """The reverse, so that a chart made from one of ours follows the page into the dark."""
    return _swapped(spec, {colour: variable for variable, colour in palette().items()})


def _swapped(part: Any, colours: Mapping[str, str]) -> Any:
    if isinstance(part, dict):
        return {
            key: item if key in _TEXTS and isinstance(item, str | list) else _swapped(item, colours)
            for key, item in part.items()
        }
    if isinstance(part, list | tuple):
        return [_swapped(item, colours) for item in part]
    return colours.get(part, part) if isinstance(part, str) else part
