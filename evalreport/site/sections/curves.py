"""The section on curves, and its ROC and precision-recall figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Block, Blocks, Grid, Only, Paragraph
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
    headed,
    line_keys,
)
from evalreport.report.formats import span
from evalreport.report.text import distinct, isolated
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.curves import ClassCurves
from evalreport.results.geometry import Band, Curve, averaged, heights, thinned
from evalreport.results.rounding import number
from evalreport.results.wording import percent

MOST_POINTS = 80
MOST_THIN_POINTS = 20
MOST_CLASSES = 30
MOST_LISTED = 20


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
    "The nearer the top left, the better; guessing gives the diagonal.",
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
    "The nearer the top right, the better; guessing gives the class's share of the rows.",
    lambda curves: curves.precision_recall,
    lambda curves: curves.precision_recall_band,
    lambda curves: curves.average_precision,
    (0.5, 0.9),
)


def of_dataset(view: DatasetView) -> Blocks:
    by_model = {model: view.internal.curves(model).classes for model in view.leaderboard}
    models = {model: classes for model, classes in by_model.items() if classes}
    if not models:
        return
    figures = [_overlay(view, kind, models) for kind in (_ROC, _PRECISION_RECALL)]
    more, text = _figures_and_text(topics.gather(hooks.CURVES_OF_DATASET, view))
    yield Grid([*figures, *more])
    yield from text
    lacking = ", ".join(view.label(model) for model in by_model if lacks_curves(view, model))
    if lacking:
        note = f"Curves need a score for each row, so these have none: {lacking}."
        yield Paragraph(note, "small")


def of_model(view: DatasetView, model: str) -> Blocks:
    for test_set in [view.internal, *view.cohorts]:
        classes = test_set.curves(model).classes
        if not classes:
            continue
        draw = _one_class if len(classes) == 1 else _by_class
        kinds = (_ROC, _PRECISION_RECALL) if test_set.is_internal else (_ROC,)
        more, text = _figures_and_text(topics.gather(hooks.CURVES_OF_MODEL, view, model, test_set))
        grid = Grid([*(draw(view, model, test_set, kind, classes) for kind in kinds), *more])
        if test_set.is_internal:
            yield from (*text, grid)
        else:
            blocks = headed(test_set.title, [*text, grid])
            # Markdown has no figures, so without text it would have a heading over nothing.
            yield from blocks if text else [Only("html", blocks)]


def _figures_and_text(blocks: Sequence[Block | None]) -> tuple[list[Figure], list[Block]]:
    """What the topics add: the figures for the grid, and the other blocks."""
    figures = [block for block in blocks if isinstance(block, Figure)]
    return figures, [block for block in blocks if block and not isinstance(block, Figure)]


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


def _source(view: DatasetView, test_set: TestSetView) -> str:
    if not test_set.is_internal or view.one_split:
        return f"From {test_set.rows}."
    return f"Pooled over {test_set.rows}, so areas can differ a little from a mean of splits."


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


def _operating_point(
    view: DatasetView, model: str, test_set: TestSetView, kind: _Kind, label: str
) -> list[Point]:
    """A binary classifier's operating point on the curve's axes, from its confusion matrix."""
    report = test_set.evidence(model).class_report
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


def _one_class(
    view: DatasetView, model: str, test_set: TestSetView, kind: _Kind, classes: list[ClassCurves]
) -> Figure:
    """The positive class's curve. On any other test set, the internal curve is drawn too."""
    (only,) = classes
    colour, label = view.colours[model], f"{kind.area_title} {number(kind.area(only), 3)}"
    band = kind.band(only)
    lines = [Line(_thinned(kind.curve(only), MOST_POINTS), colour, label, label, band=band)]
    if not test_set.is_internal:
        for internal in view.internal.curves(model).classes:
            curve, name = _thinned(kind.curve(internal), MOST_POINTS), view.internal.title
            lines.append(Line(curve, GREY, name, name, "dashed"))
    guide, chance = _guide(kind, classes)
    dots = _operating_point(view, model, test_set, kind, only.label)
    shaded = f" Shading is the {view.level} interval at each point, for these fits." if band else ""
    return Figure(
        test_set.titled(kind.title),
        f"{_finding(view, only)}. {kind.advice}{shaded} {_source(view, test_set)}",
        curve_chart(lines, kind.x, kind.y, guide, dots),
        _band_table(kind, kind.curve(only), band) if band else _turns_table(kind, kind.curve(only)),
        legend=[*line_keys(lines), *(Key(dot.series, colour) for dot in dots), chance],
        key=test_set.titled(kind.key),
    )


def _turns_table(kind: _Kind, curve: Curve) -> Table:
    turns = _thinned(curve, MOST_LISTED)
    return Table.of(
        TableColumn(kind.x, [number(x, 3) for x in turns.x]),
        TableColumn(kind.y, [number(y, 3) for y in turns.y]),
        notes=["The curve's main turns; results.json has more."],
    )


def _band_table(kind: _Kind, curve: Curve, band: Band) -> Table:
    points = list(zip(band.x, heights(curve, band.x), band.low, band.high, strict=True))
    # Every other point, ending with the last.
    listed = points[::-2][::-1]
    return Table.of(
        TableColumn(kind.x, [number(x, 3) for x, *_ in listed]),
        TableColumn(kind.y, [Cell(number(y, 3), span(low, high, 3)) for _, y, low, high in listed]),
        notes=["Read off the drawn curve."],
    )


def _by_class(
    view: DatasetView, model: str, test_set: TestSetView, kind: _Kind, classes: list[ClassCurves]
) -> Figure:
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
    caption = f"Each class against the rest; {named}, with {kind.area_name}."
    if len(shown) < len(classes):
        caption += f" The weakest {len(shown)} of {len(classes)} are shown."
    rows = [(Cell(view.class_title(c.label)), kind.area(c), kind.curve(c)) for c in shown]
    return Figure(
        test_set.titled(f"{kind.title}, by class"),
        f"{caption} {kind.advice} {_source(view, test_set)}",
        curve_chart(lines, kind.x, kind.y, guide),
        _heights_table(kind, "Class", rows),
        legend=[*line_keys(lines), chance],
        key=test_set.titled(f"{kind.key}-by-class"),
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
        what = f"The mean of {len(classes)} curves, each class against the rest; cards show each"
    return Figure(
        title,
        f"{what}. The key gives {kind.area_name}. {kind.advice} {_source(view, view.internal)}",
        curve_chart(lines, kind.x, kind.y, guide),
        _heights_table(kind, "Model", rows),
        legend=[*line_keys(lines), chance],
        key=f"{kind.key}-macro-average" if len(classes) > 1 else kind.key,
    )
