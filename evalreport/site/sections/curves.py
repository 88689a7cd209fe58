"""The section on how well scores rank rows: a sentence, and ROC and precision-recall curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from evalreport.report import runs
from evalreport.report.blocks import Block, Blocks, Details, Grid, Only, Paragraph
from evalreport.report.charts.kinds import GREY, MUTED, STROKES, Corners
from evalreport.report.charts.layouts import curve_chart
from evalreport.report.charts.xy import Line, Point
from evalreport.report.figures import (
    LONGEST_KEY,
    Cell,
    Figure,
    Key,
    Table,
    TableColumn,
    line_keys,
    titled,
)
from evalreport.report.formats import span
from evalreport.report.text import distinct, isolated
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.curves import ClassCurves
from evalreport.results.geometry import Band, Curve, averaged, heights, thinned
from evalreport.results.rounding import number
from evalreport.results.wording import joined, percent

MOST_POINTS = 80
MOST_THIN_POINTS = 20
MOST_CLASSES = 30
MOST_LISTED = 20
_SUMMARY = "ROC and precision-recall curves"


@dataclass(frozen=True)
class _Kind:
    """A kind of curve (ROC or precision–recall): its labels, and accessors for its data."""

    key: str
    title: str
    x: str
    y: str
    area_name: str
    advice: str
    curve: Callable[[ClassCurves], Curve]
    band: Callable[[ClassCurves], Band | None]
    area: Callable[[ClassCurves], float]
    # The x values at which a table of several curves gives their y.
    listed_at: tuple[float, ...]

    @property
    def area_title(self) -> str:
        return self.area_name[0].upper() + self.area_name[1:]


_ROC = _Kind(
    "roc",
    "ROC",
    "False-positive rate",
    "Recall",
    "ROC AUC",
    "The nearer the top left, the better.",
    lambda curves: curves.roc,
    lambda curves: curves.roc_band,
    lambda curves: curves.roc_auc,
    (0.05, 0.2),
)
_PRECISION_RECALL = _Kind(
    "precision-and-recall",
    "Precision and recall",
    "Recall",
    "Precision",
    "average precision",
    "The nearer the top right, the better.",
    lambda curves: curves.precision_recall,
    lambda curves: curves.precision_recall_band,
    lambda curves: curves.average_precision,
    (0.5, 0.9),
)
_KINDS = _ROC, _PRECISION_RECALL


def of_dataset(view: DatasetView) -> Blocks:
    by_model = {model: view.internal.curves(model).classes for model in view.leaderboard}
    models = {model: classes for model, classes in by_model.items() if classes}
    if not models:
        return
    sound = (m for m in [*view.chosen, *models] if m in models and not view.dataset.models[m].void)
    spoken_of = next(sound, None)
    if spoken_of:
        yield Paragraph(_ordering(view, spoken_of, view.label(spoken_of)), "support")
    blocks: list[Block] = [Grid([_overlay(view, kind, models) for kind in _KINDS])]
    blocks += runs.of_page(view, models, "a curve is the mean of the runs' curves.")
    lacking = [view.label(model) for model in by_model if lacks_curves(view, model)]
    if lacking:
        note = f"Curves need a score for each row, so these have none: {', '.join(lacking)}."
        blocks.append(Paragraph(note, "small"))
    yield Details(_SUMMARY, blocks)


def of_model(view: DatasetView, model: str) -> Blocks:
    classes = view.internal.curves(model).classes
    if not classes:
        return
    if not view.dataset.models[model].void:
        yield Paragraph(_ordering(view, model, "it"), "support")
    draw = _one_class if len(classes) == 1 else _by_class
    blocks: list[Block | None] = [Grid([draw(view, model, kind, classes) for kind in _KINDS])]
    blocks += runs.of_card(view, model, "Each curve is the mean of those of its {count} runs.")
    for test_set in view.cohorts:
        on_cohort = test_set.curves(model).classes
        if len(on_cohort) > 1:
            table = _class_table(view, _ROC, sorted(on_cohort, key=_ROC.area)[:MOST_CLASSES])
            title, key = test_set.titled("ROC, by class"), test_set.titled("roc-by-class")
            cut = f"The weakest {MOST_CLASSES} of {len(on_cohort)} classes are shown."
            notes = [*table.notes, cut] if len(on_cohort) > MOST_CLASSES else table.notes
            blocks.append(Only("html", titled(replace(table, title=title, key=key, notes=notes))))
    yield Details(_SUMMARY, blocks)


def _ordering(view: DatasetView, model: str, subject: str) -> str:
    """The area under the ROC curve as a sentence: how often two rows are put in the right order."""
    classes = sorted(view.internal.curves(model).classes, key=_ROC.area)
    weakest, name = classes[0], f"“{view.class_title(classes[0].label)}”"
    if len(classes) == 1:
        return (
            f"Given one {name} row and one other, {subject} tells which is which "
            f"{_often(_scored_area(view, model, weakest))} of the time. Guessing gets 50%."
        )
    least, most = _often(weakest.roc_auc), _often(classes[-1].roc_auc)
    start = f"Given one row of a class and one other, {subject} tells which is which"
    if least == most:
        return f"{start} {least} of the time. Guessing gets 50%."
    hardest = [f"“{view.class_title(c.label)}”" for c in classes if _often(c.roc_auc) == least]
    return f"{start} between {least} (for {joined(hardest, 'classes')}) and {most} of the time."


def _scored_area(view: DatasetView, model: str, curves: ClassCurves) -> float:
    """The ROC AUC that the study scores, so that a page has one value, or else the curve's."""
    for metric, score in view.internal.scores(model).items():
        builtin = view.dataset.metrics[metric].builtin
        if builtin in ("roc_auc", "gini") and score.value is not None:
            return score.value if builtin == "roc_auc" else (score.value + 1) / 2
    return curves.roc_auc


