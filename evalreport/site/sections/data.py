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
    Paragraph,
    Styled,
    Text,
)
from evalreport.report.charts.kinds import DATA, HistogramChart
from evalreport.report.figures import Cell, Figure, Table, TableColumn, folded
from evalreport.report.formats import span
from evalreport.report.view import DatasetView
from evalreport.results.datasets import ColumnSummary
from evalreport.results.mistakes import Histogram
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined, percent

MOST_COLUMNS = 500
MOST_READINGS_OPEN = 6


def of_dataset(view: DatasetView) -> Blocks:
    yield Authored(view.dataset.description)
    yield Paragraph(" ".join(filter(None, [_rows(view), _left_out(view), _features(view)])))
    yield _readings(view)
    yield _source(view)
    yield _target(view)
    if view.dataset.data.columns:
        title, key = "Column types and missing values", "column-types-and-missing-values"
        yield folded(title, [_columns(view)], key=key)
    correlations = _correlations(view)
    if correlations:
        yield Details(correlations.title, [correlations])


def _rows(view: DatasetView) -> str:
    """A sentence on the number of rows, and on what they have for a target."""
    dataset, counts = view.dataset, view.dataset.data.class_counts
    rows = "One score for each model" if dataset.has_one_score else count(dataset.rows, view.row)
    is_named = not dataset.graded and dataset.target != "target"
    opening = f"{rows}, with the target “{dataset.target}”" if is_named else rows
    if not counts or not dataset.classes:
        return f"{opening}."
    if dataset.positive and len(counts) == 2:
        positives = counts[dataset.classes.index(dataset.positive)]
        # With weights, the share that the scores rest on is another one.
        share = "" if dataset.weights else f" ({percent(positives / sum(counts))})"
        verb = "is" if positives == 1 else "are"
        return f"{opening}: {positives:,}{share} {verb} “{view.positive}”."
    sizes = count(max(counts), "row")
    sizes = f"{sizes} each" if min(counts) == max(counts) else f"{min(counts):,} to {sizes}"
    return f"{opening}: {count(len(counts), 'class', 'classes')} of {sizes}."


def _left_out(view: DatasetView) -> str:
    dropped = view.dataset.data.rows_without_target
    return f"That leaves out {count(dropped, 'row')} with no target." if dropped else ""


def _features(view: DatasetView) -> str:
    columns = view.dataset.data.columns
    if not columns:
        return ""
    gaps = sum(column.missing > 0 for column in columns)
    missing = f"with values missing in {gaps:,}" if gaps else "with no value missing"
    return f"{count(len(columns), 'feature')}, {missing}."


def _source(view: DatasetView) -> Details:
    dataset = view.dataset
    credits = {"Source": dataset.source, "Licence": dataset.license, "Citation": dataset.citation}
    facts = [
        Fact("Dataset", [f"{view.title} ", Styled(f"({dataset.origin})", "quiet")]),
        *(Fact(name, Authored(text)) for name, text in credits.items() if text),
    ]
    inside = [name for name, text in credits.items() if text or name == "Source"]
    return Details(joined(inside, "").capitalize(), [Facts(facts)])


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
    chart = HistogramChart(bins, tips, axis, fill, reference=reference)
    if bins.knee:
        caption += " The axis is logarithmic away from zero."
    start, end = (number(bins.edges[i], _edge_places(bins.edges)) for i in (0, -1))
    below = [(f"below {start}", bins.below)] if bins.below else []
    above = [(f"above {end}", bins.above)] if bins.above else []
    beyond = [f"{count(rows, 'row')} {name}" for name, rows in below + above]
    if beyond:
        caption += f" Off this scale: {' and '.join(beyond)}."
    names, sizes = zip(*below, *counted, *above, strict=True)
    table = Table.of(TableColumn(axis, names), TableColumn("Rows", map(count, sizes)))
    return Figure(title, caption, chart, table, key=key)


def _target(view: DatasetView) -> Details | None:
    dataset = view.dataset
    bins, counts = dataset.data.target_histogram, dataset.data.class_counts
    if bins:
        caption = f"From all {count(dataset.rows, 'row')}."
        spread = histogram("the-target", "The target", caption, bins, dataset.target, DATA)
        return Details("How the target is spread", [Grid([spread])])
    if not counts:
        return None
    table = Table.of(
        TableColumn("Class", map(view.class_title, dataset.classes or ())),
        TableColumn("Rows", map(count, counts)),
        TableColumn("Share of rows", [percent(rows / sum(counts)) for rows in counts]),
        key="rows-by-class",
        title="Rows by class",
    )
    return Details(table.title, [table])


def _correlations(view: DatasetView) -> Table | None:
    dataset, correlations = view.dataset, view.dataset.data.correlations
    if not correlations or not correlations.features:
        return None
    note = "The correlation, from −1 to 1, between each feature and the target, over all rows"
    note += " but the final test set." if dataset.split.final_test_size else "."
    heads = correlations.targets
    if dataset.classes:
        heads = [*map(view.class_title, heads)]
        note += (
            " The target counts as 1 for the class that heads the column, and as 0 for any other."
        )
        if 1 < len(heads) < len(dataset.classes):
            note += f" Only the {len(heads)} commonest classes are listed."
    note += " A correlation near ±1 can be a sign of a leak."
    if correlations.total > len(correlations.features):
        note += f" These are the strongest {len(correlations.features)} of {correlations.total:,}."
    return Table.of(
        TableColumn("Feature", correlations.features),
        *(
            TableColumn(head, [number(row[j], 2) for row in correlations.values])
            for j, head in enumerate(heads)
        ),
        notes=[note],
        key="correlation-with-the-target",
        title="Correlation with the target",
    )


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
