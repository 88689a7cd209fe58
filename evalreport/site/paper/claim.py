"""A paper's results over several datasets: who leads on these, and whether that carries over.

Its citations are among those of the methods, which list the references.
"""

from collections.abc import Iterator, Mapping, Sequence

from evalreport.report.formats import level, p_text
from evalreport.report.prose import listed
from evalreport.report.view import SuiteView, suite_view
from evalreport.results.base import BASELINE
from evalreport.results.ranking import RankedPair, Ranking
from evalreport.results.rounding import decimals, number, places_apart
from evalreport.results.scores import Comparison, Verdict, alpha_of
from evalreport.results.suite import Suite
from evalreport.results.wording import count, joined
from evalreport.site.methods import inference
from evalreport.site.methods.suite import definition, sharing
from evalreport.site.sections.score_table import ScoreCell, ScoreTable

# With more rivals than this, only the nearest has its numbers given.
_MOST_DETAILED = 5
# Each verdict in words, and the word that joins its rivals.
_VERDICTS: dict[Verdict | None, tuple[str, str]] = {
    "better": ("significantly better than", "and"),
    "equivalent": ("equivalent, within the margin, to", "and"),
    "inconclusive": ("not shown to be better than", "or"),
    "worse": ("significantly worse than", "and"),
    None: ("not compared with", "or"),
}


def claim(scores: ScoreTable) -> list[str]:
    """A paragraph on these datasets, and one on others."""
    suite = suite_view(scores.study)
    here = _on_suite(scores, suite) if suite else _without_suite(scores)
    return [" ".join(here), " ".join(_elsewhere(scores, scores.study.ranking))]


def diagram_caption(ranking: Ranking) -> str:
    """What the critical-difference diagram shows, for a reader who has no page around it."""
    sentences = [
        f"The mean ranks of {len(ranking.models)} models over {len(ranking.datasets):,} datasets."
    ]
    test = f"{inference.pair_test(ranking)}, at the {level(alpha_of(ranking.confidence))} level"
    if ranking.cliques:
        sentences.append(f"A thick bar joins models of which no two differ by {test}.")
    else:
        sentences.append(f"Each model differs from the next by {test}.")
    if not ranking.has_enough_datasets:
        sentences.append("These are too few datasets for any pair to differ by that test.")
    if ranking.friedman:
        sentences.append(f"Friedman's test that all rank alike gives {p_text(ranking.friedman.p)}.")
    return " ".join(sentences)


def _spoken(scores: ScoreTable, model: str) -> str:
    return "the baseline" if model == BASELINE else scores.models[model]


def _several(scores: ScoreTable, models: Sequence[str], joiner: str = "and") -> str:
    return joined([_spoken(scores, model) for model in models], "models", joiner)


def _with_interval(cell: ScoreCell, suite: Suite) -> str:
    return f"{cell.text} ({level(suite.confidence)} CI {cell.interval})" if cell.low else cell.text


def _on_suite(scores: ScoreTable, view: SuiteView) -> Iterator[str]:
    assert scores.suite
    suite = view.suite
    ranks, cells = view.ranks, dict(zip(scores.models, scores.suite.cells, strict=True))
    lower = "" if suite.info.higher_is_better else " (lower is better)"
    yield f"A model's suite score is {definition(scores.study, suite)}{lower}."
    if ranks:
        leader, *rivals = ranks
        first = [model for model, rank in ranks.items() if rank == 1]
        score = _with_interval(cells[leader], suite) if len(first) == 1 else cells[leader].text
        among = " among those that have a valid one" if len(ranks) < len(suite.models) else ""
        if not rivals:
            only = "Only " if len(suite.models) > 1 else "On these datasets, "
            yield f"{only}{_spoken(scores, leader)} had a valid suite score, of {score}."
        elif len(first) > 1:
            tied = _several(scores, first)
            yield f"On these datasets, {tied} shared the best suite score{among}, {score}."
        else:
            name = _spoken(scores, leader)
            yield f"On these datasets, {name} had the best suite score{among}, {score}."
        if rivals:
            yield from _lead(scores, suite, leader, rivals, is_tied=len(first) > 1)
    else:
        yield "No model had a valid suite score."
    if suite.shared and suite.method:
        yield f"The intervals allow for the fact that {sharing(scores.study, suite)}."
    yield from _unscored(scores, suite)


