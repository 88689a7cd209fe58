"""Tables of one model's comparisons with the others, on its card and on each cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalreport.report import verdicts
from evalreport.report.blocks import Blocks
from evalreport.report.families import rule
from evalreport.report.figures import Cell, Footnote, NotedCell, Table, TableColumn, folded, headed
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.scores import Comparison
from evalreport.results.wording import count, joined

_MOST_FOLDED = 10


def pairs_of(view: DatasetView, model: str, pairs: Iterable[Comparison]) -> list[Comparison]:
    """The comparisons that involve `model`, with it as `a`, sorted by the rival's rank."""
    rank = view.leaderboard.index
    turned = [pair.seen_from(model) for pair in pairs if model in (pair.a, pair.b)]
    return sorted(turned, key=lambda pair: rank(pair.b))


def of_model(view: DatasetView, model: str) -> Blocks:
    pairs = pairs_of(view, model, view.pairs_by_model[model])
    if not pairs:
        return
    rivals = list(dict.fromkeys(pair.b for pair in pairs))
    foremost = {*rivals[:3], view.dataset.conclusion.beaten_by.get(model), view.baseline}
    shown = [pair for pair in pairs if not view.crowded or pair.b in foremost]
    hidden = [pair for pair in pairs if view.crowded and pair.b not in foremost]
    table = _table(view, shown, _legend(view, "this model", shown or pairs))
    yield from headed("Against the others", [table], key="against-the-others")
    if hidden:
        more = count(len(hidden), "more comparison")
        # The single-file report omits long tables, or it would grow with the square of the models.
        away = (
            ""
            if len(hidden) <= _MOST_FOLDED
            else f"The site's page of this card, and results.json, have {more}."
        )
        yield replace(folded(more, [_table(view, hidden)]), stand_in=away)


def to_settle(view: DatasetView, model: str) -> str:
    """A line on how much data would tell a model from its best undecided rival, or ""."""
    pairs = sound_pairs(view, model, view.pairs_by_model[model])
    pair = next((pair for pair in pairs if pair.next_step), None)
    if pair is None or pair.next_step is None or not pair.next_step.needed:
        return ""
    step = pair.next_step
    return (
        f"About {step.needed:,} {step.unit} (now {step.available:,}) would tell it from "
        f"{view.dataset.spoken(pair.b)}, if the gap holds."
    )


def sound_pairs(view: DatasetView, model: str, pairs: Iterable[Comparison]) -> list[Comparison]:
    """A model's comparisons on the primary metric. A verdict on a void score means nothing."""
    return [
        pair
        for pair in pairs_of(view, model, pairs)
        if pair.metric == view.dataset.primary_metric and not verdicts.is_void(view, pair)
    ]


def verdicts_on(view: DatasetView, pairs: Sequence[Comparison]) -> str:
    """What follows a model's name to give the verdicts of its `pairs`, or "" if there are none."""
    clauses = []
    for word, relation in verdicts.RELATIONS.items():
        rivals = dict.fromkeys(pair.b for pair in pairs if verdicts.word(view, pair) == word)
        if rivals:
            names = [view.label(m) if m != BASELINE else view.dataset.spoken(m) for m in rivals]
            clauses.append(f"{relation} {joined(names, 'models')}")
    return "; it ".join(clauses)


def on_cohort(view: DatasetView, test_set: TestSetView) -> list[Table]:
    """Tables of comparisons on a cohort: the leader's, and any beaten recommended model's."""
    tables = []
    for model in dict.fromkeys([view.leader, *view.dataset.conclusion.recommended]):
        pairs = pairs_of(view, model, test_set.cohort.comparisons)
        if pairs and (model == view.leader or any(pair.verdict == "worse" for pair in pairs)):
            name, said = view.label(model), verdicts_on(view, sound_pairs(view, model, pairs))
            lead = f"On these rows alone, {name} {said}." if said else ""
            table = _table(view, pairs, _legend(view, name, pairs), advise=False)
            tables.append(replace(table, key="differences", title="differences", lead=lead))
    return tables


def _legend(view: DatasetView, subject: str, pairs: Sequence[Comparison]) -> str:
    metrics = {pair.metric for pair in pairs}
    score = view.dataset.metrics[pairs[0].metric].spoken if len(metrics) == 1 else "score"
    intervals = view.intervals(*(pair.method for pair in pairs))
    text = f"Differences in {score} are {subject} minus the other, with {intervals}"
    adjusted = any(pair.p_adjusted is not None for pair in pairs)
    text += " that allow for several pairs being tested." if adjusted else "."
    undecided = any(verdicts.word(view, pair) == "inconclusive" for pair in pairs)
    return text + " Inconclusive does not mean equal." * undecided


def _table(
    view: DatasetView, pairs: Sequence[Comparison], *legend: str, advise: bool = True
) -> Table:
    places = {
        metric: verdicts.places_for(pair for pair in pairs if pair.metric == metric)
        for metric in {pair.metric for pair in pairs}
    }
    advised = advise and any(verdicts.to_settle(view, pair).text for pair in pairs)

    def verdict(pair: Comparison) -> NotedCell:
        cell = verdicts.cell(view, pair)
        return NotedCell(
            cell.text,
            [verdicts.support(pair, with_p=True), Footnote(verdicts.note(view, pair))],
            cell.style,
        )

    # Only where a rival has several rows, or the metric is another, must a row say what it tests.
    is_mixed = len({pair.b for pair in pairs}) < len(pairs) or len(places) > 1
    tests = [Cell(view.metric_title(pair.metric), rule(view, [pair])) for pair in pairs]
    return Table.of(
        TableColumn("Against", [view.cell(pair.b) for pair in pairs]),
        TableColumn("Verdict", map(verdict, pairs), prose=True),
        TableColumn("Difference", [verdicts.difference_cell(p, places[p.metric]) for p in pairs]),
        TableColumn("To settle", [verdicts.to_settle(view, p) for p in pairs]) if advised else None,
        TableColumn("Compared on", tests, prose=True) if is_mixed else None,
        notes=[*legend, verdicts.TO_SETTLE] if advised else legend,
    )
