"""Differences between models, family by family."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evalreport.report import against, verdicts
from evalreport.report.blocks import Blocks, Bullets, Details, Paragraph, Styled
from evalreport.report.charts.kinds import IntervalChart, IntervalRow
from evalreport.report.families import FamilyView, families, rule
from evalreport.report.figures import (
    Cell,
    Figure,
    Table,
    TableColumn,
    for_export,
    headed,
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
    yield Paragraph(_answer(view))
    side_by_side = _side_by_side(view, all_families)
    if side_by_side:
        yield from headed("Verdicts side by side", [side_by_side], key="verdicts-side-by-side")
    # A chart is for what the study asked of its models. Those against the baseline get a table.
    sound = [f for f in all_families if not all(verdicts.is_void(view, p) for p in f.pairs)]
    charted = [family for family in sound if family.name not in (BASELINE, GUESSING)] or sound[:1]
    for family in all_families:
        content = _family(view, family, with_chart=family in charted)
        if family not in charted or view.crowded:
            tally = Counter(verdicts.word(view, pair) for pair in family.pairs)
            counts = ", ".join(f"{n:,} {word}" for word, n in tally.items())
            yield Details(f"{family.title}: {counts}", for_export(content, group=family.title))
        elif len(charted) > 1 or family.names_methods:
            yield from headed(family.title, content)
        else:
            yield from for_export(content, group=family.title)


def _answer(view: DatasetView) -> str:
    """The verdicts on the first chosen model, as a sentence or two."""
    model = view.chosen[0]
    pairs = against.sound_pairs(view, model, view.pairs_by_model[model])
    words = {rival: {verdicts.word(view, p) for p in pairs if p.b == rival} for rival in view.ranks}
    # A pair on which two of the study's tests disagree has no one verdict.
    pairs = [pair for pair in pairs if len(words.get(pair.b, ())) == 1]
    text = f"{view.label(model)} {against.verdicts_on(view, pairs)}." if pairs else ""
    if any(verdicts.word(view, pair) == "inconclusive" for pair in view.pairs):
        text += " “Inconclusive” means that these data cannot tell, not that two models are equal."
    return text.strip()


def _family(view: DatasetView, family: FamilyView, *, with_chart: bool) -> Blocks:
    """One family's figure and notes, or its table."""
    pairs, rest = _divided(view, family)
    if pairs:
        table, figure = _table(view, pairs), None
        if with_chart and any(pair.a_interval for pair in pairs):
            figure = _overlaps(view, pairs, table)
        elif with_chart:
            figure = _differences(view, family, pairs, table)
        if figure:
            yield from (figure, *_remarks(view, pairs))
        else:
            title = _title(view, pairs[0])
            notes = [f"{title}, with {_intervals(view, family)}.", *table.notes]
            yield replace(table, key=title, notes=notes)
    if rest:
        table = replace(_table(view, rest[:_MOST_FOLDED]), key="other-pairs")
        if len(rest) > _MOST_FOLDED:
            cut = (
                f"These are the first {_MOST_FOLDED} of {len(rest):,}. Each card has all its pairs."
            )
            table = replace(table, notes=[cut, *table.notes])
        yield Details(f"{count(len(rest), 'pair')} without the leader", [table])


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
    undecided = [pair for pair in pairs if pair.next_step and not verdicts.is_void(view, pair)]
    advised = min(undecided, key=lambda p: view.chosen[0] not in (p.a, p.b), default=None)
    notes = []
    for pair in (pair for pair in pairs if not verdicts.is_void(view, pair)):
        chances = f"Chances: {verdicts.chances(pair)}." if pair.chances else ""
        remark = " ".join(filter(None, [chances, "" if pair is advised else pair.note]))
        if remark:
            notes.append(f"{verdicts.names(view, pair)}: {verdicts.word(view, pair)}. {remark}")
    yield Bullets(notes[:NOTES_IN_VIEW])
    more = notes[NOTES_IN_VIEW:]
    yield Details(count(len(more), "more note"), [Bullets(more)])
    if advised:
        text = f" {verdicts.advice(advised, verdicts.places_for(pairs))}"
        yield Paragraph([Styled(verdicts.what_next(view, advised), "strong"), text], "next-step")


