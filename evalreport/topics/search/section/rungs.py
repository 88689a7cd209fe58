"""What an adaptive search did in each split: the rungs of halving, and the progress of TPE.

Only scores of one rung of one split are set side by side, since only they have the same rows.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence

from evalreport.report.blocks import Blocks, Details, Grid, Paragraph, Subheading
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Figure, Key, Table
from evalreport.report.text import parameter, parameters
from evalreport.report.view import DatasetView
from evalreport.results.rounding import number, rounded
from evalreport.results.search import Search, SearchRung
from evalreport.results.wording import count, shorten

_MOST_LISTED = 100


def halving(view: DatasetView, search: Search, colour: str) -> Blocks:
    shares = sorted({rung.share for rungs in search.rungs for rung in rungs})
    numbers = {share: at for at, share in enumerate(shares, 1)}
    yield Subheading("What was dropped when")
    yield _rungs(search, numbers)
    yield Grid([_last_split(view, search, numbers, colour)])
    yield Details("Every candidate", [_fates(search, numbers)])


def tpe(view: DatasetView, search: Search, colour: str) -> Blocks:
    yield Subheading("What each split found")
    yield Paragraph(
        f"Each split began with the same {count(search.startup or 0, 'random candidate')}, and "
        "TPE proposed the rest from that split's scores so far. None was dropped early.",
        "small",
    )
    yield _winners(view, search)
    yield Grid([_progress(view, search, colour)])


def _span(values: Iterable[int]) -> str:
    least, *rest = sorted(set(values))
    return f"{least:,} to {rest[-1]:,}" if rest else f"{least:,}"


def _rows(values: Iterable[int]) -> str:
    """Folds differ by a row or two, which is not worth a range."""
    rows = sorted(values)
    return _span(rows if rows[-1] > 1.01 * rows[0] else rows[-1:])


def _keys(search: Search) -> list[str]:
    return list(dict.fromkeys(key for each in search.candidates for key in each.params))


def _values(search: Search, at: int, keys: Sequence[str]) -> list[str]:
    params = search.candidates[at].params
    return [parameter(params[key]) if key in params else "" for key in keys]


def _scores(rung: SearchRung) -> dict[int, float | None]:
    return dict(zip(rung.candidates, rung.scores, strict=True))


def _merit(view: DatasetView, search: Search) -> Callable[[float], float]:
    return view.dataset.metrics[search.metric].oriented


def _best(
    rung: SearchRung, merit: Callable[[float], float], first: int | None = None
) -> int | None:
    """The candidate that leads a rung, or its `first` few."""
    tried = list(_scores(rung).items())[:first]
    merits = {at: merit(score) for at, score in tried if score is not None}
    return max(merits, key=merits.__getitem__, default=None)


def _score(view: DatasetView, search: Search, score: float | None) -> str:
    places = view.places(search.metric) + 1
    return "failed" if score is None else rounded(number(score, places), score)


def _of_last(search: Search) -> str:
    return " in the last split" if len(search.rungs) > 1 else ""


def _rungs(search: Search, numbers: dict[float, int]) -> Table:
    by_share = defaultdict[float, list[tuple[SearchRung, int]]](list)
    for rungs in search.rungs:
        going_on = [*(len(rung.candidates) for rung in rungs[1:]), 1]
        for rung, kept in zip(rungs, going_on, strict=True):
            by_share[rung.share].append((rung, max(len(rung.candidates) - kept, 0)))
    rows = [
        [
            str(at),
            _rows(rung.train_rows for rung, _ in by_share[share]),
            _rows(rung.validation_rows for rung, _ in by_share[share]),
            _span(rung.folds for rung, _ in by_share[share]),
            _span(len(rung.candidates) for rung, _ in by_share[share]),
            _span(dropped for _, dropped in by_share[share]),
        ]
        for share, at in numbers.items()
    ]
    notes = [
        "The best of each rung go on, with any that tie with them or could not be scored on so "
        "few rows. A candidate that needs many rows to do well may be dropped too soon."
    ]
    if later := sum(len(rungs) < len(numbers) for rungs in search.rungs):
        notes.append(f"{count(later, 'split')} had too few rows for rung 1, and began later.")
    heads = ["Rung", "Training rows", "Validation rows", "Inner folds", "Candidates", "Dropped"]
    return Table(heads, rows, notes=notes)


def _fates(search: Search, numbers: dict[float, int]) -> Table:
    ended = Counter(
        last
        for rungs in search.rungs
        for last in {at: numbers[rung.share] for rung in rungs for at in rung.candidates}.items()
    )
    keys, rows = _keys(search), []
    ranked = sorted(enumerate(search.candidates), key=lambda c: (c[1].rank is None, c[1].rank or 0))
    for at, candidate in ranked[:_MOST_LISTED]:
        ended[at, len(numbers)] -= candidate.wins
        fates = [candidate.wins, *(ended[at, rung] for rung in reversed(numbers.values()))]
        rank = str(candidate.rank or "failed")
        rows.append([rank, *_values(search, at, keys), *map(count, fates)])
    notes = ["The numbers count splits: those that it won, and those that dropped it at each rung."]
    if len(ranked) > _MOST_LISTED:
        notes.append(f"These are the best {_MOST_LISTED}; results.json has all {len(ranked):,}.")
    heads = ["Rank", *keys, "Won", *(f"Out at rung {n}" for n in reversed(numbers.values()))]
    return Table(heads, rows, prose=range(len(keys) + 1), notes=notes)


def _last_split(
    view: DatasetView, search: Search, numbers: dict[float, int], colour: str
) -> Figure:
    rungs, merit = search.rungs[-1], _merit(view, search)
    scores = [_scores(rung) for rung in rungs]

    def standing(at: int) -> list[float]:
        found = (of_rung.get(at) for of_rung in reversed(scores))
        return [float("-inf") if score is None else merit(score) for score in found]

    shown = sorted(scores[0], key=standing, reverse=True)[:_MOST_LISTED]
    names = {at: shorten(parameters(search.candidates[at].params), 90) for at in shown}
    kept: list[Container[int | None]] = [*map(set, scores[1:]), {_best(rungs[-1], merit)}]
    points = [
        Point(
            numbers[rung.share],
            score,
            colour,
            f"{names[at]}: {_score(view, search, score)} on {count(rung.train_rows, 'row')}",
            hollow=at not in going_on,
        )
        for rung, of_rung, going_on in zip(rungs, scores, kept, strict=True)
        for at in shown
        if (score := of_rung.get(at)) is not None
    ]
    rows = [
        [names[at], *(_score(view, search, each[at]) if at in each else "" for each in scores)]
        for at in shown
    ]
    cut = f" The best {_MOST_LISTED} are drawn." if len(scores[0]) > _MOST_LISTED else ""
    return Figure(
        "Scores at each rung",
        f"Inner scores{_of_last(search)}. Compare dots only within a rung, since each has its own "
        f"rows.{cut}",
        scatter_chart(points, "Rung", f"{view.metric_title(search.metric)}, inner"),
        Table(["Candidate", *(f"Rung {numbers[rung.share]}" for rung in rungs)], rows),
        legend=[Key("Went on, or won", colour), Key("Dropped", colour, "ring")],
    )


def _winners(view: DatasetView, search: Search) -> Table:
    keys, merit, rows = _keys(search), _merit(view, search), []
    for split, (rung,) in enumerate(search.rungs[:_MOST_LISTED], 1):
        winner, drawn = _best(rung, merit), _best(rung, merit, search.startup)
        assert winner is not None
        scores = _scores(rung)
        rows.append(
            [
                str(split),
                *_values(search, winner, keys),
                f"{rung.candidates.index(winner) + 1:,} of {len(scores):,}",
                _score(view, search, scores[winner]),
                _score(view, search, None if drawn is None else scores[drawn]),
            ]
        )
    notes = ["Each line has one split's winner. Compare scores only along a line."]
    if len(search.rungs) > _MOST_LISTED:
        notes.append(f"These are the first {_MOST_LISTED} splits; results.json has them all.")
    heads = ["Split", *keys, "Found at trial", "Inner score", "Best random one"]
    return Table(heads, rows, prose=range(len(keys) + 1), notes=notes)


def _progress(view: DatasetView, search: Search, colour: str) -> Figure:
    merit, best = _merit(view, search), float("-inf")
    tried, points, rows = _scores(search.rungs[-1][-1]), [], []
    for trial, (at, score) in enumerate(tried.items(), 1):
        leads = score is not None and merit(score) > best
        if trial > _MOST_LISTED and not leads:
            continue
        name = shorten(parameters(search.candidates[at].params), 90)
        rows.append([str(trial), name, text := _score(view, search, score)])
        if score is not None:
            best = max(best, merit(score))
            points.append(Point(trial, score, colour, f"{name}: {text}", hollow=not leads))
    cut = f" Past trial {_MOST_LISTED}, only gains are drawn." if len(tried) > _MOST_LISTED else ""
    return Figure(
        "Scores in the order tried",
        f"Inner scores{_of_last(search)}. If late trials still gain much, more candidates may "
        f"help.{cut}",
        scatter_chart(points, "Trial", f"{view.metric_title(search.metric)}, inner"),
        Table(["Trial", "Candidate", "Inner score"], rows, prose=[0, 1]),
        legend=[Key("Best so far", colour), Key("No better", colour, "ring")],
    )
