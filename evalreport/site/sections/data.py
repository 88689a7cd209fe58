"""The dataset itself: its target, its columns, and how they relate."""

from collections.abc import Sequence
from itertools import pairwise

from evalreport.report.blocks import (
    Authored,
    Blocks,
    Bullets,
    Details,
    Fact,
    Facts,
    Grid,
    Only,
    Styled,
    Text,
)
from evalreport.report.charts import kinds
from evalreport.report.charts.kinds import BLUE, DATA, ORANGE, Item, Tile
from evalreport.report.figures import Cell, Figure, Table, TableColumn, folded
from evalreport.report.formats import span
from evalreport.report.text import distinct
from evalreport.report.view import DatasetView
from evalreport.results.datasets import ColumnSummary
from evalreport.results.mistakes import Histogram
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, percent

MOST_BARS = 30
MOST_COLUMNS = 500
MOST_IN_VIEW = 12
MOST_READINGS_OPEN = 6


def of_dataset(view: DatasetView) -> Blocks:
    dataset, rows = view.dataset, count(view.dataset.rows)
    dropped = dataset.data.rows_without_target
    if dropped:
        rows += f", after leaving out {count(dropped)} with no target"
    credits = {"Source": dataset.source, "Licence": dataset.license, "Citation": dataset.citation}
    facts = [
        Fact("Dataset", [f"{view.title} ", Styled(f"({dataset.origin})", "quiet")]),
        Fact("Target", dataset.target),
        Fact(f"{view.row.capitalize()}s", rows),
        Fact("Columns", None if dataset.graded else _column_summary(view)),
        *(Fact(name, Authored(text)) for name, text in credits.items() if text),
    ]
    yield Authored(dataset.description)
    yield Facts(facts)
    yield _readings(view)
    yield Grid([_target(view), _correlations(view)])
    if dataset.data.columns:
        short = len(dataset.data.columns) <= MOST_IN_VIEW
        title, key = "Column types and missing values", "column-types-and-missing-values"
        yield folded(title, [_columns(view)], key=key, open=short)


def _readings(view: DatasetView) -> Details:
    lines: list[Text] = [
        [view.link(reading.model), f": {reading.text}"] if reading.model else reading.text
        for reading in view.dataset.readings
    ]
    return Details("How the data was read", [Bullets(lines)], open=len(lines) <= MOST_READINGS_OPEN)


def of_model(view: DatasetView, model: str) -> Blocks:
    """The data in brief, for a card that is read away from the study's page."""
    dataset = view.dataset
    facts = [
        Fact(f"{view.row.capitalize()}s", count(dataset.rows)),
        Fact("Target", dataset.target),
        Fact("Weighted by", dataset.weights.column if dataset.weights else None),
        Fact("Splits", None if dataset.graded else dataset.split.description),
        Fact("Licence", dataset.license),
        Fact("Source", Authored(dataset.source) if dataset.source else dataset.origin),
        Fact("Citation", Authored(dataset.citation) if dataset.citation else None),
    ]
    yield Only("markdown", [Facts(facts)])


def _edge_places(edges: Sequence[float]) -> int:
    return decimals(edges[0], 0, min(end - start for start, end in pairwise(edges)))


def bin_names(edges: Sequence[float]) -> list[str]:
    places = _edge_places(edges)
    return [span(start, end, places) for start, end in pairwise(edges)]


def histogram(
    key: str,
    title: str,
    caption: str,
    bins: Histogram,
    axis: str,
    fill: str,
    reference: float | None = None,
) -> Figure:
    counted = list(zip(bin_names(bins.edges), bins.counts, strict=True))
    tips = [f"{name}: {count(rows, 'row')}" for name, rows in counted]
    chart = kinds.HistogramChart(bins, tips, axis, fill, reference=reference)
    if bins.knee:
        caption += " The axis is logarithmic away from zero, so bins widen outwards."
    start, end = (number(bins.edges[i], _edge_places(bins.edges)) for i in (0, -1))
    below = [(f"below {start}", bins.below)] if bins.below else []
    above = [(f"above {end}", bins.above)] if bins.above else []
    beyond = [f"{count(rows, 'row')} {name}" for name, rows in below + above]
    if beyond:
        caption += f" Off this scale: {' and '.join(beyond)}."
    names, sizes = zip(*below, *counted, *above, strict=True)
    table = Table.of(TableColumn(axis, names), TableColumn("Rows", map(count, sizes)))
    return Figure(title, caption, chart, table, key=key)


