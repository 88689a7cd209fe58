"""A history in words: whether the scores have moved, and what each build changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evalreport.report.text import isolated
from evalreport.report.view import DatasetView
from evalreport.results.history import (
    BuildComparison,
    PastBuild,
    PastScore,
    ScoreHistory,
    ScoreMove,
)
from evalreport.results.rounding import decimals, number, own_places, places_apart
from evalreport.results.wording import count, joined

_CHANGED = {
    "data": "the data",
    "positive": "the positive class",
    "splits": "the splits",
    "metric": "the primary metric",
    "weights": "the suite's weights or average",
    "method": "the way of scoring",
    "evalreport": "evalreport's version",
}
DECIDED = ("worse", "better")


@dataclass(frozen=True)
class HistoryView:
    """A dataset's history, with the names and rounding that its sentences and charts share."""

    view: DatasetView
    history: ScoreHistory

    @cached_property
    def labels(self) -> list[str]:
        """Each build's label. One that repeats, as on a dirty tree, is numbered."""
        seen: Counter[str] = Counter()
        labels = []
        for build in self.history.builds:
            seen[build.label] += 1
            times = seen[build.label]
            labels.append(isolated(build.label) + (f" ({times})" if times > 1 else ""))
        return labels

    @property
    def numbers(self) -> range:
        """Each build's number, which stands for it on a chart, where labels would collide."""
        return range(self.history.total - len(self.history.builds) + 1, self.history.total + 1)

    def numbered(self, place: int) -> str:
        return f"{self.numbers[place]}:\u00a0{self.labels[place]}"

    @cached_property
    def models(self) -> list[str]:
        """The present models, best first, and then those that were removed."""
        return [*dict.fromkeys([*self.view.leaderboard, *reversed(self.history.titles)])]

    def title(self, model: str) -> str:
        present = model in self.view.dataset.models
        return isolated(self.view.plain_label(model) if present else self.history.titles[model])

    def names(self, models: Sequence[str]) -> str:
        return joined([*map(self.title, models)], "models")

    def places(self, score: PastScore) -> int:
        return own_places(score.value, score.low, score.high, self.view.internal.places())


def what_changed(changed: Sequence[str], joiner: str = "and") -> str:
    """A clause such as "the data and the splits changed"."""
    return f"{joined([_CHANGED.get(what, what) for what in changed], 'things', joiner)} changed"


def change_text(move: ScoreMove) -> tuple[str, str]:
    """A difference, and its interval or "". No end is rounded to 0, since its sign decides."""
    places = decimals(move.difference, move.low, move.high)
    ends = [end for end in (move.low, move.high) if end is not None]
    texts = (number(end, places_apart(end, 0, places), signed=True) for end in ends)
    return number(move.difference, places, signed=True), " to ".join(texts)


def answer(past: HistoryView) -> str:
    """Whether any score has moved over the last few builds."""
    builds, recent = past.history.builds, past.history.recent
    if recent is None:
        return "There is no earlier build to compare with yet."
    start = past.labels[recent.against]
    if recent.changed:
        return (
            f"The scores cannot be compared with those of {start}, since "
            f"{what_changed(recent.changed)}."
        )
    steps = _steps_since(builds, recent.against)
    ago = "the build before" if len(steps) == 1 else f"{len(steps)} builds ago"
    branch = " on this branch" * (len(steps) < len(builds) - 1 - recent.against)
    since, left_out = f"Since {start}, {ago}{branch}", [*_left_out(past, recent)]
    # The verdicts of single builds that the two ends hide, such as a fall after a gain.
    hidden = [
        (move.verdict, model, place)
        for place, step in steps.items()
        for model, move in step.moves.items()
        if move.verdict in DECIDED and move.verdict != recent.moves.get(model, ScoreMove()).verdict
    ]
    is_all = not left_out and all(model in builds[-1].scores for _, model, _ in hidden)
    moved = _moved(past, recent, "model" if is_all else "comparable model")
    if not hidden:
        opening = f"{since}, {moved}."
    elif any(move.verdict in DECIDED for move in recent.moves.values()):
        opening = f"{since}, {moved}. On the way, {_on_the_way(past, hidden)}."
    else:
        opening = f"{since}, {_on_the_way(past, hidden)}. From first to last, {moved}."
    return " ".join([opening, *left_out])


