"""Minifies Vega's SVG for inlining in a page."""

import re
from statistics import mode
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_GEOMETRY = {"d", "transform", "x", "y", "x1", "y1", "x2", "y2", "dy", "stroke-width"}
_OPACITY = {"opacity", "fill-opacity", "stroke-opacity"}
_PAINT = {
    "font-size",
    "fill",
    "stroke",
    "stroke-dasharray",
    "stroke-linecap",
    "text-anchor",
    "font-weight",
}
_DEFAULTS = {
    ("transform", "translate(0,0)"),
    ("text-anchor", "start"),
    ("font-size", "12px"),
    ("stroke-width", "1"),
    ("stroke-dasharray", "1,0"),
    *((name, "1") for name in _OPACITY),
}
_MOVED = re.compile(r"translate\(([^,]+),([^)]+)\)")
_RECTANGLE = re.compile(r"M[-\d.,]+h[-\d.]+v[-\d.]+h[-\d.]+Z")
_DECIMAL = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")


def compact(svg: str) -> str:
    """Keeps the visible elements, and turns each aria-label into a tooltip or a text's content.

    The font is left to the stylesheet. Ids are removed so that charts cannot collide in a page,
    which rules out clipping and gradients.
    """
    source = ElementTree.fromstring(svg)
    root = Element("svg", viewBox=source.attrib["viewBox"])
    root.extend(kept for child in source for kept in _visible(child))
    return ElementTree.tostring(root, encoding="unicode").replace(" />", "/>")


def _visible(source: Element) -> list[Element]:
    tag = source.tag.rpartition("}")[2]
    description = source.get("aria-label")
    words = (source.text or description) if tag == "text" else None
    if (
        tag == "defs"
        or source.get("class") in ("background", "foreground")
        or source.get("opacity") == "0"
        or (tag == "text" and not words)
    ):
        return []
    element = Element(tag, _attributes(source))
    element.text = words
    element.extend(kept for child in source for kept in _visible(child))
    if tag == "g":
        element[:] = _joined(element)
        _hoist(element)
        return [element] if element.attrib and len(element) else list(element)
    if tag == "text" and (moved := _MOVED.fullmatch(element.get("transform", ""))):
        del element.attrib["transform"]
        element.attrib.update(x=moved[1], y=moved[2])
    if description and tag != "text":
        ElementTree.SubElement(element, "title").text = description
    return [element]


def _attributes(source: Element) -> dict[str, str]:
    kept = {}
    for name, value in source.attrib.items():
        if name in _GEOMETRY or name in _OPACITY:
            places = 2 if name in _OPACITY else 1
            value = _rounded(value, places)
        elif name not in _PAINT:
            continue
        if (name, value) not in _DEFAULTS:
            kept[name] = value
    return kept


def _rounded(value: str, places: int) -> str:
    return _DECIMAL.sub(lambda match: f"{round(float(match[0]), places):g}", value)


def _joined(group: Element) -> list[Element]:
    """A group's children, with adjacent same-style rectangles without tooltips as one path."""
    kept: list[Element] = []
    last_look = None
    for mark in group:
        plain = not len(mark) and _RECTANGLE.fullmatch(mark.get("d", ""))
        look = mark.attrib | {"d": ""} if plain else None
        if look and look == last_look:
            kept[-1].attrib["d"] += mark.attrib["d"]
        else:
            kept.append(mark)
        last_look = look
    return kept


def _hoist(group: Element) -> None:
    """Moves each style attribute's commonest value from a group's children to the group."""
    if len(group) < 2:
        return
    for name in [name for name in group[0].attrib if name in _PAINT]:
        if all(name in child.attrib for child in group):
            value = mode(child.attrib[name] for child in group)
            group.set(name, value)
            for child in group:
                if child.attrib[name] == value:
                    del child.attrib[name]