def _target(view: DatasetView) -> Figure | None:
    dataset = view.dataset
    rows = count(dataset.rows, "row")
    bins = dataset.data.target_histogram
    if bins:
        caption = f"The spread of the target over all {rows}. A long tail makes errors noisy."
        return histogram("the-target", "The target", caption, bins, dataset.target, DATA)
    counts = dataset.data.class_counts
    if not counts:
        return None
    titles = map(view.class_title, dataset.classes or ())
    classes = [(c, n, percent(n / sum(counts))) for c, n in zip(titles, counts, strict=True)]
    caption = f"Classes of “{dataset.target}” over all {rows}. A rare class has noisier scores."
    drawn = classes
    if len(classes) > MOST_BARS:
        drawn = sorted(classes, key=lambda item: -item[1])[:MOST_BARS]
        caption += f" The {MOST_BARS} commonest are drawn; the table has all {len(classes)}."
    bars = [
        Item(c, n, f"{n:,} · {share}", f"{c}: {count(n, 'row')}", DATA) for c, n, share in drawn
    ]
    names, _, shares = zip(*classes, strict=True)
    table = Table.of(
        TableColumn("Class", names),
        TableColumn("Rows", map(count, counts)),
        TableColumn("Share", shares),
    )
    return Figure("Rows by class", caption, kinds.BarChart(bars), table, key="rows-by-class")


def _correlations(view: DatasetView) -> Figure | None:
    correlations = view.dataset.data.correlations
    if not correlations or not correlations.features:
        return None
    heads, dense = (
        [view.class_title(label) for label in correlations.targets],
        len(correlations.targets) > 5,
    )
    features, names = distinct(correlations.features, 40), distinct(heads, 40)
    tiles = [
        Tile(
            row=i,
            column=j,
            colour=BLUE if r >= 0 else ORANGE,
            strength=round(abs(r), 2),
            text=number(r, 2) if len(correlations.targets) <= 12 else "−" if r <= -0.005 else "",
            tip=f"{feature}, {name}: {number(r, 2)}",
        )
        for i, (feature, values) in enumerate(zip(features, correlations.values, strict=True))
        for j, (name, r) in enumerate(zip(names, values, strict=True))
        if r is not None
    ]
    if not tiles:
        return None
    caption = "Pearson's r between each feature and the target, over all rows"
    if view.dataset.split.final_test_size:
        caption += " but the final test set"
    caption += ", each class against the rest." if len(correlations.targets) > 1 else "."
    caption += " Blue is positive and orange negative; r near ±1 can be a sign of a leak."
    if correlations.total > len(correlations.features):
        caption += (
            f" These are the strongest {len(correlations.features)} of {correlations.total:,}."
        )
    if correlations.targets == [view.dataset.positive]:
        heads = [f"{view.dataset.target} = {view.positive}"]
    chart = kinds.HeatmapChart(tiles, correlations.features, heads, dense)
    table = Table.of(
        TableColumn("Feature", correlations.features),
        *(
            TableColumn(head, [number(row[j], 2) for row in correlations.values])
            for j, head in enumerate(heads)
        ),
    )
    return Figure(
        "Correlation with the target",
        caption,
        chart,
        table,
        dense=dense,
        key="correlation-with-the-target",
    )


def _column_summary(view: DatasetView) -> str:
    columns = view.dataset.data.columns
    numbers = sum(column.kind == "number" for column in columns)
    types = [(numbers, "numeric"), (len(columns) - numbers, "categorical")]
    gaps = sum(column.missing > 0 for column in columns)
    missing = f"Values are missing in {gaps:,} of them." if gaps else "No value is missing."
    listed = " and ".join(f"{'all' if n == len(columns) else count(n)} {k}" for n, k in types if n)
    return f"{count(len(columns), 'feature')}, {listed}. {missing}" if columns else "No features."


def _columns(view: DatasetView) -> Table:
    dataset = view.dataset
    listed = dataset.data.columns[:MOST_COLUMNS]

    def missing(column: ColumnSummary) -> Cell:
        if not column.missing:
            return Cell("0", style="quiet")
        return Cell(
            f"{column.missing:,} ({percent(column.missing / dataset.rows)})", style="strong"
        )

    def moment(column: ColumnSummary, value: float | None) -> str:
        return "" if value is None else number(value, decimals(column.std or column.mean))

    cut = len(dataset.data.columns) > MOST_COLUMNS
    return Table.of(
        TableColumn("Column", [column.name for column in listed]),
        TableColumn("Type", [column.kind for column in listed], prose=True),
        TableColumn("Missing", map(missing, listed)),
        TableColumn("Distinct", [count(column.distinct) for column in listed]),
        TableColumn("Mean", [moment(column, column.mean) for column in listed]),
        TableColumn("Std. dev.", [moment(column, column.std) for column in listed]),
        notes=[f"These are the first {MOST_COLUMNS}; results.json has them all."] if cut else [],
    )
