"""Charts drawn as SVG, and ways to read them."""

import re
from xml.etree import ElementTree

import numpy as np

from evalreport.report.charts.drawing import draw_chart


def drawn(chart):
    return ElementTree.fromstring(draw_chart(chart).svg)


def tips(svg):
    return [title.text for title in svg.iter("title")]


def place(element):
    if "x" in element.attrib:
        return float(element.get("x")), float(element.get("y"))
    return tuple(
        map(float, re.match(r"translate\((.*?),(.*?)\)", element.get("transform")).groups())
    )


def dots(svg):
    return [place(path) for path in svg.iter("path") if path.find("title") is not None]


def texts(svg):
    return {text.text: text for text in svg.iter("text")}


def corners(path):
    return [tuple(map(float, pair)) for pair in re.findall(r"[ML]([\d.]+),([\d.]+)", path.get("d"))]


def tipped(svg):
    return {p.findtext("title"): p for p in svg.iter("path") if p.find("title") is not None}


def guide(svg):
    (path,) = [p for p in svg.iter("path") if p.get("stroke-dasharray") == "3,3"]
    return corners(path)


def in_units(points, diagonal):
    """Pixels as values, given a drawn line from (0, 0) to (1, 1)."""
    start, end = np.array(diagonal)
    assert start[0] < end[0]
    assert start[1] > end[1]
    return (np.array(points) - start) / (end - start)
