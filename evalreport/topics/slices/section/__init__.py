"""How models do on parts of the data. Slices keep their own order: they are never ranked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport.report import hooks
from evalreport.report.blocks import (
    Block,
    Blocks,
    Box,
    Bullets,
    Details,
    Grid,
    Only,
    Paragraph,
    Subheading,
)
from evalreport.report.charts.kinds import GREY, MUTED, DotChart, IntervalRow
from evalreport.report.figures import Cell, Figure, Footnotes, Key, Table
from evalreport.report.prose import listed, rivals
from evalreport.report.score_tables import score_cell
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView, shared_places, span
from evalreport.results.cohorts import FINAL
from evalreport.results.rounding import number, with_interval
from evalreport.results.scores import Score
from evalreport.results.slices import RATES, Gap, Share, Slice, Slices
from evalreport.results.wording import count
from evalreport.topics.slices.section import fairness

MOST_DRAWN = 20
SMALL = "A small slice is not ranked against the others."


def _size(view: DatasetView, part: Slice) -> str:
    """With why it is small, unless its rows say that themselves."""
    rows = count(part.rows, view.row)
    if not part.small:
        return rows
    return f"{rows}, small" + (
        f": {why}" if (why := part.small_because) and why != f"only {rows}" else ""
    )


def _places(view: DatasetView, parts: Sequence[Slice]) -> int:
    """Decimals for slices' scores. A part of the rows supports no more than all of them."""
    places = shared_places(Score(value=p.value, low=p.low, high=p.high) for p in parts)
    return min(places, view.places(view.dataset.primary_metric))


def _score(part: Slice | None, places: int, notes: Footnotes) -> Cell:
    if part is None:
        return score_cell(None, places, notes)
    score = Score(value=part.value, low=part.low, high=part.high, reason=part.reason)
    return score_cell(score, places, notes, "quiet" if part.small else "")


def _footnotes(view: DatasetView, found: Slices, method: str | None) -> list[str]:
    named = [f"{view.level} intervals: {view.method_title(method)}."] if method else []
    return [*named, SMALL] if any(part.small for part in found.slices) else named


def _overall(view: DatasetView, model: str, found: Slices, places: int) -> str:
    """A sentence, where all the slices together do not give the headline score."""
    whole, headline = (
        number(found.overall, places),
        number(view.dataset.primary(model).value, places),
    )
    if whole == headline:
        return ""
    return f" Scored together they give {whole}; the headline's {headline} is a mean over splits."


def _figure(
    view: DatasetView, model: str, found: Slices, places: int, table: Table
) -> Figure | None:
    scored = [part for part in found.slices if part.value is not None]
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
    caption = f"From {view.pooled_rows}."
    if found.method:
        caption += f" Bars are {view.level} intervals: {view.method_title(found.method)}."
    if len(drawn) < len(found.slices):
        caption += f" {len(drawn)} of {len(found.slices)} slices are drawn; the table has them all."
    legend = [Key("This model", colour)]
    if any(part.small for part in drawn):
        legend.append(Key("Small slice, not ranked", colour, "ring"))
    if any(part.baseline is not None for part in drawn):
        legend.append(Key(view.baseline_word, GREY, "tick"))
    if found.overall is not None:
        legend.append(Key(f"All these {view.row}s", MUTED, "dash"))
        caption += _overall(view, model, found, places)
    chart = DotChart(dots, view.metric_axis, found.overall)
    return Figure(f"{view.metric} by {found.column}", caption, chart, table, legend=legend)


def _share(share: Share | None, small: bool) -> Cell:
    if share is None or share.value is None:
        return Cell("no rows", style="quiet")
    counted = "" if share.hits is None else f"{share.hits:,} of {share.rows:,}; "
    return Cell(number(share.value, 2), counted + span(share.low, share.high, 2), "quiet" * small)


def _rates(view: DatasetView, found: Slices) -> Table | None:
    if not any(part.rates for part in found.slices):
        return None
    rows = [
        [
            Cell(part.label, _size(view, part)),
            *(_share(part.rates.get(r), part.small) for r in RATES),
        ]
        for part in found.slices
        if part.rates
    ]
    notes = [f"The selection rate is the share of rows predicted “{view.positive}”."]
    notes += ["Rates are weighted, and counts are not."] if view.dataset.weights else []
    notes += _footnotes(view, found, found.rate_method)
    return Table([found.column, *RATES.values()], rows, notes=[" ".join(notes)])


def _gap(gap: Gap) -> str:
    if not gap.difference:
        return f"{RATES[gap.rate]} is the same in every slice that is large enough to rank."
    size = with_interval(gap.difference, gap.low, gap.high, places=3)
    text = f"{RATES[gap.rate]} is {size} higher for “{gap.highest}” than for “{gap.lowest}”."
    if gap.low is None or gap.high is None:
        return f"{text} This gap has no interval."
    if gap.low > 0:
        return f"{text} The interval excludes 0, so chance is an unlikely cause."
    return f"{text} The interval includes 0, so this may be chance."


def _baseline(view: DatasetView, part: Slice, places: int) -> list[Cell]:
    return [Cell(number(part.baseline, places), style="quiet")] if view.baseline else []


