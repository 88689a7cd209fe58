"""A dataset's comparisons, family by family, in the leaderboard's order and not the study's."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE, GUESSING
from evalreport.results.scores import Comparison
from evalreport.results.wording import count, joined

_TITLES = {
    BASELINE: "Against the baseline",
    GUESSING: "Against guessing",
    "all pairs": "Between models",
}
_NAMED = 3


@dataclass(frozen=True)
class FamilyView:
    """Comparisons that are adjusted together for multiplicity.

    If not `declared` by the study, they were run only to find which models could be the best.
    """

    name: str
    title: str
    pairs: Sequence[Comparison]
    declared: bool = True
    # Whether its title already names its methods.
    names_methods: bool = False


def families(view: DatasetView) -> list[FamilyView]:
    """A dataset's families. Those against the baseline come last: which model wins matters more."""
    if view.dataset.untestable:
        return []
    groups: dict[str, list[Comparison]] = {}
    for pair in view.dataset.comparisons:
        groups.setdefault(pair.family, []).append(pair)
    views = []
    for name, pairs in groups.items():
        # If every pair has the same `b`, that model stays second.
        facing = name in (BASELINE, GUESSING) or len(pairs) > len({pair.b for pair in pairs}) == 1
        pairs = _best_first(view, pairs, turn=not facing)
        title = _TITLES.get(name) or f"{name.capitalize()}: {_subject(view, pairs, facing)}"
        views.append(FamilyView(name, title, pairs, names_methods=name not in _TITLES))
    undeclared = [pair for pair in view.dataset.undeclared if pair.tested]
    if undeclared:
        others = _best_first(view, undeclared, turn=True)
        family = FamilyView("", "Pairs tested to find the best", others, declared=False)
        views.insert(0 if view.crowded else len(views), family)
    return sorted(views, key=lambda family: family.name in (BASELINE, GUESSING))


def _subject(view: DatasetView, pairs: Sequence[Comparison], facing: bool) -> str:
    """What tells one declared family from another: its models, metric, margin and method."""
    first, models = pairs[0], dict.fromkeys(name for pair in pairs for name in (pair.a, pair.b))
    who = (
        joined([*map(view.label, models)], "models")
        if len(models) <= _NAMED
        else f"{len(models)} models"
    )
    if facing:
        who = f"{count(len(pairs), 'model')} against {view.label(first.b)}"
    margin = f", within {first.margin:g}" if first.margin else ""
    return f"{who}, on {view.metric_title(first.metric)}{margin} ({rule(view, pairs)})"


def rule(view: DatasetView, pairs: Sequence[Comparison]) -> str:
    """What tells these pairs' test from another. Our own rules are named only under Method."""
    tested = [pair for pair in pairs if pair.difference is not None] or pairs
    methods = (view.dataset.methods[pair.method] for pair in tested)
    return "; ".join(dict.fromkeys("Default test" if info.own else info.title for info in methods))


def _best_first(view: DatasetView, pairs: Sequence[Comparison], *, turn: bool) -> list[Comparison]:
    """Sorts pairs by rank. With `turn`, swaps each so that the better model is first."""
    rank = view.leaderboard.index
    if turn:
        pairs = [pair.seen_from(min(pair.a, pair.b, key=rank)) for pair in pairs]
    return sorted(pairs, key=lambda pair: (rank(pair.a), rank(pair.b)))
