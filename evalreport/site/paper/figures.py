"""A chart as a file that stands alone: in print colours, with its title and its legend."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from evalreport.report import gfm
from evalreport.report.charts.kinds import INK, MUTED, PAPER, Chart
from evalreport.report.charts.lettering import SIZE, widest, wrap
from evalreport.report.figures import Figure, Key
from evalreport.site.palette import palette
from evalreport.site.paper.exhibits import Exhibit

_FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
_MARGIN, _LINE, _SWATCH = 14, 17, 26
# The 14-pixel bold title is measured as regular text of this size.
_TITLE_ROOM = 15.5
_DASHES = {"line": "none", "thin": "none", "dashed": "6 3", "dotted": "2 3", "dash": "3 3"}
_PIXELS_PER_INCH = 300
# A study's own chart may be too narrow for its title.
_LEAST_WIDTH = 300


def chart_of(figure: Figure) -> Chart:
    return figure.wide or figure.chart


def standalone(exhibit: Exhibit, drawn: str) -> str:
    """A standalone SVG document: the chart's SVG, `drawn`, with a title and legend added."""
    assert exhibit.figure is not None
    chart = ElementTree.fromstring(drawn)
    _, _, width, height = map(float, chart.attrib["viewBox"].split())
    width = max(width, _LEAST_WIDTH)
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": _FONT})
    SubElement(root, "title").text = gfm.one_line(exhibit.heading)
    SubElement(root, "desc").text = gfm.one_line(exhibit.figure.whole_caption)
    SubElement(root, "rect", width="100%", height="100%", fill=PAPER)
    body = SubElement(root, "g", {"font-size": "12", "transform": _translate(_MARGIN, _MARGIN)})

    title = SubElement(body, "g", {"font-size": "14", "font-weight": "bold", "fill": INK})
    top = _write(title, _lines(exhibit.title, width, _TITLE_ROOM), 0, 0)
    top = _write(SubElement(body, "g", fill=MUTED), _lines(exhibit.subject, width), 0, top) + 8
    SubElement(body, "g", transform=_translate(0, top)).extend(chart)
    bottom = _legend(SubElement(body, "g", fill=INK), exhibit.figure.legend, width, top + height)

    across, down = (f"{length + 2 * _MARGIN:g}" for length in (width, bottom))
    root.attrib.update(width=across, height=down, viewBox=f"0 0 {across} {down}")
    for element in root.iter():
        element.attrib.update(
            {name: palette().get(value, value) for name, value in element.items()}
        )
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def converted(svg: str, suffix: str) -> bytes:
    import vl_convert

    if suffix == "pdf":
        return vl_convert.svg_to_pdf(svg)
    return vl_convert.svg_to_png(svg, ppi=_PIXELS_PER_INCH) if suffix == "png" else svg.encode()


def captions(exhibits: Sequence[Exhibit]) -> str:
    """What each figure shows, as Markdown, since a journal sets captions in its own type."""
    return gfm.document(
        f"{gfm.code(exhibit.name)}: "
        + gfm.escape(f"{exhibit.heading}. {exhibit.figure.whole_caption}")
        for exhibit in exhibits
        if exhibit.figure
    )


def _translate(left: float, top: float) -> str:
    return f"translate({left:g},{top:g})"


def _lines(text: str, width: float, size: float = SIZE) -> list[str]:
    return wrap(gfm.one_line(text), width, size)


def _write(parent: Element, lines: Sequence[str], left: float, top: float) -> float:
    """Adds lines of text to `parent`, and returns the y below the last."""
    for i, line in enumerate(lines):
        SubElement(parent, "text", x=f"{left:g}", y=f"{top + i * _LINE + 12:g}").text = line
    return top + len(lines) * _LINE


def _legend(parent: Element, keys: Sequence[Key], width: float, top: float) -> float:
    """Adds the legend's entries to `parent` in rows, and returns the y below the last."""
    left, bottom, top = 0.0, top, top + 8
    for key in keys:
        lines = _lines(key.label, width - _SWATCH)
        room = _SWATCH + widest(lines)
        if left and left + room > width:
            left, top = 0, bottom
        SubElement(parent, "g", transform=_translate(left + 10, top + 8)).append(_swatch(key))
        bottom = max(bottom, _write(parent, lines, left + _SWATCH, top))
        left += room + 10
    return bottom


def _swatch(key: Key) -> Element:
    """A key's symbol, centred on the origin."""
    stroke = {"stroke": key.colour, "fill": "none", "stroke-width": "1.5"}
    if key.symbol in _DASHES:
        weight = "1" if key.symbol in ("thin", "dash") else "2"
        style = {"stroke-width": weight, "stroke-dasharray": _DASHES[key.symbol]}
        return Element("path", stroke | style, d="M-10,0H10")
    match key.symbol:
        case "dot":
            return Element("circle", r="4.5", fill=key.colour)
        case "ring":
            return Element("circle", stroke, r="4")
        case "tick":
            return Element("path", stroke, d="M0,-6V6")
    return Element("path", d="M-5,-5H5V5H-5Z", fill=key.colour)