def _scores(view: DatasetView, found: Slices) -> Table:
    places, notes = _places(view, found.slices), Footnotes()
    rows = [
        [Cell(p.label, _size(view, p)), _score(p, places, notes), *_baseline(view, p, places)]
        for p in found.slices
    ]
    heads = [found.column, view.metric, *([view.baseline_word] if view.baseline else [])]
    return Table(heads, rows, notes=notes.lines() + _footnotes(view, found, found.method))


def _column(view: DatasetView, model: str, found: Slices) -> Iterator[Block]:
    """One column's scores, as a figure if any slice has one."""
    places, table = _places(view, found.slices), _scores(view, found)
    yield Only("markdown", [Subheading(f"By {found.column}"), table])
    yield _figure(view, model, found, places, table) or Only("html", [Box("half", [table])])


def of_model(view: DatasetView, model: str) -> Blocks:
    if not (columns := view.slices(model)):
        return
    yield Paragraph(
        "The same scores, a part of the data at a time. Some parts are harder for any model, so "
        f"read each beside {'the baseline' if view.baseline else 'the other models'}.",
        "lead",
    )
    yield Only("markdown", [Paragraph(f"From {view.pooled_rows}.")])
    if not any(part.rates for found in columns for part in found.slices):
        yield Grid([block for found in columns for block in _column(view, model, found)])
        return
    for found in columns:
        yield Grid(list(_column(view, model, found)))
        if rates := _rates(view, found):
            title = Paragraph(f"Rates by {found.column}", "figure-title")
            yield Grid([Box("full", [title, rates])])
        if found.gaps:
            yield Paragraph(f"The largest gaps by {found.column}", "figure-title")
            yield Bullets([_gap(gap) for gap in found.gaps])


def _tables(view: DatasetView, model: str, cohort: str) -> Blocks:
    """One model's, as tables alone: they are a second look."""
    for found in view.slices(model, cohort):
        yield from (_scores(view, found), _rates(view, found))


def of_dataset(view: DatasetView, cohort: str = "") -> Blocks:
    """A table for each column, with its slices down the side and the models across."""
    columns: dict[str, dict[str, Slices]] = {}
    for model in view.leaderboard:
        for found in view.slices(model, cohort):
            columns.setdefault(found.column, {})[model] = found
    if columns:
        lead = f"{view.metric} on parts of the data, from {view.rows_of(cohort)}"
        yield Paragraph(f"{lead}; {view.direction(view.dataset.primary_metric)}.", "lead")
    for column, models in columns.items():
        # A baseline that is one of the models has its column among theirs.
        apart = view.baseline not in ("", *models)
        first, notes = next(iter(models.values())), Footnotes()
        places = _places(view, first.slices)
        by_model = [{part.label: part for part in found.slices} for found in models.values()]
        rows = [
            [
                Cell(part.label, _size(view, part)),
                *(_baseline(view, part, places) if apart else ()),
                *(_score(parts.get(part.label), places, notes) for parts in by_model),
            ]
            for part in first.slices
        ]
        heads = [column, *([view.baseline_word] if apart else []), *map(view.label, models)]
        lines = notes.lines()
        if footnotes := _footnotes(view, first, first.method):
            lines.append(" ".join(footnotes))
        yield Box("sliced", [Table(heads, rows, notes=lines)])


def methods(view: DatasetView) -> Iterator[str]:
    if not (slices := [each for _, model in rivals(view) for each in model.slices]):
        return
    columns = listed(f"“{each.column}”" for each in slices)
    text = f"The primary metric was also measured in subgroups by {columns}, on {view.pooled_rows}"
    approximate = ", with approximate intervals that leave out variation between fits"
    yield f"{text}{'' if view.one_split else approximate}."
    if any(each.rate_method for each in slices):
        gaps = ", and their largest gaps Newcombe's (Newcombe, 1998) with Bonferroni's correction"
        yield (
            "Subgroups' selection rates, recalls and false-positive rates have Wilson's intervals "
            f"(Wilson, 1927){gaps if any(each.gaps for each in slices) else ''}."
        )
    protected = [each for each in slices if each.protected and each.disparities]
    measures = {
        "selection_rate_ratio": "the ratio of the least to the greatest rate of each predicted "
        "outcome, with an interval recovered from the rates' limits (Donner and Zou, 2012)",
        "equalized_odds_difference": "the equalized-odds difference (Hardt et al., 2016)",
    }
    if used := [w for key, w in measures.items() if any(key in p.disparities for p in protected)]:
        columns = listed(f"“{each.column}”" for each in protected)
        yield f"Disparity over {columns} was measured by {', and by '.join(used)}."


def on_cohort(view: DatasetView, cohort: str) -> Blocks:
    yield Details("Its slices", list(of_dataset(view, cohort)))


def of_model_on_cohort(view: DatasetView, model: str, cohort: str) -> Blocks:
    summary = "Its slices" if cohort == FINAL else f"Its slices in {view.cohort_title(cohort)}"
    yield Details(summary, list(_tables(view, model, cohort)))


PARTS = [
    DatasetSection("slices", "Slices", of_dataset, after="curves"),
    DatasetSection("fairness", "Fairness", fairness.of_dataset, after="curves"),
    CardSection("slices", "Slices", of_model, after="curves"),
    CardSection("fairness", "Fairness", fairness.of_model, after="curves"),
    hooks.COHORT_OF_DATASET.answered_by(on_cohort),
    hooks.COHORT_OF_MODEL.answered_by(of_model_on_cohort),
    hooks.METHODS_OF_EVIDENCE.answered_by(methods),
]
