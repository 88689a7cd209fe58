"""The section on a model's search, and what the pipeline's diagram and the methods say of it."""

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Bullets, Fact, Facts, Paragraph, Parameters, Styled
from evalreport.report.figures import introduced
from evalreport.report.section import CardSection
from evalreport.report.text import parameter
from evalreport.report.view import DatasetView
from evalreport.results.models import ModelResult
from evalreport.results.rounding import number
from evalreport.results.search import Search
from evalreport.results.wording import count
from evalreport.topics.search.section import candidates, methods, rungs

_ADAPTIVE = {"halving": rungs.halving, "tpe": rungs.tpe}


def of_model(view: DatasetView, model: str) -> Blocks:
    search = view.dataset.models[model].search
    if search is None:
        return
    lead = (
        f"{_description(search)}, tuned inside each split's training rows, so no test row had a "
        "say in the choice."
    )
    yield from introduced(lead, _outcome(view, search, view.colours[model]))


def _outcome(view: DatasetView, search: Search, colour: str) -> Blocks:
    places = view.internal.places(search.metric)
    flatters = Styled(" (the mean of each split's own winner, which tends to flatter)", "quiet")
    facts = [
        Fact("Recommended", Parameters(search.recommended)),
        Fact("Tuned on", f"{view.metric_title(search.metric)}; {search.inner}"),
        Fact("Best inner score", [number(search.best_inner, places), flatters]),
    ]
    if search.nested is not None:
        quote = Styled(" (the one to quote)", "quiet")
        facts.append(Fact("Test score", [Styled(number(search.nested, places), "strong"), quote]))
    if search.refit is not None:
        later = "Final test" if any(c.is_final for c in view.cohorts) else "External tests"
        facts.append(Fact(f"{later} used", Parameters(search.refit)))
    yield Facts(facts)
    if search.refit is not None and search.refit != search.recommended:
        yield Paragraph(
            "That test is of one more fit, whose own search used all its training rows.",
            "small",
        )
    if search.alike:
        yield from candidates.ranked_by_score(view, search, colour)
    else:
        yield Paragraph(candidates.how_chosen_by_wins(search), "small")
        yield from _ADAPTIVE[search.method](view, search, colour)
        yield Bullets(list(candidates.errors(search)))


def _description(search: Search) -> str:
    tried = count(search.tried, "candidate")
    if search.method == "tpe":
        return f"A search by Optuna's TPE over {tried} a split"
    halved = ", by successive halving" if search.halved else ""
    return f"A {search.kind} search over {tried}{halved}"


def tuned_parameters(model: ModelResult) -> dict[str, str] | None:
    search = model.search
    if search is None:
        return None
    return {
        key: parameter(search.recommended[key]) if key in search.recommended else ""
        for candidate in search.candidates
        for key in candidate.params
    }


PARTS = [
    CardSection("search", "Search", of_model, after="curves"),
    hooks.TUNED_PARAMETERS.answered_by(tuned_parameters),
    hooks.METHODS_OF_TUNING.answered_by(methods.sentences),
]
