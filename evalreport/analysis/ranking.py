"""Which model does best over a study's datasets, from each one's primary score."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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
from evalreport.results.suite import Average
from evalreport.results.wording import joined
from evalreport.stats import ranks
from evalreport.stats.multiplicity import holm
from evalreport.tasks import task_named

_UNITLESS = ("r2", "explained_variance")
_LACKING = "models lack scores"
_SCOPE = "It speaks for datasets like these, and takes them to be independent of each other."
_OUTWEIGH = (
    "It asks whether one model's gains over the datasets outweigh its losses, counting both their "
    "number and their size."
)
_METHODS: dict[Basis, MethodInfo] = {
    "difference": MethodInfo(
        title="Wilcoxon signed-rank test",
        description=f"{_OUTWEIGH} {_SCOPE}",
    ),
    "ratio": MethodInfo(
        title="Wilcoxon signed-rank test on ratios",
        description=f"{_OUTWEIGH} Errors are compared as ratios, so no dataset's units outweigh "
        f"the rest. {_SCOPE}",
    ),
    "sign": MethodInfo(
        title="Sign test",
        description="The datasets' scores are not known to share a scale, so it counts only who "
        f"won on each, and not by how much. {_SCOPE}",
    ),
}


def rank(
    datasets: Mapping[str, DatasetResult],
    sources: Mapping[str, str] | None = None,
    average: Average | None = None,
) -> Ranking | None:
    """Ranks the models over datasets, or None with fewer than two of either.

    Datasets with the same data or the same entry in `sources` count once. The `average` of
    a suite says whether the datasets' own scores share a scale.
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

    def block_of(entered: Callable[[DatasetResult], Collection[str]]) -> CompleteBlock | None:
        entries = {}
        for name, dataset in datasets.items():
            models, source = entered(dataset), (sources or {}).get(name, dataset.data_hash)
            fingerprints = frozenset({dataset.data_hash, source})
            entries[name] = Contenders([m for m in titles if m in models], fingerprints)
        return largest_block(entries)

    block = block_of(DatasetResult.ranks)
    if block is None:
        # Missing scores are the cause only if there would be a ranking with them.
        is_possible = block_of(lambda dataset: dataset.models) is not None
        text = _lost_ranking(datasets, titles) if is_possible else NO_BLOCK
        if sources and not is_possible and len({sources.get(name, name) for name in datasets}) == 1:
            text = (
                "The datasets hold the same rows or items, so they count as one, and cannot show "
                "whether an order carries over to others."
            )
        return Ranking(conclusion=Conclusion(text=text), confidence=confidence)

    basis, oriented = _oriented_scores(
        [datasets[name] for name in block.datasets], block.models, average
    )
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
    conclusion = _conclude(ranking, block, datasets, titles)
    return ranking.model_copy(update={"conclusion": conclusion})


def _absence(dataset: DatasetResult, model: str) -> str | None:
    """Why a model has no rank on a dataset, as words that follow its name."""
    if model not in dataset.models:
        return "was not run"
    if dataset.models[model].status == "failed":
        return "failed"
    if dataset.models[model].void:
        return "is void"
    return "has no primary score" if dataset.primary(model).value is None else None


def _gaps(title: str, absences: Iterable[str | None], datasets: int) -> str:
    """A clause that counts a model's absences by cause, or "" if it has none."""
    clauses = [f"{cause} on {times}" for cause, times in Counter(absences).items() if cause]
    return f"{title} {' and '.join(clauses)} of {datasets} datasets" if clauses else ""


def _lost_ranking(datasets: Mapping[str, DatasetResult], titles: Mapping[str, str]) -> str:
    """The sentence for when too few scores are left to rank."""
    causes = [
        _gaps(title, (_absence(d, m) for d in datasets.values() if m in d.models), len(datasets))
        for m, title in titles.items()
    ]
    return f"There is no ranking over datasets: {joined([*filter(None, causes)], _LACKING)}."


def _against_a_winner(
    ranked: Sequence[str], datasets: Collection[DatasetResult], titles: Mapping[str, str]
) -> list[str]:
    """Why the first of the `ranked` models cannot be named the winner, as a clause for each model.

    Leaving out a model or a dataset may flatter it. A rival's void scores do not count against it.
    """
    causes = []
    for model, title in titles.items():
        entered = [dataset for dataset in datasets if model in dataset.models]
        is_void = any(dataset.models[model].void for dataset in entered)
        if model in ranked:
            lacks_score = any(dataset.primary(model).value is None for dataset in entered)
            if lacks_score or (is_void and model == ranked[0]):
                causes.append(_gaps(title, (_absence(d, model) for d in entered), len(datasets)))
        elif not is_void:
            causes.append(_gaps(title, (_absence(d, model) for d in datasets), len(datasets)))
    return causes


def _compared_scores(dataset: DatasetResult, models: Sequence[str]) -> list[float]:
    """The models' primary scores as they are compared, equal if the dataset's page ties them."""
    place_of, compared = dataset.ranks(), dataset.metrics[dataset.primary_metric].compared
    by_place = {place: dataset.primary(model).value for model, place in place_of.items()}
    # Twelve figures, so that the rounding of sums breaks no tie between differences.
    return [float(f"{compared(by_place[place_of[model]] or 0):.12g}") for model in models]


