"""Where a model goes wrong: the classes that it confuses, or its residuals."""

from dataclasses import replace
from itertools import compress

from evalreport.report.blocks import Blocks, Box, Bullets, Grid, Only, Paragraph
from evalreport.report.charts.kinds import BLUE, ORANGE, HeatmapChart, Tile
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, folded, titled
from evalreport.report.text import distinct, isolated
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.mistakes import ClassReport
from evalreport.results.rounding import number
from evalreport.results.wording import count, percent
from evalreport.site.sections import curves, residuals

MOST_CLASSES = 30
# Only this many confusion-matrix cells get a tooltip, to keep the page small.
MOST_TIPS = 100
MOST_NAMED = 3
MOST_IN_VIEW = 12
_NO_CURVES = (
    "There are no ROC, precision or calibration curves: they need a score for each row, and rows "
    "of two classes."
)


def of_model(view: DatasetView, model: str) -> Blocks:
    report = view.dataset.models[model].class_report
    if report:
        yield from _by_class(view, model, report)
    yield from residuals.of_model(view, model, _counted_rows(view))
    if curves.lacks_curves(view, model):
        yield Only("html", [Paragraph(_NO_CURVES, "small")])


def _counted_rows(view: DatasetView) -> str:
    """A phrase for captions that names the rows behind confusion matrices and residuals."""
    if view.dataset.split.repeats > 1:
        return "the test rows of the first repeat, so each row counts once"
    return view.test_rows


def _by_class(view: DatasetView, model: str, report: ClassReport) -> Blocks:
    classes = [view.class_title(scores.label) for scores in report.classes]
    if model != BASELINE:
        yield Bullets(_commonest(report, classes))
    matrix, table = _matrix(view, model, report), _class_report(view, report)
    if len(classes) > MOST_IN_VIEW:
        scores = Box("full", [folded(f"Scores for each of the {len(classes)} classes", [table])])
    else:
        table = replace(table, key="scores-by-class", title="Scores by class")
        scores = Box("full" if matrix and matrix.dense else "half", titled(table))
    yield Grid([matrix, scores])


def _class_report(view: DatasetView, report: ClassReport) -> Table:
    names = [
        Cell(view.class_title(label), "positive class" if label == view.dataset.positive else "")
        for label in (scores.label for scores in report.classes)
    ]
    names += [Cell("Macro average", style="total"), Cell("Weighted average", style="total")]
    listed = [*report.classes, report.macro, report.weighted]
    note = f"From {_counted_rows(view)}."
    if not view.one_split:
        note += " These can differ a little from the scores above, which cover every split."
    return Table.of(
        TableColumn("Class", names),
        TableColumn("Precision", [number(scores.precision, 3) for scores in listed]),
        TableColumn("Recall", [number(scores.recall, 3) for scores in listed]),
        TableColumn("F1", [number(scores.f1, 3) for scores in listed]),
        TableColumn("Rows", [count(scores.support) for scores in listed]),
        notes=[note],
    )


def _matrix(view: DatasetView, model: str, report: ClassReport) -> Figure | None:
    matrix, classes = report.confusion, [view.class_title(c.label) for c in report.classes]
    totals = [scores.support for scores in report.classes]
    right = sum(row[i] for i, row in enumerate(matrix))
    caption = (
        f"{right:,} of {count(sum(totals), 'row')} are on the diagonal, predicted correctly. "
        f"Shading is the share of the actual class. From {_counted_rows(view)}."
    )
    if report.weighted_shares:
        caption += " Counts are of rows, and shares are by weight."
    unmatched = sum(totals) - sum(map(sum, matrix))
    if unmatched:
        caption += f" The matrix leaves out {count(unmatched, 'row')} whose answer is no class."
    by_errors = sorted(range(len(classes)), key=lambda i: matrix[i][i] - totals[i])
    shown = sorted(by_errors[:MOST_CLASSES])
    if len(shown) < len(classes):
        caption += f" Only the {MOST_CLASSES} classes with most errors are shown; see results.json."
    dense = len(shown) > (10 if max(len(classes[i]) for i in shown) <= 6 else 6)
    if dense and model == BASELINE:
        return None
    mistakes = _mistakes(matrix)
    untipped = {(i, j) for _, i, j in mistakes[MOST_TIPS:]}
    names = [*map(isolated, distinct([classes[i] for i in shown], 18 if untipped else 60))]
    tiles = []
    for row, i in enumerate(shown):
        for column, j in enumerate(shown):
            rows = matrix[i][j]
            if rows:
                share = report.share(i, j)
                tip = f"Actual {names[row]}, predicted {names[column]}: {rows:,}"
                tip += f" ({percent(share)} of the class)"
                colour, strength = BLUE if i == j else ORANGE, round(share**0.5, 2)
                text = _brief(rows) if len(shown) > 3 else f"{rows:,}"
                tip = "" if (i, j) in untipped else tip
                tiles.append(Tile(row, column, colour, strength, text, tip, _whole_percent(share)))
    labels = [classes[i] for i in shown]
    chart = HeatmapChart(tiles, labels, labels, dense, row_title="Actual", column_title="Predicted")
    table = Table.of(
        TableColumn(Cell("Actual", "predicted across"), labels),
        *(
            TableColumn(classes[j], [_tally(matrix[i][j], report.share(i, j)) for i in shown])
            for j in shown
        ),
        notes=["Rows, and their share of the actual class."],
    )
    legend = [Key("Correct", BLUE, "square"), Key("Mistaken", ORANGE, "square")]
    return Figure(
        "Confusion matrix",
        caption,
        chart,
        table,
        legend,
        dense=dense,
        scrolls=dense,
        key="confusion-matrix",
    )


def _mistakes(matrix: list[list[int]]) -> list[tuple[int, int, int]]:
    """Each kind of mistake as (rows, actual class, predicted class), commonest first."""
    columns = range(len(matrix))
    cells = [
        (row[j], i, j) for i, row in enumerate(matrix) for j in compress(columns, row) if i != j
    ]
    return sorted(cells, key=lambda cell: -cell[0])


def _commonest(report: ClassReport, classes: list[str]) -> list[str]:
    """The commonest mistakes, in words."""
    mistakes = _mistakes(report.confusion)
    total = report.macro.support - sum(row[i] for i, row in enumerate(report.confusion))
    by_weight = " by weight" if report.weighted_shares else ""
    return [
        f"“{classes[i]}” is taken for “{classes[j]}” in {count(rows, 'row')}: "
        f"{_whole_percent(report.share(i, j))} of that class{by_weight}, and "
        f"{_whole_percent(rows / total)} of all mistakes."
        for rows, i, j in mistakes[:MOST_NAMED]
    ]


def _whole_percent(share: float) -> str:
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _tally(rows: int, share: float) -> str:
    return f"{rows:,} ({_whole_percent(share)})" if rows else "0"


def _brief(rows: int) -> str:
    return str(rows) if rows < 10_000 else f"{rows / 1000:.0f}k"
