"""Differences between models, family by family."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Bullets, Paragraph, Styled, Subheading
from evalreport.report.charts.kinds import Estimate, IntervalChart
from evalreport.report.figures import Cell, Figure, Table, wide_figure
from evalreport.report.sections import verdicts
from evalreport.report.text import p_text
from evalreport.report.view import DatasetView, shared_places
from evalreport.results.base import BASELINE
from evalreport.results.rounding import p_value
from evalreport.results.scores import Comparison, Score
from evalreport.results.wording import count

MOST_PAIRS = 15
MOST_NOTES = 3
_TITLES = {BASELINE: "Against the baseline", "all pairs": "Between models"}


def of_dataset(view: DatasetView) -> Blocks:
    if not view.dataset.comparisons:
        return
    yield Paragraph(
        "Models are tested on the same rows, so each pair is compared directly. “Inconclusive” "
        "means that these data cannot tell two models apart, not that they are equal.",
        "lead",
    )
    if table := _side_by_side(view):
        yield from (Subheading("Verdicts side by side"), table)
    for name, pairs in _by_family(view).items():
        yield Subheading(_TITLES.get(name, f"{name.capitalize()}: {_method(view, pairs)}"))
        yield from _family(view, pairs)


def _family(view: DatasetView, pairs: Sequence[Comparison]) -> Blocks:
    """Pairs that are tested together: a figure, or a table if no difference could be computed."""
    table = _table(view, pairs)
    draw = _overlaps if any(pair.a_interval for pair in pairs) else _differences
    if (figure := draw(view, pairs, table)) is None:
        yield table
        return
    yield figure
    notes = [
        f"{view.label(pair.a)} against {view.label(pair.b)}: {pair.verdict}. "
        + (f"Chances: {verdicts.chances(pair)}." if pair.chances else pair.note or "")
        for pair in pairs
        if pair.note and pair.difference is not None
    ]
    if len(notes) <= MOST_NOTES:
        yield Bullets(notes)
    if advice := verdicts.next_step(view, pairs):
        yield Paragraph([Styled("What next?", "strong"), f" {advice}"], "next-step")


def _places(pairs: Sequence[Comparison]) -> int:
    return shared_places(Score(value=p.difference, low=p.low, high=p.high) for p in pairs)


def _table(view: DatasetView, pairs: Sequence[Comparison]) -> Table:
    places = _places(pairs)
    columns = {
        "Model": [view.cell(pair.a) for pair in pairs],
        "Against": [view.cell(pair.b) for pair in pairs],
        "Verdict": [verdicts.cell(pair, verdicts.support(pair)) for pair in pairs],
        "Difference": [verdicts.difference_cell(pair, places) for pair in pairs],
    }
    notes = []
    if any(pair.p_adjusted is not None for pair in pairs):
        columns["Adjusted p"] = [Cell(p_value(pair.p_adjusted)) for pair in pairs]
    if any(pair.next_step for pair in pairs):
        columns["To settle"] = [verdicts.to_settle(pair) for pair in pairs]
        notes.append(verdicts.TO_SETTLE)
    prose = (1, 2, len(columns))
    if any(pair.note for pair in pairs):
        columns["Note"] = [Cell(pair.note or "", style="note") for pair in pairs]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), prose, notes)


def _drawn(view: DatasetView, pairs: Sequence[Comparison]) -> tuple[list[Comparison], str]:
    """The pairs to draw, and a sentence if some are left out. Of many, the leader's decide."""
    known = [pair for pair in pairs if pair.difference is not None]
    if len(known) <= MOST_PAIRS or all(pair.b == known[0].b for pair in known):
        return known, ""
    best = next(m for m in view.dataset.leaderboard() if any(m in (p.a, p.b) for p in known))
    leaders = [pair.seen_from(best) for pair in known if best in (pair.a, pair.b)]
    return leaders, f" Only the leading model's pairs are drawn; the table has all {len(pairs)}."


def _differences(view: DatasetView, pairs: Sequence[Comparison], table: Table) -> Figure | None:
    drawn, omitted = _drawn(view, pairs)
    if not drawn:
        return None
    first, places = drawn[0], _places(pairs)
    rows = []
    for pair in drawn:
        assert pair.difference is not None
        a, b = view.label(pair.a), view.label(pair.b)
        text = verdicts.difference_text(pair, places)
        backing = p_text(pair.p_adjusted) or verdicts.likeliest(pair)
        remark = ", ".join(filter(None, [pair.verdict.capitalize(), backing]))
        row = Estimate(
            label=a,
            detail="" if pair.family == BASELINE else f"minus {b}",
            value=pair.difference,
            low=pair.low,
            high=pair.high,
            colour=view.colours[pair.a],
            text=text,
            remark=remark,
            tip=f"{a} minus {b}: {text}, {remark}",
            hollow=pair.verdict == "inconclusive",
        )
        rows.append(row)
    metric = view.metric_title(first.metric)
    side = "Right" if view.dataset.metrics[first.metric].higher_is_better else "Left"
    caption = (
        f"{side} of the dashed line, the model named first scored better on {view.test_rows}. "
        f"Bars are {view.level} intervals for each pair alone; a hollow dot is inconclusive."
    )
    if (tests := sum(pair.p_adjusted is not None for pair in pairs)) > 1:
        caption += f" Verdicts and p are adjusted for {tests} comparisons (Holm)."
    if any(pair.chances for pair in pairs):
        caption += " Verdicts follow the chances, which are not adjusted for the number of pairs."
    if untested := sum(pair.difference is None for pair in pairs):
        caption += f" {count(untested, 'pair')} could not be tested; the table says why."
    if first.margin:
        caption += (
            f" The band is the margin, ±{first.margin:g}, inside which a gap does not matter."
        )
    title = f"{metric}, difference"
    chart = IntervalChart(rows, title, reference=0, margin=first.margin)
    return wide_figure(title, f"{caption}{omitted} Method: {_method(view, pairs)}.", chart, table)


