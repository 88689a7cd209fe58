"""Which model does best over a study's datasets, from each one's primary score."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from evalreport.analysis.ranked_block import (
    NO_BLOCK,
    CompleteBlock,
    Contenders,
    largest_block,
    too_few,
)
from evalreport.metrics.prediction import Array
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.ranking import Basis, Friedman, RankedModel, RankedPair, Ranking
from evalreport.results.scores import Conclusion, MethodInfo, Verdict, alpha_of
from evalreport.results.wording import joined
from evalreport.stats import ranks
from evalreport.stats.multiplicity import holm
from evalreport.tasks import task_named

_UNITLESS = ("r2", "explained_variance")
_SCOPE = "It speaks for datasets like these, and takes them to be independent of each other."
_METHODS: dict[Basis, MethodInfo] = {
    "difference": MethodInfo(
        title="Wilcoxon signed-rank test",
        description="Asks whether one model's gains over the datasets are more, and larger, than "
        f"its losses. {_SCOPE}",
    ),
    "ratio": MethodInfo(
        title="Wilcoxon signed-rank test on ratios",
        description="Asks whether one model's gains over the datasets are more, and larger, than "
        f"its losses. Errors are compared as ratios, so no dataset's units outweigh the rest. "
        f"{_SCOPE}",
    ),
    "sign": MethodInfo(
        title="Sign test",
        description="The datasets' scores share no scale, so the sizes of gains cannot be "
        f"compared. Wilcoxon's test is given only who won, which makes it the sign test. {_SCOPE}",
    ),
}


def rank(
    datasets: Mapping[str, DatasetResult], sources: Mapping[str, str] | None = None
) -> Ranking | None:
    """Ranks the models over datasets, or None with fewer than two of either.

    Datasets with the same data or the same entry in `sources` count once.
    """
    titles = {
        name: model.title or name
        for dataset in datasets.values()
        for name, model in dataset.models.items()
        if name != BASELINE
    }
    # By name, so that the study's order settles no tie.
    titles = dict(sorted(titles.items()))
    if len(datasets) < 2 or len(titles) < 2:
        return None
    confidence = max(dataset.confidence for dataset in datasets.values())
    entries = {
        name: Contenders(
            [model for model in titles if model in dataset.ranks()],
            frozenset({dataset.data_hash, (sources or {}).get(name, dataset.data_hash)}),
        )
        for name, dataset in datasets.items()
    }
    if (block := largest_block(entries)) is None:
        void_on = {
            title: [d for d in datasets.values() if name in d.models and d.models[name].void]
            for name, title in titles.items()
        }
        causes = [
            f"{title} is void on {len(places)} of {len(datasets)} datasets"
            for title, places in void_on.items()
            if places
        ]
        text = NO_BLOCK
        if causes:
            text = f"There is no ranking over datasets: {joined(causes, 'models are void')}."
        return Ranking(conclusion=Conclusion(text=text), confidence=confidence)

    basis, oriented = _oriented_scores([datasets[name] for name in block.datasets], block.models)
    table = ranks.ranks(-oriented)
    order = np.argsort(table.mean(axis=0), kind="stable")
    names, table, oriented = [block.models[i] for i in order], table[:, order], oriented[:, order]
    alpha = alpha_of(confidence)
    pairs = _pairs(names, oriented, basis, alpha)
    differ = {(pair.a, pair.b) for pair in pairs if pair.verdict != "inconclusive"}
    runs = ranks.cliques(len(names), lambda i, j: (names[i], names[j]) in differ)
    ranking = Ranking(
        conclusion=Conclusion(),
        confidence=confidence,
        datasets=list(block.datasets),
        models={
            name: RankedModel(
                title=titles[name],
                mean_rank=column.mean(),
                ranks=dict(zip(block.datasets, column.tolist(), strict=True)),
            )
            for name, column in zip(names, table.T, strict=True)
        },
        friedman=Friedman(**vars(ranks.friedman(table))) if len(names) > 2 else None,
        pairs=pairs,
        cliques=[names[run.start : run.stop] for run in runs],
        basis=basis,
        method=_METHODS[basis],
        fewest_datasets=ranks.fewest_datasets(len(names), alpha),
        left_out=_left_out(block, datasets, titles),
    )
    # No winner is named if a model lacks a score, or the leader is void, on some dataset: leaving
    # that dataset out flatters it. A void rival does not prevent a winner.
    void = {n for d in datasets.values() for n, model in d.models.items() if model.void}
    complete = (
        names[0] not in void
        and titles.keys() <= {*names, *void}
        and not any(
            name in dataset.models and dataset.primary(name).value is None
            for dataset in datasets.values()
            for name in names
        )
    )
    return ranking.model_copy(update={"conclusion": _conclude(ranking, block, complete=complete)})


def _oriented_scores(
    datasets: Sequence[DatasetResult], models: Sequence[str]
) -> tuple[Basis, Array]:
    """The pairwise test's basis, and a dataset-by-model matrix of scores where higher is better."""
    # Twelve figures, so that the rounding of sums breaks no tie.
    scores = np.array(
        [
            [
                float(f"{d.metrics[d.primary_metric].compared(d.primary(m).value or 0):.12g}")
                for m in models
            ]
            for d in datasets
        ]
    )
    signs = np.array([[d.metrics[d.primary_metric].sign] for d in datasets])
    if len({dataset.primary_metric for dataset in datasets}) == 1:
        shares = all(task_named(d.task).unitless for d in datasets) and np.abs(scores).max() <= 1
        if signs.max() < 0 and scores.min() > 0:
            return "ratio", -np.log(scores)
        if shares or datasets[0].primary_metric in _UNITLESS:
            return "difference", signs * scores
    return "sign", signs * scores


