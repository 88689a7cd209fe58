"""Where a model goes wrong: the classes that it confuses, or its residuals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from evalreport.report import runs
from evalreport.report.blocks import Blocks, Grid, Only, Paragraph
from evalreport.report.charts.kinds import BLUE, ORANGE, HeatmapChart, Tile
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn, folded, titled
from evalreport.report.text import distinct, isolated
from evalreport.report.view import DatasetView
from evalreport.results.mistakes import ClassReport
from evalreport.results.rounding import number
from evalreport.results.wording import count, percent
from evalreport.site.sections import curves, residuals

MOST_CLASSES = 30
# Only this many confusion-matrix cells get a tooltip, to keep the page small.
MOST_TIPS = 100
# With more classes, Markdown has only each one's commonest mistake, in place of the matrix.
MOST_IN_MARKDOWN = 12
_NO_CLASS = "No class"
_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")
_NO_CURVES = (
    "There are no ROC, precision or calibration curves: they need a score for each row, and rows "
    "of two classes."
)


@dataclass(frozen=True)
class _Mistake:
    """The rows of one class that were taken for another or, if `predicted` is None, for none."""

    rows: int
    actual: int
    predicted: int | None


@dataclass(frozen=True)
class _Column:
    """A column of the matrix, with its count of rows and its share for each class shown."""

    title: str
    rows: Sequence[int]
    shares: Sequence[float]


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    if result.void and (result.class_report or result.residuals):
        yield Paragraph("Its score is void, so this does not show how it would do on new rows.")
    if result.class_report:
        yield from _by_class(view, model, _by_number(result.class_report))
    yield from residuals.of_model(view, model)
    if result.residuals:
        text = "Mean errors are over its {count} runs. Charts of rows show the first, “{first}”."
        yield from runs.of_card(view, model, text)
    if curves.lacks_curves(view, model):
        yield Only("html", [Paragraph(_NO_CURVES, "small")])


def _by_number(report: ClassReport) -> ClassReport:
    """The report with class 2 before class 10, unless its classes have an order of their own."""
    labels = [scores.label for scores in report.classes]
    if labels != sorted(labels):
        return report

    def key(code: int) -> list[str | float]:
        parts = _NUMBER.split(labels[code])
        return [float(part) if i % 2 else part for i, part in enumerate(parts)]

    order = sorted(range(len(labels)), key=key)
    matrices = {"confusion": report.confusion, "weighted_shares": report.weighted_shares}
    moved = {
        name: matrix and [[matrix[i][j] for j in order] for i in order]
        for name, matrix in matrices.items()
    }
    return report.model_copy(update={"classes": [report.classes[i] for i in order], **moved})


def _by_class(view: DatasetView, model: str, report: ClassReport) -> Blocks:
    is_void = bool(view.dataset.models[model].void)
    classes = [view.class_title(scores.label) for scores in report.classes]
    mistakes = _mistakes(report)
    if not is_void:
        yield Paragraph(_answer(view, report, classes, mistakes))
    yield from runs.of_card(view, model, "These are means of its {count} runs, in whole rows.")
    if mistakes or is_void:
        matrix = _matrix(report, classes, _shown(report, mistakes), view.internal.rows)
        yield Grid([matrix])
        if len(classes) <= MOST_IN_MARKDOWN:
            yield Only("markdown", titled(replace(matrix.table, title=matrix.title)))
    table = _class_scores(view, report, classes, mistakes)
    yield folded("Scores by class", [table], key="scores-by-class")


def _classless(report: ClassReport, actual: int) -> int:
    """How many of a class's rows got an answer that is no class."""
    return report.classes[actual].support - sum(report.confusion[actual])


def _mistakes(report: ClassReport) -> list[_Mistake]:
    """Each kind of mistake that was made, commonest first."""
    codes = range(len(report.classes))
    kinds = [
        _Mistake(row[j], i, j)
        for i, row in enumerate(report.confusion)
        for j in compress(codes, row)
        if i != j
    ]
    kinds += [_Mistake(_classless(report, i), i, None) for i in codes if _classless(report, i)]
    return sorted(kinds, key=lambda kind: -kind.rows)


