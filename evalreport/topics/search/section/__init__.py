"""A model's search: its candidates, their inner scores, and those that won."""

from collections.abc import Iterator

from evalreport.report import hooks
from evalreport.report.blocks import (
    Blocks,
    Bullets,
    Fact,
    Facts,
    Grid,
    Only,
    Paragraph,
    Parameters,
    Styled,
    Subheading,
)
from evalreport.report.charts.layouts import FIT_TIME, scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Figure, Key, Table
from evalreport.report.prose import listed, metric_name
from evalreport.report.section import CardSection
from evalreport.report.text import duration, parameter, parameters
from evalreport.report.view import DatasetView
from evalreport.results.models import ModelResult
from evalreport.results.rounding import number, rounded
from evalreport.results.search import CandidateScore, Search
from evalreport.results.wording import count, shorten
from evalreport.topics.search.section import rungs

MOST_DRAWN = 100
MOST_LISTED = 300
MOST_WINNERS = 10
_ADAPTIVE = {"halving": rungs.halving, "tpe": rungs.tpe}


def of_model(view: DatasetView, model: str) -> Blocks:
    if (search := view.dataset.models[model].search) is None:
        return
    yield Paragraph(
        f"{_what(search)}, tuned inside each split's training rows, so no test row had a say in "
        "the choice.",
        "lead",
    )
    places = view.places(search.metric)
    flatters = Styled(" (the mean of each split's own winner, which tends to flatter)", "quiet")
    facts = [
        Fact("Recommended", Parameters(search.recommended)),
        Fact("Tuned on", f"{view.metric_title(search.metric)}; {search.inner}"),
        Fact("Best inner score", [number(search.best_inner, places), flatters]),
    ]
    if search.nested is not None:
        quote = Styled(" (the one to quote)", "quiet")
        facts.append(Fact("Test score", [Styled(number(search.nested, places), "strong"), quote]))
    yield Facts(facts)
    if search.alike:
        yield from _ranked_by_score(view, search, view.colours[model])
    else:
        yield Paragraph(_how_chosen_by_wins(search), "small")
        yield from _ADAPTIVE[search.method](view, search, view.colours[model])
        yield Bullets(list(_errors(search)))


def _what(search: Search) -> str:
    candidates = count(search.tried, "candidate")
    if search.method == "tpe":
        return f"A search by Optuna's TPE over {candidates} a split"
    halved = ", by successive halving" if search.halved else ""
    return f"A {search.kind} search over {candidates}{halved}"


def _ranked_by_score(view: DatasetView, search: Search, colour: str) -> Blocks:
    if search.method == "halving":
        yield Paragraph(
            "Halving saved nothing here, and tried every candidate on all rows. There were too few "
            "candidates or rows, or smaller subsets could not settle anything.",
            "small",
        )
    yield Paragraph(_how_chosen(search, view.places(search.metric)), "small")
    yield Grid(list(_figures(view, search, colour)))
    yield Bullets(list(_errors(search)))
    yield Only("html", [Subheading("The winners"), _winners(view, search)])


def _how_chosen_by_wins(search: Search) -> str:
    if len(search.chosen) == 1:
        return "The recommended candidate has the best inner score of those tried on all rows."
    wins = search.chosen.count(search.recommended)
    text = f"The recommended candidate won {wins:,} of {count(len(search.chosen), 'split')}"
    if wins and any(c.wins == wins and c.params != search.recommended for c in search.candidates):
        text += ", as others did, so the choice among them is open"
    return (
        f"{text}. Those that never failed are ranked by wins and then by their places, since the "
        "splits did not all score the same candidates on all rows."
    )


def _how_chosen(search: Search, places: int) -> str:
    best = next((each for each in search.candidates if each.params == search.recommended), None)
    if best is None or best.score is None:
        return "No candidate has a score in every split, so the commonest winner is recommended."
    score, text = number(best.score, places), "The recommended candidate has the best inner score"
    if len(search.chosen) == 1:
        return f"{text}."
    text += f" over all splits together, {score}"
    if score == number(search.best_inner, places):
        return f"{text}."
    return (
        f"{text}. The best inner score differs from that because each split picks its own winner, "
        "partly by luck."
    )


def _best_first(search: Search) -> list[CandidateScore]:
    return sorted(search.candidates, key=lambda c: (c.rank is None, c.rank or 0))


def _places(view: DatasetView, search: Search) -> int:
    """Decimals for inner scores: one more than a test score has, to tell close ones apart."""
    return view.places(search.metric) + 1


