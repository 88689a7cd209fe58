"""Where a model goes wrong: by class, or by the size of its residuals."""

from collections import Counter

from evalreport.report.drawing import Chart
from evalreport.report.figures.data import bin_names, histogram
from evalreport.report.figures.parts import Cell, Figure, Key, Shade, Table
from evalreport.report.figures.subject import Subject
from evalreport.report.text import count, distinct, percent, shorten
from evalreport.results.models import ClassScores, Density
from evalreport.results.rounding import number

MOST_CLASSES = 30
MOST_CELLS = 400
# Past this many cells, tooltips are brief, or they would be most of the page's weight.
CROWDED = 300
RIGHT = "var(--positive)"
WRONG = "var(--negative)"


def class_report(subject: Subject, model: str) -> Table | None:
    report = subject.dataset.models[model].class_report
    if report is None:
        return None

    def row(name: Cell, scores: ClassScores) -> list[Cell | str]:
        values = (scores.precision, scores.recall, scores.f1)
        return [name, *(number(value, 3) for value in values), count(scores.support)]

    positive = subject.dataset.positive
    rows = [row(Cell(c.label, "positive class" * (c.label == positive)), c) for c in report.classes]
    rows.append(row(Cell("Macro average", style="total"), report.macro))
    rows.append(row(Cell("Weighted average", style="total"), report.weighted))
    note = f"From {subject.counted_rows}."
    if not subject.one_split:
        note += " These can differ a little from the scores above, which cover every split."
    return Table(["Class", "Precision", "Recall", "F1", "Rows"], rows, notes=[note])


def confusion(subject: Subject, model: str) -> Figure | None:
    report, classes = subject.dataset.models[model].class_report, subject.dataset.classes
    if report is None or not classes:
        return None
    matrix = report.confusion
    totals = [sum(row) for row in matrix]
    right = sum(row[i] for i, row in enumerate(matrix))
    caption = (
        f"{right:,} of {count(sum(totals), 'row')} are on the diagonal, predicted correctly. "
        f"Shading is the share of the actual class. From {subject.counted_rows}."
    )
    by_errors = sorted(range(len(classes)), key=lambda i: matrix[i][i] - totals[i])
    shown = sorted(by_errors[:MOST_CLASSES])
    if len(shown) < len(classes):
        caption += f" Only the {MOST_CLASSES} classes with most errors are shown; see results.json."
    dense = len(shown) > (10 if max(len(classes[i]) for i in shown) <= 6 else 6)
    crowded = sum(matrix[i][j] > 0 for i in shown for j in shown) > CROWDED
    names = distinct([classes[i] for i in shown], 18 if crowded else 60)
    cells = []
    for row, i in enumerate(shown):
        for column, j in enumerate(shown):
            if rows := matrix[i][j]:
                share = rows / totals[i]
                tip = f"Actual {names[row]}, predicted {names[column]}: {rows:,}"
                cells.append(
                    Shade(
                        row=row,
                        column=column,
                        colour=RIGHT if i == j else WRONG,
                        strength=round(share**0.5, 2),
                        text=_brief(rows) if len(shown) > 3 else f"{rows:,}",
                        tip=tip if crowded else f"{tip} ({percent(share)} of the class)",
                    )
                )
    labels = distinct([classes[i] for i in shown], 18 if dense else 16)
    chart = Chart.of(
        "heatmap",
        cells=cells,
        rows=labels,
        columns=labels,
        row_title="Actual",
        column_title="Predicted",
        dense=dense,
    )
    table = Table(
        [Cell("Actual", "predicted across"), *(classes[j] for j in shown)],
        [[classes[i], *(count(matrix[i][j]) for j in shown)] for i in shown],
    )
    legend = [Key("Correct", RIGHT, "square"), Key("Mistaken", WRONG, "square")]
    return Figure("Confusion matrix", caption, chart, table, legend=legend, dense=dense)


def _brief(rows: int) -> str:
    return str(rows) if rows < 10_000 else f"{rows / 1000:.0f}k"


def _coarser(grid: Density) -> Density:
    """Merge cells two by two. The last edge stays, so an odd bin stands alone."""
    merged: Counter[tuple[int, int]] = Counter()
    for i, j, rows in grid.cells:
        merged[i // 2, j // 2] += rows
    return Density(
        x_edges=[*grid.x_edges[:-1:2], grid.x_edges[-1]],
        y_edges=[*grid.y_edges[:-1:2], grid.y_edges[-1]],
        cells=[(i, j, rows) for (i, j), rows in merged.items()],
    )


def _density(
    grid: Density, x_title: str, y_title: str, fill: str, guide: list[tuple[float, float]]
) -> tuple[Chart, Table]:
    while len(grid.cells) > MOST_CELLS:
        grid = _coarser(grid)
    xs, ys = bin_names(grid.x_edges), bin_names(grid.y_edges)
    cells = [
        {
            "x": grid.x_edges[i],
            "x_end": grid.x_edges[i + 1],
            "y": grid.y_edges[j],
            "y_end": grid.y_edges[j + 1],
            "rows": rows,
            "tip": f"{count(rows, 'row')}: {xs[i]}, {ys[j]}",
        }
        for i, j, rows in grid.cells
    ]
    line = [{"x": x, "y": y} for x, y in guide]
    chart = Chart.of(
        "density", cells=cells, guide=line, x_title=x_title, y_title=y_title, fill=fill
    )
    counts = {(i, j): count(rows) for i, j, rows in grid.cells}
    across, down = sorted({i for i, _ in counts}), sorted({j for _, j in counts}, reverse=True)
    table = Table(
        [Cell(y_title, f"{x_title} across"), *(xs[i] for i in across)],
        [[ys[j], *(counts.get((i, j), "") for i in across)] for j in down],
    )
    return chart, table


def residuals(subject: Subject, model: str) -> list[Figure]:
    found = subject.dataset.models[model].residuals
    if found is None or not found.predicted_by_actual.cells:
        return []
    fill, target = subject.colours[model], shorten(subject.dataset.target, 28)
    source = f"From {subject.counted_rows}."
    fit, left = found.predicted_by_actual, found.residual_by_predicted
    diagonal = [(x, x) for x in (fit.x_edges[0], fit.x_edges[-1])]
    level = [(x, 0.0) for x in (left.x_edges[0], left.x_edges[-1])]
    return [
        Figure(
            "Predicted against actual",
            f"Perfect predictions lie on the dashed line. Stronger cells hold more rows. {source}",
            *_density(fit, f"Actual {target}", f"Predicted {target}", fill, diagonal),
        ),
        Figure(
            "Residuals against predicted",
            "A residual is actual minus predicted. An even band round zero is healthy; a curve or "
            f"a funnel is a pattern that the model misses. {source}",
            *_density(left, f"Predicted {target}", "Residual", fill, level),
        ),
        histogram(
            "Residuals",
            f"Right of zero, the model predicted too little; left of it, too much. {source}",
            found.histogram,
            "Actual minus predicted",
            fill,
        ),
    ]
