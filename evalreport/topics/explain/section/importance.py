"""Which columns a model relies on."""

from collections.abc import Iterable, Iterator

from evalreport.report.blocks import Blocks, Grid, Only, Paragraph
from evalreport.report.charts.kinds import BLUE, ORANGE, DotChart, HeatmapChart, IntervalRow, Tile
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import score_span, span
from evalreport.report.prose import metric_name, rivals
from evalreport.report.text import distinct
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.explain import Importance
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count

MOST_DRAWN = 20
MOST_LISTED = 30
CORRELATED = (
    "Correlated columns stand in for each other, so each can look unimportant. "
    "This is what a model uses, not what causes the target."
)


def _places(losses: Iterable[float]) -> int:
    """Decimals for three figures of the greatest loss, or two where it starts with 5 or more."""
    return decimals(2 * max(map(abs, losses)))


def _cut(total: int) -> tuple[str, list[str]]:
    """What the caption and the table say of the columns that they leave out."""
    drawn = f" The top {MOST_DRAWN} of {total:,} are drawn." if total > MOST_DRAWN else ""
    listed = f"These are the top {MOST_LISTED} of {total:,}; results.json has them all."
    return drawn, [listed] if total > MOST_LISTED else []


def _losses(view: DatasetView, model: str) -> dict[str, float]:
    importance = view.dataset.models[model].importance
    columns = importance.columns if importance and model != BASELINE else []
    return {c.column: c.loss for c in columns if c.loss is not None}


def of_model(view: DatasetView, model: str) -> Blocks:
    importance = view.dataset.models[model].importance
    if importance:
        yield from _ranges(view, model, importance)
        yield Paragraph(importance.reason or "", "small")


def _ranges(view: DatasetView, model: str, importance: Importance) -> Blocks:
    """A figure of each column's loss and its spread, or in Markdown its table."""
    losses = _losses(view, model)
    if not losses:
        return
    places, metric = _places(losses.values()), view.metric_title(importance.metric)
    columns = [column for column in importance.columns if column.column in losses]
    drawn, dots = columns[:MOST_DRAWN], []
    intervals = any(column.low is not None for column in columns)
    for column in drawn:
        loss, spread, (low, high) = losses[column.column], column.spread, (column.low, column.high)
        text, tip = number(loss, places), with_interval(loss, low, high, places=places)
        if not intervals and spread is not None:
            low, high, tip = loss - spread, loss + spread, f"{text} ± {number(spread, places)}"
        tip = f"{column.column}: {tip}"
        dots.append(IntervalRow(column.column, loss, text, tip, view.colours[model], low, high))
    listed = columns[:MOST_LISTED]
    cut, notes = _cut(len(columns))
    worse = Cell("Worse by", f"{view.level} interval" if intervals else "")
    table = Table.of(
        TableColumn("Column", [c.column for c in listed]),
        TableColumn(
            worse, [Cell(number(c.loss, places), score_span(c.low, c.high, places)) for c in listed]
        ),
        TableColumn("Std. dev.", [number(c.spread, places) for c in listed]),
        TableColumn("Range", [span(c.least, c.most, places) for c in listed]),
        notes=notes,
    )
    source = (
        f"From {count(importance.rows, 'test row')}, shuffled {count(importance.shuffles, 'time')}."
    )
    bars = (
        f"with its {view.level} interval"
        if intervals
        else "± one standard deviation over splits and shuffles"
    )
    caption = (
        f"How much worse the score gets when one column is shuffled, {bars}. "
        f"{source}{cut} {CORRELATED}"
    )
    chart = DotChart(dots, f"{metric}: worse by", reference=0)
    yield Grid(
        [Figure("Permutation importance", caption, chart, table, key="permutation-importance")]
    )
    lead = f"{metric} gets this much worse when one column is shuffled. {source} {CORRELATED}"
    yield Only("markdown", [Paragraph(lead), table])


def of_dataset(view: DatasetView) -> Blocks:
    every = {model: _losses(view, model) for model in view.leaderboard}
    models = {model: losses for model, losses in every.items() if losses}
    if not models:
        return
    greatest: dict[str, float] = {}
    for losses in models.values():
        greatest |= {name: max(x, greatest.get(name, x)) for name, x in losses.items()}
    features = sorted(greatest, key=lambda name: -greatest[name])
    drawn = features[:MOST_DRAWN]
    values = [x for losses in models.values() for x in losses.values()]
    places, scale = _places(values), max(map(abs, values)) or 1
    brief = max(places - 1, 0)
    labels = [view.label(model) for model in models]
    sides, heads = distinct(drawn, 30), distinct(labels, 30)
    tiles = [
        Tile(
            row=i,
            column=j,
            colour=BLUE if round(loss, brief) >= 0 else ORANGE,
            strength=round(abs(loss) / scale, 2),
            text=number(loss, brief) if len(models) <= 10 else "",
            tip=f"{sides[i]}, {heads[j]}: {number(loss, places)}",
            series=labels[j],
        )
        for i, feature in enumerate(drawn)
        for j, losses in enumerate(models.values())
        if (loss := losses.get(feature)) is not None
    ]
    legend = [Key("Worse when shuffled", BLUE, "square")]
    if any(tile.colour == ORANGE for tile in tiles):
        legend.append(Key("Better", ORANGE, "square"))
    dense = len(models) > 5
    chart = HeatmapChart(tiles, drawn, labels, dense)
    listed = features[:MOST_LISTED]
    cut, notes = _cut(len(features))
    caption = (
        "How much worse each model's primary score gets on test rows when one column is shuffled; "
        "the cards show the spread."
    )
    if len(tiles) < len(drawn) * len(models):
        caption += " A blank is a column that the model does not have."
    caption += f"{cut} {CORRELATED}"
    table = Table.of(
        TableColumn("Column", listed),
        *(
            TableColumn(label, [number(losses.get(feature), places) for feature in listed])
            for label, losses in zip(labels, models.values(), strict=True)
        ),
        notes=notes,
    )
    yield Grid(
        [
            Figure(
                "Permutation importance",
                caption,
                chart,
                table,
                legend,
                dense=dense,
                scrolls=dense,
                key="permutation-importance",
            )
        ]
    )


def methods(view: DatasetView) -> Iterator[str]:
    measured = (model.importance for _, model in rivals(view))
    importance = next((entry for entry in measured if entry and entry.columns), None)
    if importance:
        yield (
            f"A feature's importance is the loss in {metric_name(view, importance.metric)} when it "
            f"is permuted among test rows (Breiman, 2001), {count(importance.shuffles, 'time')} "
            "in a split."
        )
