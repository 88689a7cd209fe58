"""What an adaptive search did in each split: the rungs of halving, and the progress of TPE.

Scores are compared only within one rung of one split, where they come from the same rows.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from evalreport.report.blocks import Blocks, Grid, Only, Paragraph
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Point
from evalreport.report.figures import Figure, Key, Table, TableColumn, folded, headed, titled
from evalreport.report.text import parameters
from evalreport.report.view import DatasetView
from evalreport.results.rounding import number, rounded
from evalreport.results.search import Search, SearchRung
from evalreport.results.wording import count, shorten
from evalreport.topics.search.section.candidates import inner_places, parameter_columns

_MOST_LISTED = 100


def halving(view: DatasetView, search: Search) -> Blocks:
    shares = sorted({rung.share for rungs in search.rungs for rung in rungs})
    numbers = {share: level for level, share in enumerate(shares, 1)}
    blocks = [
        _rungs(search, numbers),
        Only("html", titled(_last_split(view, search, numbers))),
        folded("Every candidate", [_fates(search, numbers)], key="every-candidate"),
    ]
    return headed("What was dropped when", blocks, key="what-was-dropped-when")


def tpe(view: DatasetView, search: Search, colour: str) -> Blocks:
    start = Paragraph(
        f"Each split began with the same {count(search.startup or 0, 'random candidate')}, and "
        "TPE proposed the rest from that split's scores so far. None was dropped early.",
        "small",
    )
    blocks = [start, _winners(view, search), Grid([_progress(view, search, colour)])]
    return headed("What each split found", blocks, key="what-each-split-found")


def _span(values: Iterable[int]) -> str:
    least, *rest = sorted(set(values))
    return f"{least:,} to {rest[-1]:,}" if rest else f"{least:,}"


def _rows(values: Iterable[int]) -> str:
    """The range of a rung's row counts as text, or just the largest if they are within 1%."""
    rows = sorted(values)
    return _span(rows if rows[-1] > 1.01 * rows[0] else rows[-1:])


def _scores(rung: SearchRung) -> dict[int, float | None]:
    return dict(zip(rung.candidates, rung.scores, strict=True))


def _best(
    rung: SearchRung, oriented: Callable[[float], float], first: int | None = None
) -> int | None:
    """The index of a rung's best candidate, among only its `first` candidates if that is given."""
    tried = list(_scores(rung).items())[:first]
    turned = {index: oriented(score) for index, score in tried if score is not None}
    return max(turned, key=turned.__getitem__, default=None)


def _score(view: DatasetView, search: Search, score: float | None) -> str:
    return "failed" if score is None else rounded(number(score, inner_places(view, search)), score)


def _of_last(search: Search) -> str:
    return " in the last split" if len(search.rungs) > 1 else ""


def _rungs(search: Search, numbers: dict[float, int]) -> Table:
    by_share = defaultdict[float, list[tuple[SearchRung, int]]](list)
    for rungs in search.rungs:
        going_on = [*(len(rung.candidates) for rung in rungs[1:]), 1]
        for rung, kept in zip(rungs, going_on, strict=True):
            by_share[rung.share].append((rung, max(len(rung.candidates) - kept, 0)))
    # For each rung of the table, that rung in every split that had it, and how many it dropped.
    levels = [[rung for rung, _ in by_share[share]] for share in numbers]
    dropped = [[lost for _, lost in by_share[share]] for share in numbers]
    notes = [
        "The best of each rung go on, with any that tie with them or could not be scored on so "
        "few rows. A candidate that needs many rows to do well may be dropped too soon."
    ]
    later = sum(len(rungs) < len(numbers) for rungs in search.rungs)
    if later:
        notes.append(f"{count(later, 'split')} had too few rows for rung 1, and began later.")
    return Table.of(
        TableColumn("Rung", map(str, numbers.values())),
        TableColumn("Training rows", [_rows(r.train_rows for r in level) for level in levels]),
        TableColumn(
            "Validation rows", [_rows(r.validation_rows for r in level) for level in levels]
        ),
        TableColumn("Inner folds", [_span(r.folds for r in level) for level in levels]),
        TableColumn("Candidates", [_span(len(r.candidates) for r in level) for level in levels]),
        TableColumn("Dropped", map(_span, dropped)),
        notes=notes,
    )


