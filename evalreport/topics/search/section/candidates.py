"""A search's candidates: their inner scores and times, and their failures."""

from collections.abc import Iterator, Sequence

from evalreport.report.blocks import Blocks, Only, Paragraph
from evalreport.report.figures import Table, TableColumn
from evalreport.report.formats import duration
from evalreport.report.text import parameter, parameters
from evalreport.report.view import DatasetView
from evalreport.results.rounding import number, rounded
from evalreport.results.search import CandidateScore, Search
from evalreport.results.wording import count

MOST_LISTED = 300


def ranked_by_score(view: DatasetView, search: Search) -> Blocks:
    if search.method == "halving":
        yield Paragraph(
            "Halving saved nothing here, and tried every candidate on all rows. There were too few "
            "candidates or rows, or smaller subsets could not settle anything.",
            "small",
        )
    yield Paragraph(_best_on_average(view, search), "small")
    # A Markdown card leaves out times, which differ from build to build.
    yield Only("html", [_candidates(view, search, with_times=True)])
    yield Only("markdown", [_candidates(view, search, with_times=False)])


def _best_on_average(view: DatasetView, search: Search) -> str:
    """The candidate with the best mean inner score, or "" for one split, whose winner that is."""
    if len(search.chosen) == 1:
        return ""
    best = [candidate for candidate in search.candidates if candidate.rank == 1]
    if not best:
        return "No candidate has a score in every split, so none is ranked."
    tied = f" and {count(len(best) - 1, 'other')}" if len(best) > 1 else ""
    return (
        "Averaged over the splits, the best inner score of one candidate is "
        f"{number(best[0].score, inner_places(view, search))}, for {parameters(best[0].params)}"
        f"{tied}. Each fit picks its own winner from its own rows, partly by luck."
    )


def inner_places(view: DatasetView, search: Search) -> int:
    """Decimals for inner scores: one more than a test score has, to tell close ones apart."""
    return view.internal.places(search.metric) + 1


def _candidates(view: DatasetView, search: Search, *, with_times: bool) -> Table:
    listed = sorted(search.candidates, key=lambda c: (c.rank is None, c.rank or 0))
    places = inner_places(view, search)

    def timed(mean: float | None, spread: float | None) -> str:
        return rounded(duration(mean) + ("" if spread is None else f" ± {duration(spread)}"), mean)

    def scored(mean: float | None, spread: float | None) -> str:
        either_way = "" if spread is None else f" ± {number(spread, places)}"
        return rounded(number(mean, places) + either_way, mean)

    shown = [c for place, c in enumerate(listed) if place < MOST_LISTED or c.wins]
    notes = ["± is one standard deviation over the inner folds."]
    if with_times and search.times_estimated:
        notes.append(
            "One fit served several candidates. Times estimate what each would take alone."
        )
    if len(shown) < len(listed):
        notes.append(
            f"These are the best {MOST_LISTED} of {len(listed):,}, and any other that won a split; "
            "results.json has them all."
        )
    ranks = ["failed" if c.error else "n/a" if c.rank is None else str(c.rank) for c in shown]
    times = [
        TableColumn("Fit", [timed(c.fit_time, c.fit_time_spread) for c in shown]),
        TableColumn("Predict", [timed(c.predict_time, c.predict_time_spread) for c in shown]),
    ]
    return Table.of(
        TableColumn("Rank", ranks, prose=True),
        *parameter_columns(listed, shown),
        TableColumn("Inner score", [scored(c.score, c.spread) for c in shown]),
        TableColumn("Splits won", [count(c.wins) for c in shown]),
        *(times if with_times else ()),
        notes=notes,
        key="every-candidate",
        title="Every candidate",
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


def errors(search: Search) -> Iterator[str]:
    failed: dict[str, list[CandidateScore]] = {}
    for candidate in search.candidates:
        if candidate.error:
            failed.setdefault(candidate.error, []).append(candidate)
    for error, group in failed.items():
        which = parameters(group[0].params) + (" and others" if len(group) > 1 else "")
        yield f"{count(len(group), 'candidate')} failed ({which}): {error}"
