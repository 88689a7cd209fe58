"""How models do on parts of the data. Slices keep their own order: they are never ranked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from evalreport.report.blocks import Block, Blocks, Box, Details, Grid, Only, Subheading
from evalreport.report.charts.kinds import GREY, MUTED, DotChart, IntervalRow
from evalreport.report.figures import (
    Cell,
    Figure,
    Key,
    NotedCell,
    Table,
    TableColumn,
    for_export,
    introduced,
    titled,
)
from evalreport.report.scores import score_cell
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.rounding import number, with_interval
from evalreport.results.scores import Score
from evalreport.results.slices import Slice, Slices
from evalreport.results.wording import count
from evalreport.topics.slices import judging
from evalreport.topics.slices.section import rates, weakest
from evalreport.topics.slices.section.cells import names, score_places, size, slices_of

MOST_DRAWN = 20
_MOST_COLUMNS_IN_VIEW = 4
_MOST_MODELS_IN_VIEW = 5


def of_dataset(view: DatasetView) -> Blocks:
    columns = _by_column(view, view.internal)
    if not columns:
        return
    model = view.chosen[0]
    in_view = _in_view(view, model, [next(iter(models.values())) for models in columns.values()])
    foremost = view.foremost(_MOST_MODELS_IN_VIEW)
    shown: list[Block | None] = []
    hidden: list[Block | None] = []
    for column, models in columns.items():
        title = column if len(columns) > 1 else ""
        whole = Box("sliced", [_across_models(view, view.internal, models, title)])
        few = {name: sliced for name, sliced in models.items() if name in foremost}
        if column not in in_view or not few:
            hidden.append(Details(f"By {column}", [whole]))
        elif len(few) == len(models):
            shown.append(whole)
        else:
            table = _across_models(view, view.internal, few, f"{column}, the leading models")
            shown.append(Box("sliced", [table]))
            hidden.append(Details(f"Every model by {column}", [whole]))
    lead = weakest.of_dataset(view) or f"{view.label(model)} has no scores on slices."
    yield from introduced(lead, [*shown, *hidden])


def of_model(view: DatasetView, model: str) -> Blocks:
    columns = slices_of(view.internal, model)
    if not columns:
        return
    in_view = _in_view(view, model, columns)
    figures: list[Block | None] = []
    hidden: list[Block | None] = []
    for sliced in columns:
        table = _scores(view, view.internal, model, sliced)
        named = replace(table, title=_title(view, sliced), key=f"{view.metric}-by-{sliced.column}")
        if sliced.column in in_view:
            figure = _figure(view, model, sliced, table)
            figures.append(Only("markdown", [Subheading(f"By {sliced.column}"), table]))
            figures.append(figure or Only("html", [Box("half", titled(named))]))
        else:
            hidden.append(Details(named.title, [named]))
        if not sliced.has_fairness:
            inside = [rates.table(view, view.internal, sliced), rates.gaps(view, sliced)]
            hidden.append(Details(f"Rates of predictions and mistakes by {sliced.column}", inside))
    yield from introduced(weakest.answer(view, model, "It"), [Grid(figures), *hidden])


def of_cohort(view: DatasetView, test_set: TestSetView) -> Blocks:
    """A table for each column, with its slices down the side and the models across."""
    columns = _by_column(view, test_set)
    for column, models in columns.items():
        title = column if len(columns) > 1 else ""
        yield Box("sliced", [_across_models(view, test_set, models, title)])


def tables_of_model(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    """One model's slices on the final test set or an external set, as tables without figures."""
    columns = slices_of(test_set, model)
    for sliced in columns:
        scores = _scores(view, test_set, model, sliced)
        shares = None if sliced.has_fairness else rates.table(view, test_set, sliced)
        if any(part.rates for part in sliced.slices):
            scores = replace(scores, title=view.metric)
        shares = shares and replace(shares, title="Rates", key="selection-rate")
        yield from for_export([scores, shares], group=sliced.column if len(columns) > 1 else "")


def _by_column(view: DatasetView, test_set: TestSetView) -> dict[str, dict[str, Slices]]:
    """The slices by column, and then by model."""
    columns: dict[str, dict[str, Slices]] = {}
    for model in view.leaderboard:
        for sliced in slices_of(test_set, model):
            columns.setdefault(sliced.column, {})[model] = sliced
    return columns


def _in_view(view: DatasetView, model: str, columns: Sequence[Slices]) -> list[str]:
    """The columns that are not folded: those with a weak slice, and then the single ones."""
    weak = [w.place.column for w in judging.weaknesses(view.dataset, model) if not w.place.cohort]
    single = [sliced.column for sliced in columns if not sliced.intersection]
    return list(dict.fromkeys([*weak, *single]))[:_MOST_COLUMNS_IN_VIEW] or [columns[0].column]


def _weak_labels(view: DatasetView, test_set: TestSetView, model: str, column: str) -> set[str]:
    places = (weakness.place for weakness in judging.weaknesses(view.dataset, model))
    return {p.label for p in places if (p.cohort, p.column) == (test_set.name, column)}