def _candidates(
    view: DatasetView, search: Search, listed: list[CandidateScore], most: int
) -> Table:
    places = _places(view, search)
    keys = list(dict.fromkeys(key for candidate in listed for key in candidate.params))

    def timed(mean: float | None, spread: float | None) -> str:
        return rounded(duration(mean) + ("" if spread is None else f" ± {duration(spread)}"), mean)

    def scored(mean: float | None, spread: float | None) -> str:
        either_way = "" if spread is None else f" ± {number(spread, places)}"
        return rounded(number(mean, places) + either_way, mean)

    rows = [
        [
            "failed" if c.error else "n/a" if c.rank is None else str(c.rank),
            *(parameter(c.params[key]) if key in c.params else "" for key in keys),
            scored(c.score, c.spread),
            count(c.wins),
            timed(c.fit_time, c.fit_time_spread),
            timed(c.predict_time, c.predict_time_spread),
        ]
        for c in listed[:most]
    ]
    notes = ["± is one standard deviation over the inner folds."]
    if search.times_estimated:
        notes.append(
            "One fit served several candidates. Times estimate what each would take alone."
        )
    if len(listed) > most:
        notes.append(f"These are the best {most} of {len(listed):,}; results.json has them all.")
    heads = ["Rank", *keys, "Inner score", "Splits won", "Fit", "Predict"]
    return Table(heads, rows, prose=range(len(keys) + 1), notes=notes)


def _winners(view: DatasetView, search: Search) -> Table:
    """The best candidate overall, and those that some split chose."""
    chosen = [c for i, c in enumerate(_best_first(search)) if c.wins or i == 0]
    return _candidates(view, search, chosen, max(MOST_WINNERS, len(search.chosen) + 1))


def _errors(search: Search) -> Iterator[str]:
    failed: dict[str, list[CandidateScore]] = {}
    for candidate in search.candidates:
        if candidate.error:
            failed.setdefault(candidate.error, []).append(candidate)
    for error, group in failed.items():
        which = parameters(group[0].params) + (" and others" if len(group) > 1 else "")
        yield f"{count(len(group), 'candidate')} failed ({which}): {error}"


def _figures(view: DatasetView, search: Search, colour: str) -> Iterator[Figure]:
    ranked, places = _best_first(search), _places(view, search)
    by_rank, by_time, rows = [], [], []
    for position, c in enumerate(ranked[:MOST_DRAWN], 1):
        if c.score is None:
            continue
        name, score, spread = shorten(parameters(c.params), 90), number(c.score, places), c.spread
        low, high = (None, None) if spread is None else (c.score - spread, c.score + spread)
        tip, lost = f"{name}: {score}", not c.wins
        by_rank.append(Point(position, c.score, colour, tip, low, high, hollow=lost))
        if c.fit_time is not None:
            tip += f", {duration(c.fit_time)}"
            by_time.append(Point(c.fit_time, c.score, colour, tip, hollow=lost))
            rows.append([name, score, duration(c.fit_time)])
    metric = f"{view.metric_title(search.metric)}, inner"
    legend = [Key("Won a split", colour), Key("Never chosen", colour, "ring")]
    cut = f" The best {MOST_DRAWN} are drawn." if len(ranked) > MOST_DRAWN else ""
    if by_rank:
        caption = (
            "Mean score on the inner folds, ± one standard deviation. Where the leaders lie level, "
            f"the choice among them matters little.{cut}"
        )
        chart = scatter_chart(by_rank, "Candidates, best first", metric)
        table = _candidates(view, search, ranked, MOST_LISTED)
        yield Figure("Every candidate", caption, chart, table, legend=legend)
    if by_time:
        caption = f"Whether slower candidates score better on the inner folds.{cut}"
        chart = scatter_chart(by_time, FIT_TIME, metric)
        table = Table(["Candidate", "Inner score", "Fit"], rows)
        yield Figure("Candidates' fit times", caption, chart, table, legend=legend)


def methods(view: DatasetView, label: str, model: ModelResult) -> Iterator[str]:
    if (search := model.search) is None:
        return
    kind = (
        "a grid search" if search.kind == "grid" else "a random search (Bergstra and Bengio, 2012)"
    )
    if search.method == "tpe":
        kind = (
            "a search by the tree-structured Parzen estimator (Bergstra et al., 2011) in Optuna "
            "(Akiba et al., 2019)"
        )
    tuned = [key for candidate in search.candidates for key in candidate.params]
    yield (
        f"For {label}, {kind} of {count(search.tried, 'candidate')} chose "
        f"{listed(tuned or ['the parameters'])} by {metric_name(view, search.metric)}, on "
        f"{search.inner} within each split's training rows."
    )
    if search.startup:
        yield f"The first {min(search.startup, search.tried):,} were drawn at random."
    if search.halved:
        rungs = max(search.rungs, key=len)
        yield (
            f"Successive halving (Jamieson and Talwalkar, 2016) began on as little as 1/"
            f"{round(1 / rungs[0].share)} of the inner training rows, and passed the best "
            f"1/{round(1 / rungs[-2].share)} of the candidates to each larger subset; the winner "
            "was chosen on all of those rows."
        )


def tuned_parameters(model: ModelResult) -> dict[str, str]:
    if (search := model.search) is None:
        return {}
    return {
        key: parameter(search.recommended[key]) if key in search.recommended else ""
        for candidate in search.candidates
        for key in candidate.params
    }


PARTS = [
    CardSection("search", "Search", of_model, after="curves"),
    hooks.TUNED_PARAMETERS.answered_by(tuned_parameters),
    hooks.METHODS_OF_TUNING.answered_by(methods),
]