def _fates(search: Search, numbers: dict[float, int]) -> Table:
    ended = Counter(
        last
        for rungs in search.rungs
        for last in {
            index: numbers[rung.share] for rung in rungs for index in rung.candidates
        }.items()
    )
    ranked = sorted(enumerate(search.candidates), key=lambda c: (c[1].rank is None, c[1].rank or 0))
    shown = dict(ranked[:_MOST_LISTED])
    for index, candidate in shown.items():
        ended[index, len(numbers)] -= candidate.wins
    notes = [
        "The numbers count splits: those that it won, and those that dropped it at each rung. "
        "Candidates that never failed are ranked by wins, and then by their places."
    ]
    if len(ranked) > _MOST_LISTED:
        notes.append(f"These are the best {_MOST_LISTED}; results.json has all {len(ranked):,}.")
    return Table.of(
        TableColumn("Rank", [str(c.rank or "failed") for c in shown.values()], prose=True),
        *parameter_columns(search.candidates, [*shown.values()]),
        TableColumn("Won", [count(candidate.wins) for candidate in shown.values()]),
        *(
            TableColumn(f"Out at rung {n}", [count(ended[i, n]) for i in shown])
            for n in reversed(numbers.values())
        ),
        notes=notes,
    )


def _last_split(view: DatasetView, search: Search, numbers: dict[float, int]) -> Table:
    rungs, oriented = search.rungs[-1], view.dataset.metrics[search.metric].oriented
    scores = [_scores(rung) for rung in rungs]

    def standing(index: int) -> list[float]:
        by_rung = (of_rung.get(index) for of_rung in reversed(scores))
        return [float("-inf") if score is None else oriented(score) for score in by_rung]

    shown = sorted(scores[0], key=standing, reverse=True)[:_MOST_LISTED]
    names = {index: shorten(parameters(search.candidates[index].params), 90) for index in shown}
    columns = [TableColumn("Candidate", names.values())]
    for rung, of_rung in zip(rungs, scores, strict=True):
        cells = [_score(view, search, of_rung[i]) if i in of_rung else "" for i in shown]
        columns.append(TableColumn(f"Rung {numbers[rung.share]}", cells))
    cut = f" These are the best {_MOST_LISTED}." if len(scores[0]) > _MOST_LISTED else ""
    note = (
        f"Inner scores{_of_last(search)}. Compare them only within a rung, which has its own rows."
    )
    return Table.of(
        *columns, notes=[note + cut], key="scores-at-each-rung", title="Scores at each rung"
    )


def _winners(view: DatasetView, search: Search) -> Table:
    oriented = view.dataset.metrics[search.metric].oriented
    winners, trials, best_scores, random_scores = [], [], [], []
    for (rung,) in search.rungs[:_MOST_LISTED]:
        winner, drawn = _best(rung, oriented), _best(rung, oriented, search.startup)
        assert winner is not None
        scores = _scores(rung)
        winners.append(search.candidates[winner])
        trials.append(f"{rung.candidates.index(winner) + 1:,} of {len(scores):,}")
        best_scores.append(_score(view, search, scores[winner]))
        random_scores.append(_score(view, search, None if drawn is None else scores[drawn]))
    notes = ["Each line has one split's winner. Compare scores only along a line."]
    if len(search.rungs) > _MOST_LISTED:
        notes.append(f"These are the first {_MOST_LISTED} splits; results.json has them all.")
    return Table.of(
        TableColumn("Split", map(str, range(1, len(winners) + 1)), prose=True),
        *parameter_columns(search.candidates, winners),
        TableColumn("Found at trial", trials),
        TableColumn("Inner score", best_scores),
        TableColumn("Best random one", random_scores),
        notes=notes,
    )


def _progress(view: DatasetView, search: Search, colour: str) -> Figure:
    oriented, best = view.dataset.metrics[search.metric].oriented, float("-inf")
    tried, points, rows = _scores(search.rungs[-1][-1]), [], []
    for trial, (index, score) in enumerate(tried.items(), 1):
        leads = score is not None and oriented(score) > best
        if trial > _MOST_LISTED and not leads:
            continue
        name = shorten(parameters(search.candidates[index].params), 90)
        text = _score(view, search, score)
        rows.append((str(trial), name, text))
        if score is not None:
            best = max(best, oriented(score))
            points.append(Point(trial, score, colour, f"{name}: {text}", hollow=not leads))
    trials, names, texts = zip(*rows, strict=True)
    cut = f" Past trial {_MOST_LISTED}, only gains are drawn." if len(tried) > _MOST_LISTED else ""
    return Figure(
        "Scores in the order tried",
        f"Inner scores{_of_last(search)}. If late trials still gain much, more candidates may "
        f"help.{cut}",
        scatter_chart(points, "Trial", f"{view.metric_title(search.metric)}, inner"),
        Table.of(
            TableColumn("Trial", trials, prose=True),
            TableColumn("Candidate", names, prose=True),
            TableColumn("Inner score", texts),
        ),
        legend=[Key("Best so far", colour), Key("No better", colour, "ring")],
        key="scores-in-the-order-tried",
    )
