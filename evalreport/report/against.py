"""One model against the others: on its card, and on each cohort."""

from collections.abc import Iterable, Sequence

from evalreport.report import verdicts
from evalreport.report.blocks import Blocks, Details, Paragraph, Subheading
from evalreport.report.figures import Cell, Footnotes, Table
from evalreport.report.view import DatasetView
from evalreport.results.scores import Comparison
from evalreport.results.wording import count, joined

_MOST_FOLDED = 10


def pairs_of(view: DatasetView, model: str, pairs: Iterable[Comparison]) -> list[Comparison]:
    """A model's pairs, from its side, with the best rival first."""
    rank = view.leaderboard.index
    own = [pair.seen_from(model) for pair in pairs if model in (pair.a, pair.b)]
    return sorted(own, key=lambda pair: rank(pair.b))


def of_model(view: DatasetView, model: str) -> Blocks:
    if not (pairs := pairs_of(view, model, view.pairs_by_model[model])):
        return
    yield Subheading("Against the others")
    rivals = list(dict.fromkeys(pair.b for pair in pairs))
    foremost = {*rivals[:3], view.dataset.conclusion.beaten_by.get(model), view.baseline}
    shown = [pair for pair in pairs if not view.crowded or pair.b in foremost]
    folded = [pair for pair in pairs if view.crowded and pair.b not in foremost]
    yield _table(view, shown, _legend(view, pairs, "this model"))
    if folded:
        more = count(len(folded), "more comparison")
        # With every card's, the one file would grow with the square of the models.
        away = (
            ""
            if len(folded) <= _MOST_FOLDED
            else f"The site's page of this card, and results.json, have {more}."
        )
        yield Details(more, [_table(view, folded)], stand_in=away)


def on_cohort(view: DatasetView, cohort: str) -> Blocks:
    """The leader's pairs, and those of any recommended model that is beaten there."""
    dataset = view.dataset
    compared = dataset.cohorts[cohort].comparisons if cohort in dataset.cohorts else []
    for model in dict.fromkeys([view.leader, *dataset.conclusion.recommended]):
        pairs = pairs_of(view, model, compared)
        if pairs and (model == view.leader or any(pair.verdict == "worse" for pair in pairs)):
            clauses = [
                f"{relation} {joined(rivals, 'models')}"
                for word, relation in verdicts.RELATIONS.items()
                if (rivals := [view.label(p.b) for p in pairs if verdicts.word(p) == word])
            ]
            name = view.label(model)
            yield Paragraph(f"On these rows alone, {name} {'; it '.join(clauses)}.", "lead")
            table = _table(view, pairs, _legend(view, pairs, name), advise=False)
            yield Details("Show the differences", [table])


def _legend(view: DatasetView, pairs: Sequence[Comparison], subject: str) -> str:
    adjusted = (
        f"{view.level} interval. Where there is a p, both are adjusted for the pair's family"
        if all(map(verdicts.is_adjusted, pairs))
        else f"{view.level} interval for that pair alone. Each p is adjusted for its family"
    )
    return (
        f"Verdicts are about {subject}. A difference is its score minus the other's, with the "
        f"{adjusted}. Inconclusive does not mean equal."
    )


def _table(
    view: DatasetView, pairs: Sequence[Comparison], *legend: str, advise: bool = True
) -> Table:
    places = {
        metric: verdicts.places_for(pair for pair in pairs if pair.metric == metric)
        for metric in {pair.metric for pair in pairs}
    }
    footnotes, notes = Footnotes(), [*legend]
    details = [verdicts.support(pair, with_p=True) + footnotes.mark(pair.note) for pair in pairs]
    columns = {
        "Against": [view.cell(pair.b) for pair in pairs],
        "Verdict": [verdicts.cell(p, text.strip()) for p, text in zip(pairs, details, strict=True)],
        "Difference": [verdicts.difference_cell(pair, places[pair.metric]) for pair in pairs],
    }
    if advise and any(pair.next_step for pair in pairs):
        columns["To settle"] = [verdicts.to_settle(pair) for pair in pairs]
        notes.append(verdicts.TO_SETTLE)
    columns["Metric and method"] = [
        Cell(view.metric_title(pair.metric), view.method_title(pair.method)) for pair in pairs
    ]
    rows = list(zip(*columns.values(), strict=True))
    return Table(list(columns), rows, (1, len(columns) - 1), [*footnotes.lines(), *notes])