def _answer(
    view: DatasetView, report: ClassReport, classes: Sequence[str], mistakes: Sequence[_Mistake]
) -> str:
    """How many rows are wrong, and the commonest mistake."""
    subject = "In the first repeat, it" if view.dataset.split.repeats > 1 else "It"
    tested = count(report.macro.support, view.test_row)
    if not mistakes:
        return f"{subject} makes no mistake on {tested}."
    if report.weighted_shares:
        return f"{subject} is wrong on {_by_weight(view, report, classes, mistakes)}."
    wrong, first = sum(kind.rows for kind in mistakes), mistakes[0]
    opening = f"{subject} is wrong on {wrong:,} of {tested}"
    taken = "no class" if first.predicted is None else f"“{classes[first.predicted]}”"
    named = f"“{classes[first.actual]}” taken for {taken}"
    if len(mistakes) == 1:
        return f"{opening}: {'each is ' if wrong > 1 else ''}{named}."
    if first.rows == 1:
        return f"{opening}, and makes no mistake twice."
    is_tied = mistakes[1].rows == first.rows
    commonest = "One of its commonest mistakes" if is_tied else "Its commonest mistake"
    return f"{opening}. {commonest} is {named}, in {count(first.rows, view.row)}."


def _by_weight(
    view: DatasetView, report: ClassReport, classes: Sequence[str], mistakes: Sequence[_Mistake]
) -> str:
    """The share of the weight that is wrong, and the mistake that takes most of its class."""
    wrong = f"{percent(1 - (report.weighted.recall or 0))} of {view.test_row}s, by weight"
    pairs = [(kind.actual, kind.predicted) for kind in mistakes if kind.predicted is not None]
    if not pairs:
        return wrong
    actual, predicted = max(pairs, key=lambda pair: report.share(*pair))
    share = percent(report.share(actual, predicted))
    return f"{wrong}, and takes {share} of “{classes[actual]}” for “{classes[predicted]}”"


def _class_scores(
    view: DatasetView, report: ClassReport, classes: Sequence[str], mistakes: Sequence[_Mistake]
) -> Table:
    names = [
        Cell(title, "positive class" if scores.label == view.dataset.positive else "")
        for title, scores in zip(classes, report.classes, strict=True)
    ]
    names += [Cell("Macro average", style="total"), Cell("Weighted average", style="total")]
    listed = [*report.classes, report.macro, report.weighted]
    note = (
        "Precision is the share of a class's predictions that are right, recall the share of its "
        f"rows that are found, and F1 their harmonic mean. From {view.internal.rows}"
    )
    note += "." if view.one_split else ", taken together, so they can differ from a mean of splits."
    confused = TableColumn("Most often taken for", [*_taken_for(classes, mistakes), "", ""], True)
    return Table.of(
        TableColumn("Class", names),
        TableColumn("Precision", [number(scores.precision, 3) for scores in listed]),
        TableColumn("Recall", [number(scores.recall, 3) for scores in listed]),
        TableColumn("F1", [number(scores.f1, 3) for scores in listed]),
        TableColumn("Rows", [count(scores.support) for scores in listed]),
        confused if mistakes and len(classes) > MOST_IN_MARKDOWN else None,
        notes=[note],
    )


def _taken_for(classes: Sequence[str], mistakes: Sequence[_Mistake]) -> list[Cell]:
    """Each class's commonest mistake, with its count and whether another is as common."""
    by_class: list[list[_Mistake]] = [[] for _ in classes]
    for kind in mistakes:
        by_class[kind.actual].append(kind)

    def cell(kinds: Sequence[_Mistake]) -> Cell:
        first = kinds[0]
        tie = ", tied" if len(kinds) > 1 and kinds[1].rows == first.rows else ""
        taken = _NO_CLASS if first.predicted is None else classes[first.predicted]
        return Cell(taken, count(first.rows, "row") + tie)

    return [cell(kinds) if kinds else Cell("") for kinds in by_class]