def _table(view: DatasetView, pairs: Sequence[Comparison]) -> Table:
    places = verdicts.places_for(pairs)
    has_p = any(pair.p_adjusted is not None for pair in pairs)
    settling = [verdicts.to_settle(view, pair) for pair in pairs]
    notes = [Cell(verdicts.note(view, pair), style="note") for pair in pairs]
    advised, noted = (any(cell.text for cell in column) for column in (settling, notes))
    return Table.of(
        TableColumn("Model", [view.cell(pair.a) for pair in pairs]),
        TableColumn("Against", [view.cell(pair.b) for pair in pairs], prose=True),
        TableColumn(
            "Verdict", [verdicts.cell(view, p, verdicts.support(p)) for p in pairs], prose=True
        ),
        TableColumn("Difference", [verdicts.difference_cell(pair, places) for pair in pairs]),
        TableColumn("Adjusted p", [p_value(pair.p_adjusted) for pair in pairs]) if has_p else None,
        TableColumn("To settle", settling) if advised else None,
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
        backing = "" if verdicts.is_void(view, pair) else backing
        remark = ", ".join(filter(None, [verdicts.word(view, pair).capitalize(), backing]))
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
            hollow=pair.verdict == "inconclusive" or verdicts.is_void(view, pair),
        )
        rows.append(row)
    if not rows:
        return None
    first = pairs[0]
    side = "Right" if view.dataset.metrics[first.metric].sign > 0 else "Left"
    caption = (
        f"{side} of the dashed line, the model named first scored better. "
        f"Bars are {_intervals(view, family)}."
    )
    if first.margin:
        caption += f" A gap inside the band, ±{first.margin:g}, does not matter."
    detail = f"Each pair is tested on the same {view.row}s: {view.test_rows}. "
    if any(pair.chances for pair in family.pairs):
        detail += "Verdicts follow the chances, and neither is adjusted for other pairs."
    else:
        unless = ", unless it lies inside the band" if first.margin else ""
        detail += f"The verdict is better or worse exactly when a bar misses the line{unless}."
    title = _title(view, first)
    chart = IntervalChart(rows, title, reference=0, margin=first.margin)
    detail += " A hollow dot is undecided."
    return wide_figure(title, caption, chart, table, key=title, detail=detail)


def _title(view: DatasetView, pair: Comparison) -> str:
    ideal = view.dataset.metrics[pair.metric].ideal
    distance = "" if ideal is None else f" in distance from {ideal:g}"
    return f"{view.metric_title(pair.metric)}, difference{distance}"


def _intervals(view: DatasetView, family: FamilyView) -> str:
    """What a family's intervals are, and for how many pairs they allow."""
    text = view.intervals(*(pair.method for pair in family.pairs))
    tests = sum(pair.p_adjusted is not None for pair in family.pairs)
    if not family.declared:
        return f"{text}, adjusted for all pairs of the models"
    return f"{text}, adjusted for {tests:,} comparisons" if tests > 1 else text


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
        f"Scores are from {view.test_rows}."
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
        cells = [
            _judgement(view, j.get(name), first.a) for j, first in zip(shared, firsts, strict=True)
        ]
        columns.append(TableColumn(Cell(rule(view, groups[name]), name), cells, prose=True))
    return Table.of(*columns)


def _judgement(view: DatasetView, pair: Comparison | None, model: str) -> Cell:
    """One family's verdict on a pair, from this model's side."""
    if pair is None:
        return Cell("not compared", style="quiet")
    pair = pair.seen_from(model)
    gap = verdicts.difference_text(pair, verdicts.places_for([pair]))
    backing = p_text(pair.p_adjusted) or verdicts.chances(pair)
    detail = verdicts.both_intervals(pair) or ", ".join(filter(None, [gap, backing]))
    return verdicts.cell(view, pair, detail if pair.tested else "")
