"""The blocks that a section has for made-up results, and the words of their pages."""

import html
import re

from evalreport.report.blocks import Container
from evalreport.report.charts.xy import CurveLines
from evalreport.report.figures import Figure
from evalreport.report.view import dataset_views
from evalreport.site import outline
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn


def view_of(dataset):
    return dataset_views(factory.study(d=dataset))[0]


def flattened(blocks):
    for block in blocks:
        yield block
        if isinstance(block, Container):
            yield from flattened(block.content)


def blocks(dataset, key, model=None, kind=object):
    """The blocks of one kind in a section of the dataset's page, or of a model's card."""
    registry, names = (outline.CARD, [model]) if model else (outline.DATASET, [])
    (section,) = [section for section in registry if section.key == key]
    shown = flattened(section.fill("", view_of(dataset), *names).html)
    return [block for block in shown if isinstance(block, kind)]


def figures(dataset, key, model=None):
    return blocks(dataset, key, model, Figure)


def curve_lines(figure):
    layers = figure.chart.layers
    return [line for layer in layers if isinstance(layer, CurveLines) for line in layer.lines]


def html_of(files):
    return {path: text for path, text in files.items() if path.endswith(".html")}


def words(page):
    body = re.sub(r"<(style|svg|script).*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def pages_of(dataset):
    pages = render_study(factory.study(d=dataset), undrawn)
    return {path.removeprefix("demo/"): words(page) for path, page in html_of(pages).items()}
