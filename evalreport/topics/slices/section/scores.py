"""How models do on parts of the data. Slices keep their own order: they are never ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalreport.report.blocks import Blocks, Box, Bullets, Grid, Only, Paragraph, Subheading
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
from evalreport.report.formats import shared_places, span
from evalreport.report.scores import score_cell
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number, with_interval
from evalreport.results.scores import Score
from evalreport.results.slices import RATES, Gap, Share, Slice, Slices, too_few_text
from evalreport.results.wording import count

MOST_DRAWN = 20
SMALL = "A small slice is not ranked against the others."


def slices_of(test_set: TestSetView, model: str) -> list[Slices]:
    """A model's slices by column.

    The baseline has none: its scores appear in other models' slices.
    """
    return [] if model == BASELINE else test_set.evidence(model).slices


def _size(view: DatasetView, part: Slice) -> str:
    """A slice's row count as text, with the reason if it is too small to rank."""
    rows = count(part.rows, view.row)
    if not part.small:
        return rows
    why = part.small_because
    return f"{rows}, small" if why == too_few_text(rows) else f"{rows}, small: {why}"


def _places(view: DatasetView, parts: Sequence[Slice]) -> int:
    """Decimal places for slices' scores, never more than the overall score has."""
    places = shared_places(Score(value=p.value, low=p.low, high=p.high) for p in parts)
    return min(places, view.internal.places())


def _score(part: Slice, places: int) -> NotedCell:
    score = Score(value=part.value, low=part.low, high=part.high, reason=part.reason)
    return score_cell(score, places, "quiet" if part.small else "")


def _names(view: DatasetView, column: str, parts: Sequence[Slice]) -> TableColumn:
    return TableColumn(column, [Cell(part.label, _size(view, part)) for part in parts])


def _footnotes(view: DatasetView, sliced: Slices, method: str | None) -> list[str]:
    named = [f"{view.level} intervals: {view.method_title(method)}."] if method else []
    return [*named, SMALL] if any(part.small for part in sliced.slices) else named


def _overall(view: DatasetView, model: str, sliced: Slices, places: int) -> str:
    """A sentence if the score pooled over all slices differs from the headline's, or ""."""
    score = view.dataset.primary(model)
    whole, headline = number(sliced.overall, places), number(score.value, places)
    if whole == headline:
        return ""
    parts = "repeats" if score.aggregation == "pooled" else "splits"
    return f" Scored together they give {whole}; the headline's {headline} is a mean over {parts}."


def _figure(
    view: DatasetView, model: str, sliced: Slices, places: int, table: Table
) -> Figure | None:
    scored = [part for part in sliced.slices if part.value is not None]
    largest = sorted(scored, key=lambda part: -part.rows)[:MOST_DRAWN]
    drawn = [part for part in scored if part in largest]
    if not drawn:
        return None
    colour, dots = view.colours[model], []
    for part in drawn:
        assert part.value is not None
        text, ends = number(part.value, places), (part.low, part.high)
        tip = (
            f"{part.label}: {with_interval(part.value, *ends, places=places)}; {_size(view, part)}"
        )
        if part.baseline is not None:
            tip += f"; baseline {number(part.baseline, places)}"
        dot = IntervalRow(
            part.label,
            part.value,
            text,
            tip,
            colour,
            *ends,
            count(part.rows, view.row),
            hollow=part.small,
        )
        dots.append(replace(dot, baseline=part.baseline))
    caption = f"From {view.internal.rows}."
    if sliced.method:
        caption += f" Bars are {view.level} intervals: {view.method_title(sliced.method)}."
    if len(drawn) < len(sliced.slices):
        caption += (
            f" {len(drawn)} of {len(sliced.slices)} slices are drawn; the table has them all."
        )
    legend = [Key("This model", colour)]
    if any(part.small for part in drawn):
        legend.append(Key("Small slice, not ranked", colour, "ring"))
    if any(part.baseline is not None for part in drawn):
        legend.append(Key(view.baseline_word, GREY, "tick"))
    if sliced.overall is not None:
        legend.append(Key(f"All these {view.row}s", MUTED, "dash"))
        caption += _overall(view, model, sliced, places)
    chart = DotChart(dots, view.metric_axis, sliced.overall)
    return Figure(
        f"{view.metric} by {sliced.column}",
        caption,
        chart,
        table,
        legend=legend,
        key=f"{view.metric}-by-{sliced.column}",
    )


def _share(share: Share, small: bool) -> Cell:
    if share.value is None:
        return Cell("no rows", style="quiet")
    detail = f"{share.hits:,} of {share.rows:,}; {span(share.low, share.high, 2)}"
    return Cell(number(share.value, 2), detail, "quiet" * small)


def _rates(view: DatasetView, sliced: Slices) -> Table | None:
    parts = [part for part in sliced.slices if part.rates]
    if not parts:
        return None
    notes = [f"The selection rate is the share of rows predicted “{view.positive}”."]
    notes += ["Rates are weighted, and counts are not."] if view.dataset.weights else []
    notes += _footnotes(view, sliced, sliced.rate_method)
    return Table.of(
        _names(view, sliced.column, parts),
        *(
            TableColumn(title, [_share(p.rates[rate], p.small) for p in parts])
            for rate, title in RATES.items()
        ),
        notes=[" ".join(notes)],
    )


