"""Sums up a search over all its outer splits."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evalreport.learners.parts import as_params
from evalreport.results.models import CandidateScore, Search
from evalreport.tuning.tuner import Trial, Tuner, best_of


def summarise_search(tuners: Sequence[Tuner], inner: str, nested: float | None) -> Search:
    """From the tuner of each outer split, without the final test's."""
    tuning, winners = tuners[0].tuning, [tuner.winner for tuner in tuners if tuner.winner]
    # Tuners may try different candidates, each of which is one object in all of them.
    tried = defaultdict[int, list[Trial]](list)
    for trial in (trial for tuner in tuners for trial in tuner.trials):
        tried[id(trial.candidate)].append(trial)
    by_candidate, chosen = (
        list(tried.values()),
        [list(tried).index(id(w.candidate)) for w in winners],
    )
    errors = [
        next((trial.error for trial in trials if trial.error), None) for trials in by_candidate
    ]
    means = [
        None if error else float(np.mean([trial.mean or 0.0 for trial in trials]))
        for trials, error in zip(by_candidate, errors, strict=True)
    ]
    merit = tuning.metric.merit
    order = np.sort([-merit(mean) for mean in means if mean is not None])
    candidates = []
    for index, (trials, mean) in enumerate(zip(by_candidate, means, strict=True)):
        fit_time, fit_spread = _mean_and_spread([t for trial in trials for t in trial.fit_times])
        predict_time, predict_spread = _mean_and_spread(
            [t for trial in trials for t in trial.predict_times]
        )
        _, spread = _mean_and_spread([score for trial in trials for score in trial.scores])
        candidates.append(
            CandidateScore(
                params=as_params(trials[0].candidate),
                score=mean,
                spread=None if mean is None else spread,
                rank=None if mean is None else 1 + int(np.searchsorted(order, -merit(mean))),
                wins=chosen.count(index),
                fit_time=fit_time,
                fit_time_spread=fit_spread,
                predict_time=predict_time,
                predict_time_spread=predict_spread,
                error=errors[index],
            )
        )
    best = best_of(means, tuning.metric)
    return Search(
        kind="grid" if tuning.search and tuning.search.grid else "random",
        metric=tuning.metric.name,
        inner=inner,
        candidates=candidates,
        chosen=[candidates[index].params for index in chosen],
        # Where every candidate failed in some split, the commonest winner is the best guess.
        recommended=candidates[max(chosen, key=chosen.count) if best is None else best].params,
        best_inner=float(np.mean([winner.mean or 0.0 for winner in winners])),
        nested=nested,
        times_estimated=any(trial.shared for tuner in tuners for trial in tuner.trials),
    )


def _mean_and_spread(values: Sequence[float]) -> tuple[float | None, float | None]:
    return (
        float(np.mean(values)) if values else None,
        float(np.std(values, ddof=1)) if len(values) > 1 else None,
    )
