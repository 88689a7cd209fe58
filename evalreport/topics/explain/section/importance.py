"""Which columns a model relies on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evalreport.report.blocks import Blocks, Grid, Only, Paragraph
from evalreport.report.charts.kinds import BLUE, ORANGE, DotChart, HeatmapChart, IntervalRow, Tile
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import score_span, span
from evalreport.report.prose import metric_name, rivals
from evalreport.report.text import distinct
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.explain import ColumnImportance, Importance
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.wording import count, joined

MOST_ON_CARD = 5
MOST_IN_HEATMAP = 10
MOST_LISTED = 30
_CORRELATED = "Correlated columns can hide each other."
_NOT_CAUSES = "This is what a model uses, not what causes the target."


def _places(losses: Iterable[float]) -> int:
    """Decimals for three figures of the greatest loss, or two where it starts with 5 or more."""
    return decimals(2 * max(map(abs, losses)))


def _cut(total: int, most: int) -> tuple[str, list[str]]:
    """What the caption and the table say of the columns that they leave out."""
    drawn = f" The top {most} of {total:,}." if total > most else ""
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


def _costliest(columns: Sequence[ColumnImportance], metric: str, places: int) -> str:
    """A sentence on the first of the `columns`, which are in order of their loss."""
    top = columns[0]
    loss = top.loss or 0.0
    if round(loss, places) <= 0:
        return f"Shuffling any one column leaves {metric} no worse."
    amount = with_interval(loss, top.low, top.high, places=places)
    most = " most," if len(columns) > 1 else ""
    text = f"Shuffling “{top.column}” worsens {metric}{most} by {amount}"
    if top.low is not None and top.low <= 0:
        return f"{text}, which may be chance."
    least = round(loss if top.low is None else top.low, places)
    if len(columns) > 1 and round(columns[1].loss or 0.0, places) >= least:
        return f"{text}; “{columns[1].column}” is close."
    return f"{text}."


def _ranges(view: DatasetView, model: str, importance: Importance) -> Blocks:
    """A figure of each column's loss and its spread, or in Markdown its table."""
    losses = _losses(view, model)
    if not losses:
        return
    places, metric = _places(losses.values()), view.metric_title(importance.metric)
    columns = [column for column in importance.columns if column.column in losses]
    drawn, dots = columns[:MOST_ON_CARD], []
    intervals = any(column.low is not None for column in columns)
    for column in drawn:
        loss, spread, (low, high) = losses[column.column], column.spread, (column.low, column.high)
        text, tip = number(loss, places), with_interval(loss, low, high, places=places)
        if not intervals and spread is not None:
            low, high, tip = loss - spread, loss + spread, f"{text} ± {number(spread, places)}"
        tip = f"{column.column}: {tip}"
        dots.append(IntervalRow(column.column, loss, text, tip, view.colours[model], low, high))
    listed = columns[:MOST_LISTED]
    cut, notes = _cut(len(columns), MOST_ON_CARD)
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
    bars = view.intervals() if intervals else "± one standard deviation"
    yield Paragraph(_costliest(columns, view.dataset.metrics[importance.metric].spoken, places))
    figure = Figure(
        "Permutation importance",
        f"On test rows, with {bars}.{cut} {_CORRELATED}",
        DotChart(dots, f"{metric}: worse by", reference=0),
        table,
        key="permutation-importance",
        detail=f"How much worse the score gets when one column is shuffled. {source} {_NOT_CAUSES}",
    )
    yield Grid([figure])
    yield Only("markdown", [table, Paragraph(f"{figure.detail} {_CORRELATED}")])


def _costliest_on_average(models: Mapping[str, Mapping[str, float]], places: int) -> str:
    """A sentence on the two columns whose shuffling costs most. A lacking one costs 0."""
    names = dict.fromkeys(name for losses in models.values() for name in losses)
    means = {
        name: round(sum(losses.get(name, 0) for losses in models.values()) / len(models), places)
        for name in names
    }
    costly = sorted((name for name in names if means[name] > 0), key=lambda name: -means[name])
    opening = "On average over the models, shuffling" if len(models) > 1 else "Shuffling"
    if not costly:
        return f"{opening} any one column leaves the score no worse."
    tied = [f"“{name}”" for name in costly if means[name] == means[costly[0]]]
    after = f", and then “{costly[1]}”" if len(tied) == 1 < len(costly) else ""
    return f"{opening} {joined(tied, 'columns', 'or')} costs most{after}."


def of_dataset(view: DatasetView) -> Blocks:
    every = {model: _losses(view, model) for model in view.leaderboard}
    models = {model: losses for model, losses in every.items() if losses}
    if not models:
        return
    greatest: dict[str, float] = {}
    for losses in models.values():
        greatest |= {name: max(x, greatest.get(name, x)) for name, x in losses.items()}
    features = sorted(greatest, key=lambda name: -greatest[name])
    drawn = features[:MOST_IN_HEATMAP]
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
    cut, notes = _cut(len(features), MOST_IN_HEATMAP)
    metric = view.dataset.metrics[view.dataset.primary_metric].spoken
    caption = (
        f"How much worse {metric} gets on test rows when a column is shuffled.{cut} {_CORRELATED}"
    )
    detail = f"The cards show the spread. {_NOT_CAUSES}"
    if len(tiles) < len(drawn) * len(models):
        detail += " A blank is a column that the model does not have."
    yield Paragraph(_costliest_on_average(models, places))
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
                detail=detail,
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