def _gap(gap: Gap) -> str:
    if not gap.difference:
        return f"{RATES[gap.rate]} is the same in every slice that is large enough to rank."
    size = with_interval(gap.difference, gap.low, gap.high, places=3)
    text = f"{RATES[gap.rate]} is {size} higher for “{gap.highest}” than for “{gap.lowest}”."
    if gap.low is not None and gap.low > 0:
        return f"{text} The interval excludes 0, so chance is an unlikely cause."
    return f"{text} The interval includes 0, so this may be chance."


def _baseline(view: DatasetView, parts: Sequence[Slice], places: int) -> TableColumn:
    return TableColumn(
        view.baseline_word, [Cell(number(p.baseline, places), style="quiet") for p in parts]
    )


def _scores(view: DatasetView, sliced: Slices) -> Table:
    places = _places(view, sliced.slices)
    return Table.of(
        _names(view, sliced.column, sliced.slices),
        TableColumn(view.metric, [_score(part, places) for part in sliced.slices]),
        _baseline(view, sliced.slices, places) if view.baseline else None,
        notes=_footnotes(view, sliced, sliced.method),
    )


def _group(sliced: Slices, among: Sequence[Slices]) -> str:
    """The export group for a column's tables: the column's name, or "" if it is the only one."""
    return sliced.column if len(among) > 1 else ""


def _column(view: DatasetView, model: str, sliced: Slices, columns: Sequence[Slices]) -> Blocks:
    """One column's scores, as a figure if any slice has one."""
    places, table = _places(view, sliced.slices), _scores(view, sliced)
    yield Only("markdown", [Subheading(f"By {sliced.column}"), table])
    figure = _figure(view, model, sliced, places, table)
    if figure:
        yield figure
    else:
        unscored = [other for other in columns if all(p.value is None for p in other.slices)]
        yield Only("html", [Box("half", for_export([table], group=_group(sliced, unscored)))])


def of_model(view: DatasetView, model: str) -> Blocks:
    columns = slices_of(view.internal, model)
    if columns:
        yield from introduced(
            "The same scores, a part of the data at a time. Some parts are harder for any model, "
            f"so read each beside {'the baseline' if view.baseline else 'the other models'}.",
            _by_column(view, model, columns),
        )


def _by_column(view: DatasetView, model: str, columns: Sequence[Slices]) -> Blocks:
    yield Only("markdown", [Paragraph(f"From {view.internal.rows}.")])
    if not any(part.rates for sliced in columns for part in sliced.slices):
        yield Grid([block for sliced in columns for block in _column(view, model, sliced, columns)])
        return
    for sliced in columns:
        yield Grid(list(_column(view, model, sliced, columns)))
        rates = _rates(view, sliced)
        if rates:
            title, key = f"Rates by {sliced.column}", f"rates-by-{sliced.column}"
            yield Grid([Box("full", titled(replace(rates, title=title, key=key)))])
        if sliced.gaps:
            yield Paragraph(f"The largest gaps by {sliced.column}", "figure-title")
            yield Bullets([_gap(gap) for gap in sliced.gaps])


def tables_of_model(view: DatasetView, model: str, test_set: TestSetView) -> Blocks:
    """One model's slices on the final test set or an external set, as tables without figures."""
    columns = slices_of(test_set, model)
    for sliced in columns:
        scores, rates = _scores(view, sliced), _rates(view, sliced)
        if rates:
            scores = replace(scores, title=view.metric)
            rates = replace(rates, title=RATES["selection_rate"], key="selection-rate")
        yield from for_export([scores, rates], group=_group(sliced, columns))


def of_test_set(view: DatasetView, test_set: TestSetView) -> Blocks:
    """A table for each column, with its slices down the side and the models across."""
    columns: dict[str, dict[str, Slices]] = {}
    for model in view.leaderboard:
        for sliced in slices_of(test_set, model):
            columns.setdefault(sliced.column, {})[model] = sliced
    if not columns:
        return
    boxes = [
        Box("sliced", [_across_models(view, models, title=column if len(columns) > 1 else "")])
        for column, models in columns.items()
    ]
    lead = f"{view.metric} on parts of the data, from {test_set.rows}"
    yield from introduced(f"{lead}; {view.direction(view.dataset.primary_metric)}.", boxes)


def _across_models(view: DatasetView, models: Mapping[str, Slices], title: str) -> Table:
    first = next(iter(models.values()))
    places, columns = _places(view, first.slices), [_names(view, first.column, first.slices)]
    # A baseline that is one of the models has its column among theirs.
    if view.baseline not in ("", *models):
        columns.append(_baseline(view, first.slices, places))
    for model, sliced in models.items():
        cells = [_score(part, places) for part in sliced.slices]
        columns.append(TableColumn(view.label(model), cells))
    notes = _footnotes(view, first, first.method)
    return Table.of(*columns, notes=[" ".join(notes)] if notes else [], title=title)