def _pairs(names: Sequence[str], oriented: Array, basis: Basis, alpha: float) -> list[RankedPair]:
    """Wilcoxon's test of each pair over the datasets, adjusted by Holm's method."""
    gains = {
        (names[i], names[j]): oriented[:, i] - oriented[:, j]
        for i, j in combinations(range(len(names)), 2)
    }
    tests = [ranks.wilcoxon(np.sign(gain) if basis == "sign" else gain) for gain in gains.values()]
    pairs = []
    adjusted = holm([test.p for test in tests])
    for ((a, b), gain), test, p in zip(gains.items(), tests, adjusted, strict=True):
        assert p is not None
        side: Verdict = "better" if test.plus > test.minus else "worse"
        pairs.append(
            RankedPair(
                a=a,
                b=b,
                wins=int((gain > 0).sum()),
                ties=int((gain == 0).sum()),
                losses=int((gain < 0).sum()),
                p=test.p,
                p_adjusted=p,
                verdict=side if p <= alpha else "inconclusive",
            )
        )
    return pairs


def _left_out(
    block: CompleteBlock, datasets: Mapping[str, DatasetResult], titles: Mapping[str, str]
) -> list[str]:
    """A sentence for each model and each dataset that the ranking leaves out, with the reason."""

    def title(name: str) -> str:
        return datasets[name].title or name

    def absence(model: str, name: str) -> str | None:
        if model not in datasets[name].models:
            return "was not run"
        if datasets[name].models[model].status == "failed":
            return "failed"
        if datasets[name].models[model].void:
            return "is void"
        return "has no primary score" if datasets[name].primary(model).value is None else None

    sentences = []
    for model in (model for model in titles if model not in block.models):
        places: dict[str, list[str]] = {}
        for name in block.datasets:
            if cause := absence(model, name):
                places.setdefault(cause, []).append(title(name))
        causes = [f"{cause} on {joined(where, 'datasets')}" for cause, where in places.items()]
        why = " and ".join(causes) or "lacks scores elsewhere"
        sentences.append(f"The model {titles[model]} is left out: it {why}.")
    for name in (name for name in datasets if name not in block.datasets):
        if name in block.copies:
            why = f"it has the rows of {title(block.copies[name])}, so it is no new evidence"
        else:
            gaps = [f"{titles[m]} {cause}" for m in block.models if (cause := absence(m, name))]
            why = f"{joined(gaps, 'models have no score')} there"
        sentences.append(f"The dataset {title(name)} is left out: {why}.")
    return sentences


def _conclude(ranking: Ranking, block: CompleteBlock, *, complete: bool) -> Conclusion:
    (leader, first), (_, second), *_ = ranking.models.items()
    of_leader = [pair for pair in ranking.pairs if pair.a == leader]
    wins = complete and all(pair.verdict == "better" for pair in of_leader)
    verb = "wins" if wins else "shares the lead" if first.mean_rank == second.mean_rank else "leads"
    clauses = {
        "better": ("it beats", "and"),
        "inconclusive": ("these datasets cannot tell it from", "or"),
        "worse": ("pair by pair it loses to", "and"),
    }
    standing = "; ".join(
        f"{clause} {joined(rivals, 'models', joiner)}"
        for verdict, (clause, joiner) in clauses.items()
        if (
            rivals := [
                ranking.models[pair.b].title for pair in of_leader if pair.verdict == verdict
            ]
        )
    )
    sentences = [
        f"Over {len(ranking.datasets)} datasets, {first.title} {verb} with a mean rank of "
        f"{first.mean_rank:.2f} among {len(ranking.models)} models.",
        too_few(block, ranking.confidence) or f"{standing[0].upper()}{standing[1:]}.",
    ]
    if not complete:
        sentences.append(
            "No winner is named, because some models lack a sound score on some datasets."
        )
    return Conclusion(text=" ".join(sentences), leader=leader, winner=leader if wins else None)
