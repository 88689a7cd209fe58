"""The section on a model's search, and what the pipeline's diagram and the methods say of it."""

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Bullets, Details, Fact, Facts, Paragraph, Styled
from evalreport.report.figures import introduced
from evalreport.report.section import CardSection
from evalreport.report.text import parameter, parameters
from evalreport.report.view import DatasetView
from evalreport.results.base import Params
from evalreport.results.models import ModelResult, refit_words
from evalreport.results.rounding import number
from evalreport.results.search import Search
from evalreport.results.wording import count
from evalreport.topics.search.section import candidates, methods, rungs


def of_model(view: DatasetView, model: str) -> Blocks:
    search = view.dataset.models[model].search
    if search is None:
        return
    yield Paragraph(_answer(view, search))
    failed = sum(candidate.error is not None for candidate in search.candidates)
    summary = f"The {count(len(search.candidates), 'candidate')}"
    lead = f"{_description(search)}, run on each split's training rows alone."
    yield Details(
        f"{summary}, of which {failed:,} failed" if failed else summary,
        introduced(lead, _evidence(view, model, search)),
    )


def _code(params: Params) -> Styled:
    return Styled(parameters(params), "code")


def _answer(view: DatasetView, search: Search) -> list[str | Styled]:
    """What the refit chose, if that is known, and what the splits chose."""
    if search.refit is None:
        afresh = " “evalreport fit” searches again, and may choose otherwise."
        return [*_choices(search), afresh]
    refit = refit_words(has_final=any(test_set.is_final for test_set in view.cohorts))
    return [
        "It uses ",
        _code(search.refit),
        f" in {refit}. Each fit runs its own search. ",
        *_choices(search),
    ]


def _choices(search: Search) -> list[str | Styled]:
    splits = len(search.chosen)
    if splits == 1:
        return ["Its one split chose ", _code(search.chosen[0]), "."]
    # By wins, since candidates that differ in a secret have equal parameters once it is masked.
    winners = sorted((c for c in search.candidates if c.wins), key=lambda c: -c.wins)
    first = winners[0]
    if len(winners) == 1:
        return [f"All {splits:,} splits chose ", _code(first.params), "."]
    if first.wins == 1:
        return [f"Each of the {splits:,} splits chose a different candidate."]
    if first.wins == winners[1].wins:
        return [
            f"The {splits:,} splits chose {len(winners):,} different candidates, none more than "
            f"{first.wins:,} times."
        ]
    return [
        "The splits most often chose ",
        _code(first.params),
        f" ({first.wins:,} of {splits:,}).",
    ]


def _evidence(view: DatasetView, model: str, search: Search) -> Blocks:
    places = view.internal.places(search.metric)
    whose = "the mean of each split's own winner" if len(search.chosen) > 1 else "the winner's"
    flatters = Styled(f" ({whose}, which tends to flatter)", "quiet")
    facts = [
        Fact("Tuned on", f"{view.metric_title(search.metric)}; {search.inner}"),
        Fact("Inner score", [number(search.best_inner, places), flatters]),
    ]
    if search.nested is not None:
        advice = " (void)" if view.dataset.models[model].void else " (the one to quote)"
        facts.append(Fact("Test score", [number(search.nested, places), Styled(advice, "quiet")]))
    yield Facts(facts)
    if search.alike:
        yield from candidates.ranked_by_score(view, search)
    elif search.method == "halving":
        yield from rungs.halving(view, search)
    else:
        yield from rungs.tpe(view, search, view.colours[model])
    yield Bullets(list(candidates.errors(search)))


def _description(search: Search) -> str:
    tried = count(search.tried, "candidate")
    if search.method == "tpe":
        return f"A search by Optuna's TPE over {tried} a split"
    halved = ", by successive halving" if search.halved else ""
    return f"A {search.kind} search over {tried}{halved}"


def tuned_parameters(model: ModelResult) -> dict[str, str] | None:
    """Each searched parameter with its value in the refit, or with "" if that is not known."""
    search = model.search
    if search is None:
        return None
    refit = search.refit or {}
    return {
        key: parameter(refit[key]) if key in refit else ""
        for candidate in search.candidates
        for key in candidate.params
    }


PARTS = [
    CardSection("search", "Search", of_model, after="curves", question="What did tuning choose?"),
    hooks.TUNED_PARAMETERS.answered_by(tuned_parameters),
    hooks.METHODS_OF_TUNING.answered_by(methods.sentences),
]