def _often(share: float) -> str:
    """A share as a whole percentage, but near 0 and 1, where that would hide the mistakes."""
    # The area under a perfect curve may miss 1 by a rounding error.
    share = round(share, 12)
    if 0.05 <= share <= 0.95 or share in (0, 1):
        return f"{share:.0%}"
    return percent(share).replace(">", "over").replace("<", "under")


def lacks_curves(view: DatasetView, model: str) -> bool:
    """Whether a model predicted classes, but has no curves."""
    classified = view.dataset.models[model].class_report is not None
    return classified and model != BASELINE and not view.internal.curves(model).classes


def _thinned(curve: Curve, most: int) -> Curve:
    # The tolerance is under half a pixel, on axes that run from 0 to 1.
    return thinned(curve.x, curve.y, most, tolerance=0.0015, places=4)


def _guide(kind: _Kind, classes: list[ClassCurves]) -> tuple[Corners, Key]:
    if kind is _ROC:
        return [(0, 0), (1, 1)], Key("Chance", MUTED, "dash")
    share = fmean(curves.share for curves in classes)
    label = f"Chance{', on average' if len(classes) > 1 else ''} ({percent(share)})"
    return [(0, share), (1, share)], Key(label, MUTED, "dash")


def _finding(view: DatasetView, curves: ClassCurves) -> str:
    return f"Finding “{view.class_title(curves.label)}”, at every threshold"


def _pooling(view: DatasetView) -> str:
    if view.one_split:
        return ""
    return "The rows are pooled, so areas can differ a little from a mean of splits."


def _heights_table(kind: _Kind, heading: str, rows: Sequence[tuple[Cell, float, Curve]]) -> Table:
    """A table of (name, area, curve) rows, with each curve's y at `kind.listed_at`."""
    names, areas, curves = zip(*rows, strict=True)
    by_x = zip(*(heights(curve, kind.listed_at) for curve in curves), strict=True)
    return Table.of(
        TableColumn(heading, names),
        TableColumn(kind.area_title, [number(area, 3) for area in areas]),
        *(
            TableColumn(Cell(kind.y, f"at {kind.x.lower()} {x:g}"), [number(y, 2) for y in ys])
            for x, ys in zip(kind.listed_at, by_x, strict=True)
        ),
        notes=["The area uses every threshold; the other columns are read off the drawn curve."],
    )


def _operating_point(view: DatasetView, model: str, kind: _Kind, label: str) -> list[Point]:
    """A binary classifier's operating point on the curve's axes, from its confusion matrix."""
    report = view.dataset.models[model].class_report
    if report is None or len(report.classes) != 2:
        return []
    yes = [scores.label for scores in report.classes].index(label)
    recall, alarms = report.share(yes, yes), report.share(1 - yes, yes)
    if not all(scores.support for scores in report.classes) or not (
        kind is _ROC or recall + alarms
    ):
        return []
    x, y = (alarms, recall) if kind is _ROC else (recall, report.classes[yes].precision or 0)
    tip = f"Its predictions: {kind.y.lower()} {number(y, 3)}, {kind.x.lower()} {number(x, 3)}"
    return [Point(x, y, view.colours[model], tip, series="Its predictions")]


def _one_class(view: DatasetView, model: str, kind: _Kind, classes: list[ClassCurves]) -> Figure:
    """The positive class's curve with its band, and its curve on each final or external set."""
    (only,) = classes
    colour, label = view.colours[model], f"{kind.area_title} {number(kind.area(only), 3)}"
    band = kind.band(only)
    lines = [Line(_thinned(kind.curve(only), MOST_POINTS), colour, label, label, band=band)]
    by_rows = [(view.internal, only)]
    by_rows += [(rows, c) for rows in view.cohorts for c in rows.curves(model).classes]
    for i, (test_set, curves) in enumerate(by_rows[1:], 1):
        curve = _thinned(kind.curve(curves), MOST_POINTS)
        tip = f"{isolated(test_set.title)} · {number(kind.area(curves), 3)}"
        if i < len(STROKES):
            lines.append(Line(curve, colour, tip, tip, STROKES[i]))
        else:
            lines.append(Line(curve, GREY, "Other sets", tip, "thin"))
    guide, chance = _guide(kind, classes)
    dots = _operating_point(view, model, kind, only.label)
    shaded = f"Shading is the {view.level} interval at each point, for these fits. " if band else ""
    source = "The solid line is from" if len(lines) > 1 else "From"
    curve = kind.curve(only)
    return Figure(
        kind.title,
        f"{_finding(view, only)}. {kind.advice} {source} {view.internal.rows}.",
        curve_chart(lines, kind.x, kind.y, guide, dots),
        _points_table(kind, by_rows) if band or len(lines) > 1 else _turns_table(kind, curve),
        legend=[*line_keys(lines), *(Key(dot.series, colour) for dot in dots), chance],
        key=kind.key,
        detail=f"{shaded}{_pooling(view)}".strip(),
    )