def _overlaps(view: DatasetView, pairs: Sequence[Comparison], table: Table) -> Figure | None:
    """A figure of each model's own interval, which is what the overlap rule looks at."""
    metric = pairs[0].metric
    ends = {m: e for p in pairs for m, e in ((p.a, p.a_interval), (p.b, p.b_interval)) if e}
    rows = []
    for model in view.dataset.leaderboard():
        value = view.scores(model).get(metric, Score()).value
        if model in ends and value is not None:
            rows.append(view.estimate(model, value, *ends[model], view.places(metric)))
    if not rows:
        return None
    caption = (
        "This rule finds a difference only where two bars do not overlap, and gives no p. "
        f"Scores are from {view.test_rows}. Method: {_method(view, pairs)}."
    )
    chart = IntervalChart(rows, view.metric_title(metric))
    return wide_figure(f"{chart.x_title}, each model's own interval", caption, chart, table)


def _method(view: DatasetView, pairs: Sequence[Comparison]) -> str:
    tested = [pair for pair in pairs if pair.difference is not None] or pairs
    return "; ".join(map(view.method_title, dict.fromkeys(pair.method for pair in tested)))


def _by_family(view: DatasetView) -> dict[str, list[Comparison]]:
    """Each family's pairs. The baseline's come last: which model wins is the first question."""
    groups: dict[str, list[Comparison]] = {}
    for pair in sorted(view.dataset.comparisons, key=lambda pair: pair.family == BASELINE):
        groups.setdefault(pair.family, []).append(pair)
    return {name: _best_first(view, pairs) for name, pairs in groups.items()}


def _best_first(view: DatasetView, pairs: list[Comparison]) -> list[Comparison]:
    """Pairs in the leaderboard's order. Unless all face one model, the higher is named first."""
    rank = view.dataset.leaderboard().index

    def turned(pair: Comparison) -> Comparison:
        return pair if rank(pair.a) < rank(pair.b) else pair.seen_from(pair.b)

    if len({pair.b for pair in pairs}) > 1:
        pairs = [turned(pair) for pair in pairs]
    return sorted(pairs, key=lambda pair: (rank(pair.a), rank(pair.b)))


def _side_by_side(view: DatasetView) -> Table | None:
    """Pairs that several families judge on one metric, with a column for each family."""
    groups = {name: pairs for name, pairs in _by_family(view).items() if name != BASELINE}
    judged: dict[tuple[frozenset[str], str], dict[str, Comparison]] = {}
    for name, pairs in groups.items():
        for pair in pairs:
            judged.setdefault((frozenset((pair.a, pair.b)), pair.metric), {})[name] = pair
    shared = [judgements for judgements in judged.values() if len(judgements) > 1]
    names = [name for name in groups if any(name in judgements for judgements in shared)]
    rows = []
    for judgements in shared:
        first = next(iter(judgements.values()))
        against = f"against {view.label(first.b)}, on {view.metric_title(first.metric)}"
        row = [view.cell(first.a, against)]
        for name in names:
            if name not in judgements:
                row.append(Cell("not compared", style="quiet"))
                continue
            pair = judgements[name].seen_from(first.a)
            gap = verdicts.difference_text(pair, _places([pair]))
            backing = p_text(pair.p_adjusted) or verdicts.chances(pair)
            detail = verdicts.both_intervals(pair) or f"{gap}, {backing}".rstrip(", ")
            row.append(verdicts.cell(pair, detail))
        rows.append(row)
    heads = [Cell("Pair"), *(Cell(_method(view, groups[name]), name) for name in names)]
    return Table(heads, rows, prose=range(len(heads))) if rows else None


def of_model(view: DatasetView, model: str) -> Blocks:
    """Every comparison that a model is part of, from its side."""
    pairs = [p.seen_from(model) for p in view.dataset.comparisons if model in (p.a, p.b)]
    if not pairs:
        return
    pairs.sort(key=lambda pair: view.dataset.leaderboard().index(pair.b))
    places = {p.metric: _places([q for q in pairs if q.metric == p.metric]) for p in pairs}
    columns = {
        "Against": [view.cell(pair.b) for pair in pairs],
        "Verdict": [verdicts.cell(pair, verdicts.support(pair, with_p=True)) for pair in pairs],
        "Difference": [verdicts.difference_cell(pair, places[pair.metric]) for pair in pairs],
    }
    notes = [
        "Verdicts are about this model. A difference is its score minus the other's, with the "
        f"{view.level} interval for that pair alone. Each p is adjusted for its family of "
        "comparisons. Inconclusive does not mean equal."
    ]
    if any(pair.next_step for pair in pairs):
        columns["To settle"] = [verdicts.to_settle(pair) for pair in pairs]
        notes.append(verdicts.TO_SETTLE)
    columns["Metric and method"] = [
        Cell(view.metric_title(pair.metric), view.method_title(pair.method)) for pair in pairs
    ]
    rows = list(zip(*columns.values(), strict=True))
    yield Subheading("Against the others")
    yield Table(list(columns), rows, prose=(1, len(columns) - 1), notes=notes)
