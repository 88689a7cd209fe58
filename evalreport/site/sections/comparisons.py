"""Differences between models, family by family."""

from collections import Counter
from collections.abc import Sequence

from evalreport.report import verdicts
from evalreport.report.blocks import Block, Blocks, Bullets, Details, Paragraph, Styled
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.families import FamilyView, families, methods
from evalreport.report.figures import (
    Cell,
    Figure,
    Table,
    TableColumn,
    folded,
    headed,
    introduced,
    wide_figure,
)
from evalreport.report.formats import p_text
from evalreport.report.scores import score_dot
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE, GUESSING
from evalreport.results.rounding import p_value
from evalreport.results.scores import MANY_MODELS, Comparison, Score
from evalreport.results.wording import count

NOTES_IN_VIEW = 3
_MOST_FOLDED = 100


def of_dataset(view: DatasetView) -> Blocks:
    all_families = families(view)
    if not all_families:
        return
    blocks: list[Block | None] = []
    table = _side_by_side(view, all_families)
    if table:
        blocks += headed("Verdicts side by side", [table], key="verdicts-side-by-side")
    for family in all_families:
        content = _family(view, family)
        if family.name == GUESSING or (family.name == BASELINE and view.crowded):
            tally = Counter(map(verdicts.word, family.pairs))
            content = [folded(", ".join(f"{n:,} {word}" for word, n in tally.items()), content)]
        blocks += headed(family.title, content)
    yield from introduced(
        f"Models are tested on the same {view.row}s, so each pair is compared directly. "
        "“Inconclusive” means that these data cannot tell two models apart, not that they are "
        "equal.",
        blocks,
    )


def _family(view: DatasetView, family: FamilyView) -> Blocks:
    """One family's figure and notes, or its table if no difference could be computed."""
    pairs, rest = _divided(view, family)
    if pairs:
        table = _table(view, pairs)
        if any(pair.a_interval for pair in pairs):
            figure = _overlaps(view, pairs, table)
        else:
            figure = _differences(view, family, pairs, table)
        yield from (figure, *_remarks(view, pairs)) if figure else (table,)
    if rest:
        cut = f"These are the first {_MOST_FOLDED}. Each model's own page has all of its pairs."
        blocks = [_table(view, rest[:_MOST_FOLDED])]
        more = [Paragraph(cut, "small")] if len(rest) > _MOST_FOLDED else []
        yield folded(f"{count(len(rest), 'pair')} without the leader", [*blocks, *more])


def _divided(view: DatasetView, family: FamilyView) -> tuple[list[Comparison], list[Comparison]]:
    """Splits a family's pairs into those shown and those folded.

    A large family shows only the leader's pairs, and those that `beaten_by` refers to.
    """
    models = {model for pair in family.pairs for model in (pair.a, pair.b)}
    if family.declared and (len(models) < MANY_MODELS or len(family.pairs) < len(models)):
        return list(family.pairs), []
    leader = family.pairs[0].a if family.declared else view.leader
    beaten_by = view.dataset.conclusion.beaten_by

    def decides(pair: Comparison) -> bool:
        return leader in (pair.a, pair.b) or beaten_by.get(pair.b) == pair.a

    return [p for p in family.pairs if decides(p)], [p for p in family.pairs if not decides(p)]


def _remarks(view: DatasetView, pairs: Sequence[Comparison]) -> Blocks:
    """Each pair's note, and advice on the first that is undecided."""
    undecided = [pair for pair in pairs if pair.next_step]
    advised = undecided[0] if undecided else None
    # An inconclusive pair's note only restates its interval, so the other notes come first.
    noted = sorted(pairs, key=lambda pair: pair.next_step is not None)
    notes = []
    for pair in noted:
        chances = f"Chances: {verdicts.chances(pair)}." if pair.chances else ""
        remark = " ".join(filter(None, [chances, "" if pair is advised else pair.note]))
        if remark:
            notes.append(f"{verdicts.names(view, pair)}: {verdicts.word(pair)}. {remark}")
    yield Bullets(notes[:NOTES_IN_VIEW])
    more = notes[NOTES_IN_VIEW:]
    yield Details(count(len(more), "more note"), [Bullets(more)])
    if advised:
        text = f" {verdicts.advice(advised)}"
        if len(undecided) > 1:
            text += " “Show the numbers” has the other undecided pairs."
        yield Paragraph([Styled(verdicts.what_next(view, advised), "strong"), text], "next-step")


def _table(view: DatasetView, pairs: Sequence[Comparison]) -> Table:
    places = verdicts.places_for(pairs)
    has_p = any(pair.p_adjusted is not None for pair in pairs)
    advised, noted = any(pair.next_step for pair in pairs), any(pair.note for pair in pairs)
    notes = [Cell(pair.note or "", style="note") for pair in pairs]
    return Table.of(
        TableColumn("Model", [view.cell(pair.a) for pair in pairs]),
        TableColumn("Against", [view.cell(pair.b) for pair in pairs], prose=True),
        TableColumn("Verdict", [verdicts.cell(p, verdicts.support(p)) for p in pairs], prose=True),
        TableColumn("Difference", [verdicts.difference_cell(pair, places) for pair in pairs]),
        TableColumn("Adjusted p", [p_value(pair.p_adjusted) for pair in pairs]) if has_p else None,
        TableColumn("To settle", map(verdicts.to_settle, pairs)) if advised else None,
        TableColumn("Note", notes, prose=True) if noted else None,
        notes=[verdicts.TO_SETTLE] if advised else [],
    )