def _turns_table(kind: _Kind, curve: Curve) -> Table:
    turns = _thinned(curve, MOST_LISTED)
    return Table.of(
        TableColumn(kind.x, [number(x, 3) for x in turns.x]),
        TableColumn(kind.y, [number(y, 3) for y in turns.y]),
        notes=["The curve's main turns; results.json has more."],
    )


def _points_table(kind: _Kind, by_rows: Sequence[tuple[TestSetView, ClassCurves]]) -> Table:
    """The curve's height on each test set, with any interval."""
    bands = [kind.band(curves) for _, curves in by_rows]
    # All bands have the same points. Every other one is listed, ending with the last.
    listed = next((band.x[::-2][::-1] for band in bands if band), [*kind.listed_at])
    columns = [TableColumn(kind.x, [number(x, 3) for x in listed])]
    for (test_set, curves), band in zip(by_rows, bands, strict=True):
        limits = zip(band.x, band.low, band.high, strict=True) if band else ()
        spans = {x: span(low, high, 3) for x, low, high in limits}
        points = zip(listed, heights(kind.curve(curves), listed), strict=True)
        about = f"{test_set.title}, {kind.area_name} {number(kind.area(curves), 3)}"
        head = Cell(kind.y, about if len(by_rows) > 1 else "")
        columns.append(TableColumn(head, [Cell(number(y, 3), spans.get(x, "")) for x, y in points]))
    return Table.of(*columns, notes=["Read off the drawn curve."])


def _class_table(view: DatasetView, kind: _Kind, classes: Sequence[ClassCurves]) -> Table:
    rows = [(Cell(view.class_title(c.label)), kind.area(c), kind.curve(c)) for c in classes]
    return _heights_table(kind, "Class", rows)


def _by_class(view: DatasetView, model: str, kind: _Kind, classes: list[ClassCurves]) -> Figure:
    shown = sorted(classes, key=kind.area)[:MOST_CLASSES]
    lines = []
    names = distinct([view.class_title(curves.label) for curves in shown], LONGEST_KEY)
    for i, curves in enumerate(shown):
        tip = f"{isolated(names[i])} · {number(kind.area(curves), 3)}"
        if i < len(STROKES):
            curve = _thinned(kind.curve(curves), MOST_POINTS // 2)
            lines.append(Line(curve, view.colours[model], tip, tip, STROKES[i]))
        else:
            curve = _thinned(kind.curve(curves), MOST_THIN_POINTS)
            lines.append(Line(curve, GREY, "Other classes", tip, "thin"))
    guide, chance = _guide(kind, classes)
    named = "the weakest three are named" if len(shown) > len(STROKES) else "each is named"
    detail = f"In the key, {named}, with {kind.area_name}."
    if len(shown) < len(classes):
        detail += f" The weakest {len(shown)} of {len(classes)} are shown."
    return Figure(
        f"{kind.title}, by class",
        f"Each class against the rest. {kind.advice} From {view.internal.rows}.",
        curve_chart(lines, kind.x, kind.y, guide),
        _class_table(view, kind, shown),
        legend=[*line_keys(lines), chance],
        key=f"{kind.key}-by-class",
        detail=f"{detail} {_pooling(view)}".strip(),
    )


def _overlay(view: DatasetView, kind: _Kind, models: dict[str, list[ClassCurves]]) -> Figure:
    lines, rows = [], []
    for model, classes in models.items():
        curve, area = averaged([kind.curve(c) for c in classes]), fmean(map(kind.area, classes))
        if kind is _ROC:
            curve = Curve(x=[0, *curve.x], y=[0, *curve.y])
        label = f"{isolated(view.short_label(model))} · {number(area, 3)}"
        lines.append(Line(_thinned(curve, MOST_POINTS), view.colours[model], label, label))
        rows.append((view.cell(model), area, curve))
    classes = next(iter(models.values()))
    guide, chance = _guide(kind, classes)
    title, what = kind.title, _finding(view, classes[0])
    if len(classes) > 1:
        title += ", macro average"
        what = f"The mean over {len(classes)} classes"
    return Figure(
        title,
        f"{what}. {kind.advice} The key gives {kind.area_name}.",
        curve_chart(lines, kind.x, kind.y, guide),
        _heights_table(kind, "Model", rows),
        legend=[*line_keys(lines), chance],
        key=f"{kind.key}-macro-average" if len(classes) > 1 else kind.key,
        detail=f"From {view.internal.rows}. {_pooling(view)}".strip(),
    )