def _steps_since(builds: Sequence[PastBuild], start: int) -> dict[int, BuildComparison]:
    """By place, the steps that lead from a build to the last one, oldest first."""
    steps, place = dict[int, BuildComparison](), len(builds) - 1
    while place > start and (step := builds[place].step):
        steps, place = {place: step} | steps, step.against
    return steps


def _on_the_way(past: HistoryView, verdicts: Sequence[tuple[str, str, int]]) -> str:
    """A clause on each (verdict, model, place), which ends with the latest."""
    clauses = []
    for verdict in dict.fromkeys(verdict for verdict, _, _ in reversed(verdicts)):
        models = dict.fromkeys(model for its, model, _ in verdicts if its == verdict)
        labels = dict.fromkeys(past.labels[place] for its, _, place in verdicts if its == verdict)
        clauses.append(f"{past.names([*models])} got {verdict} in {joined([*labels], 'builds')}")
    return ", and ".join(reversed(clauses))


def _moved(past: HistoryView, recent: BuildComparison, noun: str) -> str:
    info, moves = past.view.dataset.metrics[past.view.dataset.primary_metric], recent.moves
    tested = [model for model in past.models if model in moves and moves[model].verdict]
    decided = [model for model in tested if moves[model].verdict in DECIDED]
    if not tested:
        return f"no {noun}'s {info.spoken} has changed"
    if not decided:
        opening = f"no {noun}'s {info.spoken} is shown to have moved"
        return f"{opening}: {_amount(past, recent, tested[0])}, which could be noise"
    first = min(decided, key=lambda model: moves[model].verdict != "worse")
    amount = _amount(past, recent, first, "it" if len(decided) == 1 else "")
    return f"{_verdicts(past, moves)} on {info.spoken}: {amount}"


def _verdicts(past: HistoryView, moves: dict[str, ScoreMove]) -> str:
    by_verdict = {
        verdict: [m for m in past.models if m in moves and moves[m].verdict == verdict]
        for verdict in DECIDED
    }
    return ", and ".join(
        f"{past.names(models)} got {verdict}" for verdict, models in by_verdict.items() if models
    )


def _amount(past: HistoryView, recent: BuildComparison, model: str, subject: str = "") -> str:
    builds, dataset = past.history.builds, past.view.dataset
    first = recent.moves[model].against
    old, new = builds[first or recent.against].scores[model], builds[-1].scores[model]
    when = f" in {past.labels[first]}" if first else ""
    places = places_apart(old.value, new.value, past.places(new))
    change, interval = change_text(recent.moves[model])
    ideal = dataset.metrics[dataset.primary_metric].ideal
    return (
        f"{subject or past.title(model)} went from {number(old.value, places)}{when} to "
        f"{number(new.value, places)}, a change of {change}"
        + (f" ({past.view.level} interval {interval})" if interval else "")
        + ("" if ideal is None else f" in its distance from {ideal:g}")
    )


def _left_out(past: HistoryView, recent: BuildComparison) -> Iterator[str]:
    """Sentences on the present models that have no verdict."""
    old, new = past.history.builds[recent.against].scores, past.history.builds[-1].scores
    groups: dict[tuple[str, str], list[str]] = {}
    for model in past.view.leaderboard:
        if new[model].failed:
            verbs = "fails", "fail"
        elif new[model].void:
            verbs = "is void", "are void"
        elif model in recent.moves and recent.moves[model].verdict:
            continue
        elif model not in old:
            verbs = "is new", "are new"
        elif old[model].void:
            verbs = "was void then", "were void then"
        elif old[model].failed:
            verbs = "no longer fails", "no longer fail"
        elif model in recent.moves and not recent.moves[model].verdict:
            verbs = "changed, but has no test", "changed, but have no test"
        else:
            continue
        groups.setdefault(verbs, []).append(model)
    for (one, several), models in groups.items():
        yield f"{past.names(models)} {one if len(models) == 1 else several}."


def extent(history: ScoreHistory) -> str:
    """Which builds are shown."""
    shown = len(history.builds)
    if shown < history.total:
        return f"the last {shown} of {count(history.total, 'build')}"
    return count(shown, "build")
