"""A search's candidates: their inner scores and times, their failures, and those that won."""

from collections.abc import Iterator, Sequence

from evalreport.report.blocks import Blocks, Bullets, Grid, Only, Paragraph
from evalreport.report.charts.layouts import FIT_TIME, scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Figure, Key, Table, TableColumn, headed
from evalreport.report.formats import duration
from evalreport.report.text import parameter, parameters
from evalreport.report.view import DatasetView
from evalreport.results.rounding import number, rounded
from evalreport.results.search import CandidateScore, Search
from evalreport.results.wording import count, shorten

MOST_DRAWN = 100
MOST_LISTED = 300
MOST_WINNERS = 10


def ranked_by_score(view: DatasetView, search: Search, colour: str) -> Blocks:
    if search.method == "halving":
        yield Paragraph(
            "Halving saved nothing here, and tried every candidate on all rows. There were too few "
            "candidates or rows, or smaller subsets could not settle anything.",
            "small",
        )
    yield Paragraph(_how_chosen(search, view.internal.places(search.metric)), "small")
    yield Grid(list(_figures(view, search, colour)))
    yield Bullets(list(errors(search)))
    yield Only("html", headed("The winners", [_winners(view, search)], key="the-winners"))


def how_chosen_by_wins(search: Search) -> str:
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
    best = next((c for c in search.candidates if c.params == search.recommended), None)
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


def inner_places(view: DatasetView, search: Search) -> int:
    """Decimals for inner scores: one more than a test score has, to tell close ones apart."""
    return view.internal.places(search.metric) + 1


def _candidates(
    view: DatasetView, search: Search, listed: list[CandidateScore], most: int
) -> Table:
    places = inner_places(view, search)

    def timed(mean: float | None, spread: float | None) -> str:
        return rounded(duration(mean) + ("" if spread is None else f" ± {duration(spread)}"), mean)

    def scored(mean: float | None, spread: float | None) -> str:
        either_way = "" if spread is None else f" ± {number(spread, places)}"
        return rounded(number(mean, places) + either_way, mean)

    shown = listed[:most]
    notes = ["± is one standard deviation over the inner folds."]
    if search.times_estimated:
        notes.append(
            "One fit served several candidates. Times estimate what each would take alone."
        )
    if len(listed) > most:
        notes.append(f"These are the best {most} of {len(listed):,}; results.json has them all.")
    ranks = ["failed" if c.error else "n/a" if c.rank is None else str(c.rank) for c in shown]
    return Table.of(
        TableColumn("Rank", ranks, prose=True),
        *parameter_columns(listed, shown),
        TableColumn("Inner score", [scored(c.score, c.spread) for c in shown]),
        TableColumn("Splits won", [count(c.wins) for c in shown]),
        TableColumn("Fit", [timed(c.fit_time, c.fit_time_spread) for c in shown]),
        TableColumn("Predict", [timed(c.predict_time, c.predict_time_spread) for c in shown]),
        notes=notes,
    )


def parameter_columns(
    every: Sequence[CandidateScore], shown: Sequence[CandidateScore]
) -> list[TableColumn]:
    """A column for each parameter that any candidate has, with the values of those `shown`."""
    keys = dict.fromkeys(key for candidate in every for key in candidate.params)
    return [
        TableColumn(
            key, [parameter(c.params[key]) if key in c.params else "" for c in shown], prose=True
        )
        for key in keys
    ]


def _winners(view: DatasetView, search: Search) -> Table:
    """The best candidate overall, and those that some split chose."""
    chosen = [c for i, c in enumerate(_best_first(search)) if c.wins or i == 0]
    return _candidates(view, search, chosen, max(MOST_WINNERS, len(search.chosen) + 1))


def errors(search: Search) -> Iterator[str]:
    failed: dict[str, list[CandidateScore]] = {}
    for candidate in search.candidates:
        if candidate.error:
            failed.setdefault(candidate.error, []).append(candidate)
    for error, group in failed.items():
        which = parameters(group[0].params) + (" and others" if len(group) > 1 else "")
        yield f"{count(len(group), 'candidate')} failed ({which}): {error}"


def _figures(view: DatasetView, search: Search, colour: str) -> Iterator[Figure]:
    ranked, places = _best_first(search), inner_places(view, search)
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
        yield Figure("Every candidate", caption, chart, table, legend=legend, key="every-candidate")
    if by_time:
        caption = f"Whether slower candidates score better on the inner folds.{cut}"
        chart = scatter_chart(by_time, FIT_TIME, metric)
        table = Table.of(
            *map(TableColumn, ["Candidate", "Inner score", "Fit"], zip(*rows, strict=True))
        )
        yield Figure(
            "Candidates' fit times",
            caption,
            chart,
            table,
            legend=legend,
            key="candidates-fit-times",
        )