def _differences(
    view: DatasetView, family: FamilyView, pairs: Sequence[Comparison], table: Table
) -> Figure | None:
    places, rows = verdicts.places_for(pairs), []
    for pair in pairs:
        if pair.difference is None:
            continue
        a, b = view.label(pair.a), view.label(pair.b)
        text, (low, high) = verdicts.difference_text(pair, places), pair.interval or (None, None)
        backing = p_text(pair.p_adjusted) or verdicts.likeliest(pair)
        remark = ", ".join(filter(None, [verdicts.word(pair).capitalize(), backing]))
        row = IntervalRow(
            label=a,
            detail=""
            if pair.b == BASELINE and pair.family in (BASELINE, GUESSING)
            else f"minus {b}",
            value=pair.difference,
            low=low,
            high=high,
            colour=view.colours[pair.a],
            text=text,
            remark=remark,
            tip=f"{a} minus {b}: {text}, {remark}",
            hollow=pair.verdict == "inconclusive",
        )
        rows.append(row)
    if not rows:
        return None
    first = pairs[0]
    info = view.dataset.metrics[first.metric]
    side = "Right" if info.sign > 0 else "Left"
    caption = (
        f"{side} of the dashed line, the model named first scored better on {view.test_rows}. "
        f"{_bars(view, family)} A hollow dot is undecided."
    )
    if first.margin:
        caption += (
            f" The band is the margin, ±{first.margin:g}, inside which a gap does not matter."
        )
    title = f"{view.metric_title(first.metric)}, difference"
    if info.ideal is not None:
        title += f" in distance from {info.ideal:g}"
    chart = IntervalChart(rows, title, reference=0, margin=first.margin)
    return wide_figure(title, f"{caption} Method: {methods(view, pairs)}.", chart, table, key=title)


def _bars(view: DatasetView, family: FamilyView) -> str:
    """A caption's sentence on the interval bars, and how they relate to the verdicts."""
    pairs, text = family.pairs, f"Bars are {view.level} intervals"
    tests = sum(pair.p_adjusted is not None for pair in pairs)
    if any(pair.chances for pair in pairs):
        return f"{text}. Verdicts follow the chances, and neither is adjusted for other pairs."
    if not family.declared:
        text += ", adjusted for all pairs of the models"
    elif tests > 1:
        text += f", adjusted for {tests:,} comparisons"
    unless = ", unless it lies inside the band" if pairs[0].margin else ""
    return f"{text}: the verdict is better or worse exactly when a bar misses the line{unless}."


def _overlaps(view: DatasetView, pairs: Sequence[Comparison], table: Table) -> Figure | None:
    """A figure of each model's own interval, which is what the overlap rule looks at."""
    metric = pairs[0].metric
    ends = {m: e for p in pairs for m, e in ((p.a, p.a_interval), (p.b, p.b_interval)) if e}
    rows = []
    for model in view.leaderboard:
        value = view.internal.scores(model).get(metric, Score()).value
        if model in ends and value is not None:
            rows.append(score_dot(view, model, value, *ends[model], view.internal.places(metric)))
    if not rows:
        return None
    caption = (
        "This rule finds a difference only where two bars do not overlap, and gives no p. "
        f"Scores are from {view.test_rows}. Method: {methods(view, pairs)}."
    )
    chart = IntervalChart(rows, view.metric_title(metric))
    return wide_figure(
        f"{chart.x_title}, each model's own interval",
        caption,
        chart,
        table,
        key=f"{chart.x_title}-each-model-s-own-interval",
    )


def _side_by_side(view: DatasetView, all_families: Sequence[FamilyView]) -> Table | None:
    """Pairs that several families judge on one metric, with a column for each family."""
    groups = {
        family.name: family.pairs
        for family in all_families
        if family.name not in (BASELINE, GUESSING)
    }
    judged: dict[tuple[frozenset[str], str], dict[str, Comparison]] = {}
    for name, pairs in groups.items():
        for pair in pairs:
            judged.setdefault((frozenset((pair.a, pair.b)), pair.metric), {})[name] = pair
    shared = [judgements for judgements in judged.values() if len(judgements) > 1]
    names = [name for name in groups if any(name in judgements for judgements in shared)]
    if not shared:
        return None
    firsts = [next(iter(judgements.values())) for judgements in shared]
    subjects = [
        view.cell(pair.a, f"against {view.label(pair.b)}, on {view.metric_title(pair.metric)}")
        for pair in firsts
    ]
    columns = [TableColumn("Pair", subjects, prose=True)]
    for name in names:
        cells = [_judgement(j.get(name), first.a) for j, first in zip(shared, firsts, strict=True)]
        columns.append(TableColumn(Cell(methods(view, groups[name]), name), cells, prose=True))
    return Table.of(*columns)


def _judgement(pair: Comparison | None, model: str) -> Cell:
    """One family's verdict on a pair, from this model's side."""
    if pair is None:
        return Cell("not compared", style="quiet")
    pair = pair.seen_from(model)
    gap = verdicts.difference_text(pair, verdicts.places_for([pair]))
    backing = p_text(pair.p_adjusted) or verdicts.chances(pair)
    detail = verdicts.both_intervals(pair) or ", ".join(filter(None, [gap, backing]))
    return verdicts.cell(pair, detail if pair.tested else "")