def _oriented_scores(
    datasets: Sequence[DatasetResult], models: Sequence[str], average: Average | None
) -> tuple[Basis, Array]:
    """The pairwise test's basis, and a dataset-by-model matrix of scores where higher is better."""
    scores = np.array([_compared_scores(dataset, models) for dataset in datasets])
    signs = np.array([[d.metrics[d.primary_metric].sign] for d in datasets])
    if len({dataset.primary_metric for dataset in datasets}) == 1:
        shares = all(task_named(d.task).unitless for d in datasets) and np.abs(scores).max() <= 1
        if signs.max() < 0 and scores.min() > 0:
            return "ratio", -np.log(scores)
        if (
            shares
            or (average == "mean" and datasets[0].graded)
            or datasets[0].primary_metric in _UNITLESS
        ):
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

    sentences = []
    for model in (model for model in titles if model not in block.models):
        places: dict[str, list[str]] = {}
        for name in datasets:
            if cause := _absence(datasets[name], model):
                places.setdefault(cause, []).append(title(name))
        causes = [f"{cause} on {joined(where, 'datasets')}" for cause, where in places.items()]
        sentences.append(f"The model {titles[model]} is left out: it {' and '.join(causes)}.")
    for name in (name for name in datasets if name not in block.datasets):
        if name in block.copies:
            rows = "items" if datasets[name].graded else "rows"
            why = f"it has the {rows} of {title(block.copies[name])}, so it is no new evidence"
        else:
            absences = {model: _absence(datasets[name], model) for model in block.models}
            gaps = [f"{titles[model]} {cause}" for model, cause in absences.items() if cause]
            why = f"{joined(gaps, _LACKING)} there"
        sentences.append(f"The dataset {title(name)} is left out: {why}.")
    return sentences


def _conclude(
    ranking: Ranking,
    block: CompleteBlock,
    datasets: Mapping[str, DatasetResult],
    titles: Mapping[str, str],
) -> Conclusion:
    """The ranking's conclusion. `titles` has the study's models, ranked or not."""
    leader, first = next(iter(ranking.models.items()))
    of_leader = [pair for pair in ranking.pairs if pair.a == leader]
    if not ranking.ranks_differ:
        of_leader = [pair.with_fields({"verdict": "inconclusive"}) for pair in of_leader]
    beats_all = all(pair.verdict == "better" for pair in of_leader)
    obstacles = _against_a_winner(list(ranking.models), datasets.values(), titles)
    wins = beats_all and not obstacles
    level = [model.title for model in ranking.models.values() if model.mean_rank == first.mean_rank]
    is_shared = len(level) > 1 and not wins
    lead = f"{first.title} {'wins' if wins else 'leads'}"
    if is_shared:
        lead = f"{joined(level, 'models')} share the lead"
    unranked = [title for model, title in titles.items() if model not in ranking.models]
    verb = "is" if len(unranked) == 1 else "are"
    without = f"; {joined(unranked, 'models')} {verb} not ranked" if unranked else ""
    standing = _standing(ranking, of_leader, first.title if is_shared else "")
    if beats_all and obstacles:
        standing += f", but is not named the winner, because {joined(obstacles, _LACKING)}"
    sentences = [
        f"Over {_some_of(len(block.datasets), len(datasets))} datasets, {lead} with a mean rank of "
        f"{ranking.mean_rank_text(leader)} among {len(block.models)} models{without}.",
        too_few(block, ranking.confidence) or f"{standing}.",
        _against_guessing(first.title, leader, datasets.values()),
    ]
    text = " ".join(filter(None, sentences))
    return Conclusion(text=text, leader=leader, winner=leader if wins else None)


def _some_of(part: int, whole: int) -> str:
    return f"{part} of {whole}" if part < whole else str(whole)


def _standing(ranking: Ranking, of_leader: Sequence[RankedPair], name: str) -> str:
    """Clauses on the leader's pairs. They say "it" for the leader, unless given a `name`."""
    clauses: list[str] = []
    for verdict, clause, joiner in [
        ("better", "{} is likely to beat", "and"),
        ("inconclusive", "{} may or may not beat", "and"),
        ("worse", "{} is likely to lose to", "and"),
    ]:
        rivals = [ranking.models[pair.b].title for pair in of_leader if pair.verdict == verdict]
        if rivals:
            opening = clause.format("it" if clauses else name or "it")
            clauses.append(f"{opening} {joined(rivals, 'models', joiner)}")
    return f"On other datasets like these, {'; '.join(clauses)}"


def _against_guessing(title: str, leader: str, datasets: Collection[DatasetResult]) -> str:
    """A sentence if the leader is not shown to beat the baseline, which is not ranked, on some."""
    # Unranked datasets count too, as they do in the warning that says the same.
    pairs = [(d, d.against_guessing(leader)) for d in datasets if not _absence(d, leader)]
    unshown = [dataset for dataset, pair in pairs if pair and pair.verdict != "better"]
    if not unshown:
        return ""
    is_named = any(dataset.baseline != BASELINE for dataset in unshown)
    where = "any" if len(unshown) == len(datasets) else len(unshown)
    rival = "guessing" if is_named else "the baseline"
    return f"{title} is not shown to beat {rival} on {where} of the {len(datasets)} datasets."
