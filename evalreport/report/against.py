"""Tables of one model's comparisons with the others, on its card and on each cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalreport.report import verdicts
from evalreport.report.blocks import Blocks
from evalreport.report.figures import Cell, Footnote, NotedCell, Table, TableColumn, folded, headed
from evalreport.report.view import DatasetView, TestSetView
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
    table = _table(view, shown, _legend(view, "this model"))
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


def on_cohort(view: DatasetView, test_set: TestSetView) -> list[Table]:
    """Tables of comparisons on a cohort: the leader's, and any beaten recommended model's."""
    tables = []
    for model in dict.fromkeys([view.leader, *view.dataset.conclusion.recommended]):
        pairs = pairs_of(view, model, test_set.cohort.comparisons)
        if pairs and (model == view.leader or any(pair.verdict == "worse" for pair in pairs)):
            clauses = []
            for word, relation in verdicts.RELATIONS.items():
                rivals = [view.label(pair.b) for pair in pairs if verdicts.word(pair) == word]
                if rivals:
                    clauses.append(f"{relation} {joined(rivals, 'models')}")
            name = view.label(model)
            lead = f"On these rows alone, {name} {'; it '.join(clauses)}."
            table = _table(view, pairs, _legend(view, name), advise=False)
            tables.append(replace(table, key="differences", title="differences", lead=lead))
    return tables


def _legend(view: DatasetView, subject: str) -> str:
    return (
        f"Verdicts are about {subject}. A difference is its score minus the other's, with the "
        f"{view.level} interval. Where there is a p, both are adjusted for the pair's family. "
        "Inconclusive does not mean equal."
    )


def _table(
    view: DatasetView, pairs: Sequence[Comparison], *legend: str, advise: bool = True
) -> Table:
    places = {
        metric: verdicts.places_for(pair for pair in pairs if pair.metric == metric)
        for metric in {pair.metric for pair in pairs}
    }
    advised = advise and any(pair.next_step for pair in pairs)

    def verdict(pair: Comparison) -> NotedCell:
        cell = verdicts.cell(pair)
        return NotedCell(
            cell.text, [verdicts.support(pair, with_p=True), Footnote(pair.note)], cell.style
        )

    methods = [Cell(view.metric_title(p.metric), view.method_title(p.method)) for p in pairs]
    return Table.of(
        TableColumn("Against", [view.cell(pair.b) for pair in pairs]),
        TableColumn("Verdict", map(verdict, pairs), prose=True),
        TableColumn("Difference", [verdicts.difference_cell(p, places[p.metric]) for p in pairs]),
        TableColumn("To settle", map(verdicts.to_settle, pairs)) if advised else None,
        TableColumn("Metric and method", methods, prose=True),
        notes=[*legend, verdicts.TO_SETTLE] if advised else legend,
    )
