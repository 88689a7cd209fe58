"""Sums up a search over all its outer splits."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.learners.parts import as_params
from evalreport.metrics.metric import Metric
from evalreport.results.base import Params
from evalreport.results.models import ModelResult
from evalreport.results.search import CandidateScore, Search, SearchRung
from evalreport.tuning.tuner import Rung, Trial, Tuner


def summarise_search(tuners: Sequence[Tuner], inner: str, nested: float | None) -> Search:
    """A search's record, from the tuner of each outer split but the final test's."""
    tuning, winners = tuners[0].tuning, [tuner.winner for tuner in tuners if tuner.winner]
    assert tuning.search is not None
    index, params = _numbered(tuners)
    chosen = [index[id(winner)] for winner in winners]
    # Trials on fewer rows have no part in a candidate's scores and times.
    full: list[list[Trial]] = [[] for _ in params]
    for trial in (trial for tuner in tuners for trial in tuner.rungs[-1].trials):
        full[index[id(trial)]].append(trial)
    candidates = [
        _candidate(params[number], trials, len(tuners), chosen.count(number))
        for number, trials in enumerate(full)
    ]
    if all(len(trials) == len(tuners) for trials in full):
        standings = _by_score(candidates, tuning.metric)
    else:
        standings = _by_wins(candidates, tuners, index)
    order = sorted(standings.values())
    for number, standing in standings.items():
        candidates[number] = candidates[number].model_copy(
            update={"rank": 1 + bisect_left(order, standing)}
        )
    # Where every candidate failed in some split, the commonest winner is the best guess.
    best = min(standings, key=standings.__getitem__, default=max(chosen, key=chosen.count))
    adaptive = tuners if tuning.search.method != "exhaustive" else ()
    return Search(
        kind="grid" if tuning.search.grid else "random",
        metric=tuning.metric.name,
        inner=inner,
        candidates=candidates,
        chosen=[params[number] for number in chosen],
        recommended=params[best],
        best_inner=float(np.mean([winner.mean or 0.0 for winner in winners])),
        nested=nested,
        times_estimated=any(trial.shared for trials in full for trial in trials),
        method=tuning.search.method,
        rungs=[[_rung(rung, index) for rung in tuner.rungs] for tuner in adaptive],
        startup=tuners[0].startup,
    )


def _numbered(tuners: Sequence[Tuner]) -> tuple[dict[int, int], list[Params]]:
    """Numbers the candidates. Returns {id(trial): number} and each number's parameters.

    Equal parameters are one candidate across splits, unless a random search drew them twice.
    """
    numbers: dict[tuple[str, int], int] = {}
    index, params = {}, list[Params]()
    for rung in (rung for tuner in tuners for rung in tuner.rungs):
        drawn = Counter[str]()
        for trial in rung.trials:
            drawn[text := repr(trial.candidate)] += 1
            index[id(trial)] = numbers.setdefault((text, drawn[text]), len(numbers))
            if len(params) < len(numbers):
                params.append(as_params(trial.candidate))
    return index, params


def _candidate(params: Params, trials: Sequence[Trial], splits: int, wins: int) -> CandidateScore:
    error = next((trial.error for trial in trials if trial.error), None)
    # A mean over only some splits would not be comparable with the other candidates' means.
    scored = len(trials) == splits and not error
    fit_time, fit_spread = _mean_and_spread([t for trial in trials for t in trial.fit_times])
    predict_time, predict_spread = _mean_and_spread(
        [t for trial in trials for t in trial.predict_times]
    )
    _, spread = _mean_and_spread([score for trial in trials for score in trial.scores])
    return CandidateScore(
        params=params,
        score=float(np.mean([trial.mean or 0.0 for trial in trials])) if scored else None,
        spread=spread if scored else None,
        rank=None,
        wins=wins,
        fit_time=fit_time,
        fit_time_spread=fit_spread,
        predict_time=predict_time,
        predict_time_spread=predict_spread,
        error=error,
    )


# A sort key for each candidate's number, lowest first. Failed candidates are absent.
_Standings = dict[int, tuple[float, ...]]


def _by_score(candidates: Sequence[CandidateScore], metric: Metric) -> _Standings:
    """Standings by mean score, for candidates that every split scored."""
    return {
        number: (-metric.oriented(c.score),)
        for number, c in enumerate(candidates)
        if c.score is not None
    }


def _by_wins(
    candidates: Sequence[CandidateScore], tuners: Sequence[Tuner], index: dict[int, int]
) -> _Standings:
    """Sort keys by splits won, then by mean rank in the splits that tried it, then by mean lead.

    A lead is the score minus the best score, in that split, of the candidates that all splits
    tried.
    """
    places, leads = defaultdict[int, list[int]](list), defaultdict[int, list[float]](list)
    oriented = tuners[0].tuning.metric.oriented
    for tuner in tuners:
        order = dict.fromkeys(index[id(trial)] for trial in _furthest_first(tuner))
        for place, number in enumerate(order):
            places[number].append(place)
        scores = {
            index[id(t)]: oriented(t.mean) for t in tuner.rungs[-1].trials if t.mean is not None
        }
        if common := [
            value for number, value in scores.items() if candidates[number].score is not None
        ]:
            for number, value in scores.items():
                leads[number].append(value - max(common))
    return {
        number: (
            -candidate.wins,
            float(np.mean(places[number])),
            -float(np.mean(leads[number] or [0])),
        )
        for number, candidate in enumerate(candidates)
        if not candidate.error
    }


def _furthest_first(tuner: Tuner) -> Iterator[Trial]:
    for rung in reversed(tuner.rungs):
        yield from rung.best_first(tuner.tuning.metric)


def _rung(rung: Rung, index: dict[int, int]) -> SearchRung:
    return SearchRung(
        share=rung.share,
        train_rows=sum(len(split.train) for split in rung.splits) // len(rung.splits),
        validation_rows=sum(len(split.test) for split in rung.splits),
        folds=len(rung.splits),
        candidates=[index[id(trial)] for trial in rung.trials],
        scores=[trial.mean for trial in rung.trials],
    )


def _mean_and_spread(values: Sequence[float]) -> tuple[float | None, float | None]:
    return (
        float(np.mean(values)) if values else None,
        float(np.std(values, ddof=1)) if len(values) > 1 else None,
    )


def measure(test_set: TestSet, model: str, result: ModelResult) -> Fields:
    experiment = test_set.experiment
    tuning = experiment.models[model].tuning
    if tuning is None or tuning.search is None:
        return {}
    inner = experiment.splitter.describe_inner(tuning.folds)
    run = test_set.runs[model]
    tuners = run.tuners[: len(experiment.splits.splits)]
    search = summarise_search(tuners, inner, result.metrics[tuning.metric.name].value)
    refit = as_params(run.winners[-1].candidate) if experiment.refit else None
    return {"search": search.with_fields({"refit": refit})}


PARTS = [hooks.ON_MODEL.answered_by(measure)]
