"""All that is published of some results, as text, without drawing a chart."""

import html
import json
import typing

from evalreport.analysis.changes import study_changes
from evalreport.report.charts.drawing import Drawing, specification
from evalreport.report.view import dataset_views
from evalreport.results.base import Record
from evalreport.site.diff import render_diff
from evalreport.site.methods.paragraph import methods
from evalreport.site.pages import render_study
from evalreport.site.paper import figures, tables
from evalreport.site.paper.exhibits import exhibits
from evalreport.site.paper.tex_table import tex_table


def _spell_out(charts):
    specs = {chart: json.dumps(specification(chart), ensure_ascii=False) for chart in charts}
    return {
        chart: Drawing(f"<svg>{html.escape(spec)}</svg>", spec) for chart, spec in specs.items()
    }


def published_files(results):
    """The site's files, the diffs for its coming and going, and a paper's files."""
    files = {"results.json": results.to_json(), **render_study(results, _spell_out, None)}
    files["diff"] = render_diff([study_changes(None, results), study_changes(results, None)])
    views = dataset_views(results)
    shown, text = exhibits(results, views, None), methods(results, views)
    files["methods"] = text.tex() + text.markdown() + figures.captions(shown) + tables.notes(shown)
    for exhibit in shown:
        rows = str([*tables.csv_rows(exhibit)])
        files[exhibit.name] = tex_table(exhibit) + tables.markdown_table(exhibit) + rows
    return files


def leaks(results, *markers):
    """Each place where a marker stands, in any letter case, with the text around it."""
    files = {name: text.lower() for name, text in published_files(results).items()}
    return [
        (name, text[max(at - 80, 0) : at + 80])
        for name, text in files.items()
        for marker in markers
        if (at := text.find(marker.lower())) >= 0
    ]


def record_kinds(annotation):
    """Every class of record that a type leads to."""
    if isinstance(annotation, type) and issubclass(annotation, Record):
        fields = annotation.model_fields.values()
        return {annotation}.union(*(record_kinds(field.annotation) for field in fields))
    return set().union(*map(record_kinds, typing.get_args(annotation)))


def numbers_in(value):
    if isinstance(value, dict):
        value = [*value.values()]
    if isinstance(value, list):
        return {number for item in value for number in numbers_in(item)}
    return {value} if isinstance(value, float) else set()