def _columns(report: ClassReport, classes: Sequence[str], shown: Sequence[int]) -> list[_Column]:
    """A column for each class shown, then those that hold the rest of these classes' rows."""

    def pooled(title: str, predicted: Sequence[int]) -> _Column:
        rows = [sum(report.confusion[i][j] for j in predicted) for i in shown]
        return _Column(title, rows, [sum(report.share(i, j) for j in predicted) for i in shown])

    columns = [pooled(classes[j], [j]) for j in shown]
    hidden = sorted({*range(len(classes))} - {*shown})
    if hidden:
        columns.append(pooled(count(len(hidden), "other class", "other classes"), hidden))
    classless = [_classless(report, i) for i in shown]
    if any(classless):
        rest = [max(0, 1 - sum(row)) for row in zip(*(c.shares for c in columns), strict=True)]
        columns.append(_Column(_NO_CLASS, classless, rest))
    return columns


def _tiles(labels: Sequence[str], columns: Sequence[_Column], *, weighted: bool) -> list[Tile]:
    cells = [(i, j) for i in range(len(labels)) for j, c in enumerate(columns) if c.rows[i]]
    wrong = sorted(((i, j) for i, j in cells if i != j), key=lambda c: -columns[c[1]].rows[c[0]])
    untipped = set(wrong[MOST_TIPS:])
    names = [*map(isolated, distinct([c.title for c in columns], 18 if untipped else 60))]
    tiles = []
    for i, j in cells:
        rows, share = columns[j].rows[i], columns[j].shares[i]
        tip = f"Actual {names[i]}, predicted {names[j]}: {rows:,} ({percent(share)} of the class)"
        colour, strength = BLUE if i == j else ORANGE, round(share**0.5, 2)
        text = _brief(rows) if len(columns) > 3 else f"{rows:,}"
        tip = "" if (i, j) in untipped else tip
        # With weights, counts of rows would belie the precision and the counts at the card's top.
        if weighted:
            tiles.append(Tile(i, j, colour, strength, _whole_percent(share), tip))
        else:
            tiles.append(Tile(i, j, colour, strength, text, tip, _whole_percent(share)))
    return tiles


def _shown(report: ClassReport, mistakes: Sequence[_Mistake]) -> list[int]:
    """The classes of the matrix: the two of the commonest mistake, and those with most mistakes."""
    named = {code for kind in mistakes[:1] for code in (kind.actual, kind.predicted)}
    wrong = [scores.support - report.confusion[i][i] for i, scores in enumerate(report.classes)]
    by_interest = sorted(range(len(wrong)), key=lambda i: (i not in named, -wrong[i]))
    return sorted(by_interest[:MOST_CLASSES])


def _matrix(report: ClassReport, classes: Sequence[str], shown: Sequence[int], rows: str) -> Figure:
    """The confusion matrix of the classes `shown`. Each row adds up to its whole class."""
    labels, columns = [classes[i] for i in shown], _columns(report, classes, shown)
    weighted = bool(report.weighted_shares)
    reading, detail = "Counts of rows, shaded by their share of the actual class.", ""
    if weighted:
        reading = "Shares of the actual class, by weight."
    if len(shown) < len(classes):
        which = "the pair most confused, and those with most mistakes"
        reading, detail = f"{len(shown)} of the {len(classes):,} classes: {which}.", reading
    dense = len(shown) > (10 if max(map(len, labels)) <= 6 else 6)
    heads = [column.title for column in columns]
    tiles = _tiles(labels, columns, weighted=weighted)
    chart = HeatmapChart(tiles, labels, heads, dense, "Actual", "Predicted")
    shares = f"their share of the actual class{', by weight' * weighted}"
    table = Table.of(
        TableColumn(Cell("Actual", "predicted across"), labels),
        *(TableColumn(c.title, map(_tally, c.rows, c.shares)) for c in columns),
        notes=[f"Rows{' without their weights' * weighted}, and {shares}."],
    )
    legend = [Key("Correct", BLUE, "square"), Key("Mistaken", ORANGE, "square")]
    return Figure(
        "Confusion matrix",
        f"{reading} From {rows}.",
        chart,
        table,
        legend,
        dense=dense,
        scrolls=dense,
        key="confusion-matrix",
        detail=detail,
    )


def _whole_percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _tally(rows: int, share: float) -> str:
    return f"{rows:,} ({_whole_percent(share)})" if rows else "0"


def _brief(rows: int) -> str:
    return str(rows) if rows < 10_000 else f"{rows / 1000:.0f}k"