def _lead(
    scores: ScoreTable, suite: Suite, leader: str, rivals: Sequence[str], *, is_tied: bool
) -> Iterator[str]:
    """The leader's margin over the next model, and its verdicts against all of them."""
    pairs: dict[str, Comparison] = {}
    for pair in suite.comparisons:
        if pair.interval and leader in (pair.a, pair.b):
            seen = pair.seen_from(leader)
            # A pair may be in several families. As for the best set, a conclusive one decides.
            if seen.b not in pairs or pairs[seen.b].verdict == "inconclusive":
                pairs[seen.b] = seen
    if not is_tied:
        margin = _margin(suite, leader, rivals[0], pairs.get(rivals[0]))
        next_best = "the next best, " if len(rivals) > 1 else ""
        yield f"It led {next_best}{_spoken(scores, rivals[0])}{',' * bool(next_best)} by {margin}."
    if not pairs.keys() & rivals:
        yield "Differences in suite scores were not tested."
        return
    verdicts = {model: pairs[model].verdict if model in pairs else None for model in rivals}
    yield f"In paired tests, {_spoken(scores, leader)} was {_standing(scores, verdicts)}."


def _standing(scores: ScoreTable, verdicts: Mapping[str, Verdict | None]) -> str:
    """A leader's verdicts against its rivals, as words that follow "was". None is no test."""
    clauses = []
    for verdict, (clause, joiner) in _VERDICTS.items():
        models = [model for model in verdicts if verdicts[model] == verdict]
        if len(models) == len(verdicts) > 2:
            which = "each" if joiner == "and" else "any"
            clauses.append(f"{clause} {which} of the {len(models)} others")
        elif verdict == "better" and len(models) > _MOST_DETAILED:
            clauses.append(f"{clause} {len(models)} of the {len(verdicts)} others")
        elif models:
            clauses.append(f"{clause} {_several(scores, models, joiner)}")
    return ("; " if len(clauses) > 2 else ", but ").join(clauses)


def _margin(suite: Suite, leader: str, rival: str, pair: Comparison | None) -> str:
    """How far the leader is ahead, so that a lead is positive whichever way the score runs."""
    if pair is None or pair.interval is None or pair.difference is None:
        ahead, behind = (suite.info.oriented(suite.models[m].value or 0) for m in (leader, rival))
        return number(ahead - behind, places_apart(ahead - behind, 0, decimals(ahead)))
    gap = suite.info.sign * pair.difference
    low, high = sorted(suite.info.sign * end for end in pair.interval)
    # An end that is rounded to 0 would hide on which side of 0 it lies.
    places = max(places_apart(x, 0, decimals(gap, low, high)) for x in (gap, low, high))
    adjusted = "adjusted " if pair.interval != (pair.low, pair.high) else ""
    ends = f"{number(low, places)} to {number(high, places)}"
    p = pair.p if pair.p_adjusted is None else pair.p_adjusted
    test = "" if p is None else f"; {adjusted}{p_text(p)}"
    return f"{number(gap, places)} ({adjusted}{level(suite.confidence)} CI {ends}{test})"


def _unscored(scores: ScoreTable, suite: Suite) -> Iterator[str]:
    """Which models take no part in the suite's comparison, and why."""
    titles = {view.name: f"“{view.title}”" for view in scores.views}
    causes: dict[str, list[str]] = {}
    for model, score in suite.models.items():
        if score.lacks:
            where = joined([titles[name] for name in score.lacks], "datasets", "or")
            cause = f"had no score on {where}"
        elif score.void:
            where = joined([titles[name] for name in score.void], "datasets")
            cause = f"had a void score on {where}"
        elif score.value is None:
            cause = _without_mean(scores, suite, model)
        else:
            continue
        causes.setdefault(cause, []).append(model)
    if len(causes) > _MOST_DETAILED:
        models = [model for group in causes.values() for model in group]
        causes = {"lacked a valid score on some dataset": models}
    clauses = [f"{_several(scores, models)}, which {cause}" for cause, models in causes.items()]
    if clauses:
        yield f"The comparison leaves out {'; and '.join(clauses)}."


def _without_mean(scores: ScoreTable, suite: Suite, model: str) -> str:
    """Why a model that has every dataset has no suite score: a geometric mean takes logarithms."""
    values = {
        f"“{view.title}”": value
        for view in scores.views
        if view.name in suite.weights
        if (value := view.dataset.primary(model).value) is not None and value <= 0
    }
    if not values:
        return "had no suite score"
    score = "0 or less" if any(values.values()) else "0"
    return f"scored {score} on {joined([*values], 'datasets')}, and so had no geometric mean"


