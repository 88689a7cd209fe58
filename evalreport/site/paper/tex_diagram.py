"""The diagram of mean ranks as a LaTeX figure, in the paper's own type. It needs no package."""

from collections.abc import Iterable, Iterator
from itertools import product

from evalreport.report import tex
from evalreport.report.charts.kinds import RankChart
from evalreport.report.charts.ranks import RankLayout, rank_layout
from evalreport.report.charts.vega import Datum
from evalreport.site.paper.tex_width import ems, wrap

# In the layout's pixels: an em of 8-point type, the article class's text, and its height.
_EM, _WIDTH, _PAGE = 12.75, 514, 820
_POINTS_PER_PIXEL = 2 / 3
# The share of the width for the names on one side. More is taken only if the page is too short.
_NAMES_SHARES = (0.25, 0.3, 0.35)
# The sizes of type that the figure may shrink to, in points.
_SIZES, _SMALLEST_FOR_AXIS = (8, 7, 6, 5), 6
# The length of axis that keeps the stems of neighbouring ranks apart.
_PER_RANK = 7
# The height that an em of the caption takes.
_CAPTION = 0.55
_ALIGNED = {"left": "[l]", "right": "[r]", "center": ""}


def tex_diagram(chart: RankChart, name: str, title: str, caption: str) -> str:
    """The figure, labelled `fig:name`."""
    size, width, parts = _fitted(chart, _PAGE - 40 - _CAPTION * ems(caption))
    lines = [
        r"\begin{figure*}[htbp]",
        rf"\centering\setlength{{\unitlength}}{{{_POINTS_PER_PIXEL * size / 8:.4f}pt}}",
        rf"{{\fontsize{{{size}}}{{{size + 1}}}\selectfont",
        # Heights are negative, since the layout's run down the page.
        rf"\begin{{picture}}({width:.0f},{parts.height:.0f})(0,-{parts.height:.0f})",
        *_rules(parts.axis, 0.8),
        *_rules(parts.stems, 0.4),
        *_rules(parts.bars, 3),
        *(_put(knot, r"\circle*{5}") for knot in parts.knots),
        *_texts([*parts.scale, *parts.ranks], "center"),
        *(line for align, names in parts.names.items() for line in _texts(names, align)),
        r"\end{picture}}",
        tex.caption(title, caption, f"fig:{name}"),
        r"\end{figure*}",
    ]
    return "\n".join(lines) + "\n"


def _fitted(chart: RankChart, height: float) -> tuple[int, float, RankLayout]:
    """The largest type at which the diagram fits a page, with its width and layout."""
    for names_share, size in product(_NAMES_SHARES, _SIZES):
        # Computer Modern's small sizes are wider for their height.
        width, em = _WIDTH * 8 / size, _EM * (1 + (8 - size) / 12)
        names = [wrap(row.label, names_share * width / em) for row in chart.rows]
        parts = rank_layout(chart, names, [em * max(map(ems, lines)) for lines in names], width)
        axis = parts.axis[0]["right"] - parts.axis[0]["left"]
        # Smaller type leaves more of the width to the axis, which many models need.
        is_spread = axis >= _PER_RANK * len(names) or size <= _SMALLEST_FOR_AXIS
        if is_spread and parts.height * size / 8 <= height:
            break
    return size, width, parts


def _put(place: Datum, content: str) -> str:
    return rf"\put({place['left']:.1f},{-place['top']:.1f}){{{content}}}"


def _rules(lines: Iterable[Datum], thickness: float) -> Iterator[str]:
    for line in lines:
        left, right = sorted((line["left"], line["right"]))
        corner = {"left": left - thickness / 2, "top": line["bottom"] + thickness / 2}
        width, height = right - left + thickness, line["bottom"] - line["top"] + thickness
        yield _put(corner, rf"\rule{{{width:.1f}\unitlength}}{{{height:.1f}\unitlength}}")


def _texts(texts: Iterable[Datum], align: str) -> Iterator[str]:
    for text in texts:
        # The strut gives every line one height, so that their baselines are evenly spaced.
        yield _put(text, rf"\makebox(0,0){_ALIGNED[align]}{{\strut {tex.escape(text['text'])}}}")
