"""Copies the SVG of a study's own chart, keeping only shapes, text and plain colours.

Unlike our own charts it may have gradients and clipping, so its ids are kept, under a prefix.
"""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from evalreport.report.charts.kinds import INK, PAPER

_TAGS = {
    *("g", "path", "rect", "line", "text", "tspan"),
    *("defs", "clipPath", "linearGradient", "radialGradient", "stop", "pattern"),
}
_ATTRIBUTES = {
    *("d", "transform", "x", "y", "x1", "y1", "x2", "y2", "dx", "dy", "width", "height"),
    *("fill", "stroke", "opacity", "fill-opacity", "stroke-opacity", "stroke-width"),
    *("stroke-dasharray", "stroke-dashoffset", "stroke-linecap", "stroke-linejoin"),
    *("font-size", "font-weight", "font-style", "text-anchor", "display"),
    *("id", "clip-path", "offset", "stop-color", "cx", "cy", "r", "fx", "fy", "fr"),
    *("viewBox", "preserveAspectRatio"),
}
# Numbers, words and the functions of colours and transforms: nothing that can name an address.
_PLAIN = re.compile(
    r"(?:[\w\s#%.,+-]|(?<![\w-])(?:rgba?|hsla?|var|translate|rotate|scale)\([\w\s%.,/+-]*\))*"
)
_REFERENCE = re.compile(r"url\(#([\w-]+)\)")
_HALO = {"stroke": PAPER, "stroke-width": "3", "stroke-linejoin": "round", "paint-order": "stroke"}
_LONG_DECIMAL = re.compile(r"(\.\d{3})\d+(?![\de])")


def screened(svg: str, prefix: str) -> str:
    """Vega's SVG as a page may hold it. Each mark's description becomes its tooltip."""
    source = ElementTree.fromstring(svg)
    # Vega numbers ids across all that a process has drawn.
    named = (element.attrib["id"] for element in source.iter() if "id" in element.attrib)
    ids = {name: f"c{prefix}-{number}" for number, name in enumerate(named)}
    box = source.attrib["viewBox"]
    root = Element("svg", viewBox=box, style=f"--width:{float(box.split()[2]):g}")
    root.extend(kept for child in source for kept in _copied(child, ids))
    if not any(element.tag in ("path", "rect", "line", "text") for element in root.iter()):
        raise ValueError("The drawing is empty.")
    return ElementTree.tostring(root, encoding="unicode").replace(" />", "/>")


def _copied(source: Element, ids: dict[str, str]) -> list[Element]:
    tag = source.tag.rpartition("}")[2]
    is_unpainted = source.get("class") in ("background", "foreground") and not (
        source.get("fill") or source.get("stroke")
    )
    if tag not in _TAGS or is_unpainted or source.get("display") == "none":
        return []
    element = Element(tag)
    for name, value in source.attrib.items():
        reference = _REFERENCE.fullmatch(value)
        if name == "id":
            element.set(name, ids[value])
        elif name in _ATTRIBUTES and reference and reference[1] in ids:
            element.set(name, f"url(#{ids[reference[1]]})")
        elif name in _ATTRIBUTES and _PLAIN.fullmatch(value):
            element.set(name, _LONG_DECIMAL.sub(r"\1", value))
    element.text = source.text if tag in ("text", "tspan") else None
    element.extend(kept for child in source for kept in _copied(child, ids))
    if "mark-text role-mark" in source.get("class", ""):
        # The ink follows the theme, and a cell or bar beneath it may have any colour.
        for text in element.iterfind(f"text[@fill='{INK}']"):
            text.attrib = _HALO | text.attrib
    if tag == "g" and not (len(element) and element.attrib):
        return list(element)
    if tag in ("path", "rect", "line") and source.get("aria-label"):
        ElementTree.SubElement(element, "title").text = source.get("aria-label")
    return [element]