def _title(view: DatasetView, sliced: Slices) -> str:
    return f"{view.metric} by {sliced.column}"


def _cells(parts: Sequence[Slice], weak: Collection[str], places: int) -> Iterator[NotedCell]:
    for part in parts:
        score = Score(value=part.value, low=part.low, high=part.high, reason=part.reason)
        cell = score_cell(score, places, "quiet" if part.small else "")
        if part.label in weak:
            cell = replace(cell, detail=[*cell.detail, "; weaker"], style="strong")
        yield cell


def _baseline(view: DatasetView, parts: Sequence[Slice], places: int) -> TableColumn:
    return TableColumn(
        view.baseline_word, [Cell(number(p.baseline, places), style="quiet") for p in parts]
    )


def _note(view: DatasetView, test_set: TestSetView, sliced: Slices) -> str:
    text = f"{view.metric_axis} on {test_set.rows}"
    text += f", with {view.intervals(sliced.method)}." if sliced.method else "."
    small = any(part.small for part in sliced.slices)
    return f"{text} A small slice is not judged." if small else text


def _scores(view: DatasetView, test_set: TestSetView, model: str, sliced: Slices) -> Table:
    places, weak = (
        score_places(view, sliced.slices),
        _weak_labels(view, test_set, model, sliced.column),
    )
    return Table.of(
        names(view, sliced, sliced.slices),
        TableColumn(view.metric, _cells(sliced.slices, weak, places)),
        _baseline(view, sliced.slices, places) if view.baseline not in ("", model) else None,
        notes=[_note(view, test_set, sliced)],
    )


def _across_models(
    view: DatasetView, test_set: TestSetView, models: Mapping[str, Slices], title: str
) -> Table:
    # The chosen model sets the decimals, since the section's first sentence quotes it.
    first = models.get(view.chosen[0]) or next(iter(models.values()))
    places, columns = score_places(view, first.slices), [names(view, first, first.slices)]
    # A baseline that is one of the models has its column among theirs.
    if view.baseline not in ("", *models):
        columns.append(_baseline(view, first.slices, places))
    for model, sliced in models.items():
        weak = _weak_labels(view, test_set, model, sliced.column)
        columns.append(TableColumn(view.label(model), _cells(sliced.slices, weak, places)))
    return Table.of(*columns, notes=[_note(view, test_set, first)], title=title)


def _overall(view: DatasetView, model: str, sliced: Slices, places: int) -> str:
    """A sentence if the score pooled over all slices differs from the headline's, or ""."""
    score = view.dataset.primary(model)
    whole, headline = number(sliced.overall, places), number(score.value, places)
    if whole == headline or None in (sliced.overall, score.value):
        return ""
    parts = "repeats" if score.aggregation == "pooled" else "splits"
    return f" Scored together they give {whole}; the headline's {headline} is a mean over {parts}."


def _figure(view: DatasetView, model: str, sliced: Slices, table: Table) -> Figure | None:
    weak = _weak_labels(view, view.internal, model, sliced.column)
    scored = [part for part in sliced.slices if part.value is not None]
    kept = sorted(scored, key=lambda part: (part.label not in weak, -part.rows))[:MOST_DRAWN]
    drawn = [part for part in scored if part in kept]
    if not drawn:
        return None
    colour, places = view.colours[model], score_places(view, sliced.slices)
    caption = f"From {view.internal.rows}"
    caption += f", with {view.intervals(sliced.method)}." if sliced.method else "."
    if len(drawn) < len(sliced.slices):
        caption += f" {len(drawn)} of {len(sliced.slices)} slices are drawn."
    beside = "the baseline" if view.baseline not in ("", model) else "the other models"
    detail = f"Some slices are harder for any model, so read each beside {beside}."
    legend = [Key("This model", colour)]
    if any(part.small for part in drawn):
        legend.append(Key("Small slice, not judged", colour, "ring"))
    if any(part.baseline is not None for part in drawn):
        legend.append(Key(view.baseline_word, GREY, "tick"))
    if sliced.overall is not None:
        legend.append(Key(f"All these {view.row}s", MUTED, "dash"))
    dots = [_dot(view, part, colour, places, weak=part.label in weak) for part in drawn]
    return Figure(
        _title(view, sliced),
        caption,
        DotChart(dots, view.metric_axis, sliced.overall),
        table,
        legend=legend,
        key=f"{view.metric}-by-{sliced.column}",
        detail=detail + _overall(view, model, sliced, places),
    )


def _dot(view: DatasetView, part: Slice, colour: str, places: int, *, weak: bool) -> IntervalRow:
    assert part.value is not None
    score = with_interval(part.value, part.low, part.high, places=places)
    tip = f"{part.label}: {score}; {size(view, part)}"
    if part.baseline is not None:
        tip += f"; baseline {number(part.baseline, places)}"
    return IntervalRow(
        part.label,
        part.value,
        number(part.value, places),
        tip,
        colour,
        part.low,
        part.high,
        count(part.rows, view.row) + ("; weaker" if weak else ""),
        hollow=part.small,
        baseline=part.baseline,
    )