def _without_suite(scores: ScoreTable) -> Iterator[str]:
    """With no average, all that can be said of these datasets is who came first how often."""
    total = len(scores.views)
    why = "" if scores.has_one_metric else ", since their metrics differ"
    yield f"Scores were not averaged over the {total:,} datasets{why}."
    firsts = {
        model: sum(view.ranks.get(model) == 1 for view in scores.views) for model in scores.models
    }
    most = max(firsts.values())
    if most and len(scores.models) > 1:
        leaders = [model for model, times in firsts.items() if times == most]
        yield (
            f"The best score, alone or tied, most often went to {_several(scores, leaders)}: on "
            f"{most:,} of them{' each' if len(leaders) > 1 else ''}."
        )


def _elsewhere(scores: ScoreTable, ranking: Ranking | None) -> Iterator[str]:
    if ranking is None or not ranking.models:
        suite, rows = scores.study.suite, scores.views[0].row
        is_one = suite and any(len(group) == len(scores.views) for group in suite.shared)
        why = f"The datasets all hold the same {rows}s" if is_one else "No ranking was possible"
        yield f"{why}, so nothing is claimed for other datasets."
        return
    ranked, total = len(ranking.datasets), len(scores.views)
    unranked = [m for m in scores.models if m not in ranking.models and m != BASELINE]
    models = f"{len(ranking.models)} models"
    if len(unranked) > 2:
        models = f"{len(ranking.models)} of the {len(ranking.models) + len(unranked)} models"
    elif unranked:
        models += f", without {_several(scores, unranked)},"
    datasets = f"each of the {total:,}" if ranked == total else f"{ranked:,} of the {total:,}"
    yield (
        f"To ask what carries over to other datasets, we ranked {models} on {datasets} "
        "datasets (Demšar, 2006)."
    )
    if scores.study.suite and scores.study.suite.shared:
        yield f"Datasets that share {scores.views[0].row}s counted once."
    leader, best = next(iter(ranking.models.items()))
    first = [model for model, own in ranking.models.items() if own.mean_rank == best.mean_rank]
    holder = f"{'shared by' if len(first) > 1 else 'that of'} {_several(scores, first)}"
    yield f"The best mean rank, {ranking.mean_rank_text(leader)}, was {holder}."
    if ranking.friedman:
        verb = "rejected" if ranking.ranks_differ else "did not reject"
        yield (
            f"Friedman's test (Iman and Davenport, 1980) {verb} "
            f"that all models rank alike ({p_text(ranking.friedman.p)})."
        )
    pairs = [pair for pair in ranking.pairs if pair.a == leader]
    yield from _pair_by_pair(scores, ranking, pairs)
    yield _carrying_over(scores, ranking)


def _pair_by_pair(
    scores: ScoreTable, ranking: Ranking, pairs: Sequence[RankedPair]
) -> Iterator[str]:
    """The leader's record against its rivals, and the tests of it."""
    leader = _spoken(scores, pairs[0].a)
    adjusted = "adjusted " if len(ranking.pairs) > 1 else ""
    detailed = pairs if len(pairs) <= _MOST_DETAILED else pairs[:1]
    records = listed(
        f"{pair.wins}/{pair.ties}/{pair.losses} against {_spoken(scores, pair.b)}"
        + (f" ({adjusted}{p_text(pair.p_adjusted)})" if ranking.has_enough_datasets else "")
        for pair in detailed
    )
    nearest = ", the next by rank" if len(detailed) < len(pairs) else ""
    yield f"The wins/ties/losses of {leader} were {records}{nearest}."
    if ranking.has_enough_datasets:
        standing = _standing(scores, {pair.b: pair.verdict for pair in pairs})
        yield f"By {inference.pair_test(ranking)}, it was {standing}."


def _carrying_over(scores: ScoreTable, ranking: Ranking) -> str:
    """The answer to whether a lead carries over. Only a winner by both accounts gets a yes."""
    if not ranking.has_enough_datasets:
        return (
            f"With {count(len(ranking.datasets), 'dataset')}, no pair can differ significantly by "
            f"{inference.pair_test(ranking)}, which needs at least {ranking.fewest_datasets}, so "
            "it remains open whether the order carries over."
        )
    winner, suite = ranking.conclusion.winner, suite_view(scores.study)
    if winner is None or not ranking.ranks_differ:
        return "So no one model is shown to be the best on other datasets."
    first = [model for model, rank in suite.ranks.items() if rank == 1] if suite else []
    if first and winner not in first:
        return (
            f"So {_spoken(scores, winner)} is likely to rank first on other datasets like these, "
            f"although {_several(scores, first)} had the better suite score here."
        )
    return "Its lead is therefore likely to carry over to other datasets like these."
