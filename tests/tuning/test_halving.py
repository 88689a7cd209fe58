"""Successive halving drops candidates on subsets, and picks the winner on all rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

from evalreport.execution.plan import count_fits
from evalreport.tuning.tuner import Trial

LEAVES = [1, 2, 3, 5, 8, 12, 20, 30, 45, 60, 80, 100]
TREE = f'estimator = "DecisionTreeRegressor"\nsearch.grid.min_samples_leaf = {LEAVES}'


def table(rows=1200):
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, rows))
    y = np.sin(2 * a) + b + noise / 2
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) // 2, "D")
    return pd.DataFrame(
        {"a": a, "b": b, "y": y, "high": y > 0.5, "rare": y > np.sort(y)[-25], "day": day}
    ).assign(site=np.arange(rows) % 300, shop=np.arange(rows) % 2, w=random.uniform(1, 2, rows))


def study(project, model=TREE, dataset='target = "y"', metric="mae", split="", rows=1200, least=40):
    project.write("d.csv", table(rows))
    return f"""
[datasets.d]
path = "d.csv"
features = ["a", "b"]
{dataset}
[evaluation]
metrics = ["{metric}"]
learning_curve = false
split = {{ {split or "folds = 2, repeats = 1"} }}
[models.m]
search.method = "halving"
search.min_rows = {least}
{model}
"""


def played(tuner, score):
    """A tuner that has finished, told `score(candidate, share)`, or None for a failure."""
    while proposals := tuner.ask():
        scores = [score(each.candidate, tuner.rungs[-1].share) for each in proposals]
        tuner.tell(
            [
                Trial(each.candidate, error="no") if s is None else Trial(each.candidate, (s,))
                for each, s in zip(proposals, scores, strict=True)
            ]
        )
    return tuner


def tuning_of(project, **settings):
    return project.experiment(study(project, **settings)).models["m"].tuning


def leaves(rung):
    return [trial.candidate["min_samples_leaf"] for trial in rung.trials]


def test_every_rung_has_scikit_learns_scores_and_keeps_the_best(project):
    text, data = study(project), table()
    search = project.dataset(text).models["m"].search
    tuners = project.experiment(text).models["m"].tuning.tuners()
    for tuner, rungs, chosen in zip(tuners, search.rungs, search.chosen, strict=True):
        left = LEAVES
        planned = played(tuner, lambda candidate, _: candidate["min_samples_leaf"]).rungs
        assert [rung.train_rows for rung in rungs] == [44, 133, 400]
        for rung, plan, kept in zip(rungs, planned, [4, 2, 1], strict=True):
            errors = [
                -cross_val_score(
                    DecisionTreeRegressor(min_samples_leaf=leaf, random_state=0),
                    data[["a", "b"]],
                    data.y,
                    cv=[(split.train, split.test) for split in plan.splits],
                    scoring="neg_mean_absolute_error",
                ).mean()
                for leaf in left
            ]
            assert [LEAVES[at] for at in rung.candidates] == left
            assert rung.scores == pytest.approx(errors)
            left = sorted(left[at] for at in np.argsort(errors)[:kept])
        assert [chosen["min_samples_leaf"]] == left
    # Only the last rung's scores are ever averaged.
    assert search.best_inner == pytest.approx(np.mean([min(r[-1].scores) for r in search.rungs]))
    for at, candidate in enumerate(search.candidates):
        last = [dict(zip(r[-1].candidates, r[-1].scores, strict=True)) for r in search.rungs]
        whole = all(at in scores for scores in last)
        assert candidate.score == (pytest.approx(np.mean([s[at] for s in last])) if whole else None)
    (first, *_) = sorted(search.candidates, key=lambda candidate: candidate.rank)
    assert first.params == search.recommended
    assert first.wins == max(candidate.wins for candidate in search.candidates)


def test_its_fits_are_counted_and_cached_and_the_last_rung_is_an_exhaustive_searchs(project):
    text = study(project)
    assert project.cached(text)[1] == count_fits(project.experiment(text)) == 2 * (18 * 3 + 2)
    assert project.cached(text.replace('["mae"]', '["mae", "rmse"]'))[1] == 0
    exhaustive = text.replace('search.method = "halving"\nsearch.min_rows = 40', "")
    assert 2 * 10 * 3 <= project.cached(exhaustive)[1] <= 2 * (10 * 3 + 1)


@pytest.mark.parametrize("kind", ["classes", "groups", "time", "validation"])
def test_subsets_are_of_the_splits_kind_and_lie_within_its_inner_splits(project, kind):
    settings = {
        "classes": {
            "dataset": 'target = "high"',
            "metric": "accuracy",
            "model": TREE.replace("Regressor", "Classifier"),
        },
        "groups": {"dataset": 'target = "y"\ngroup = "site"'},
        "time": {"dataset": 'target = "y"\ntime = "day"', "split": "folds = 2"},
        "validation": {"split": 'method = "holdout", validation_size = 0.2'},
    }
    data, tuner = table(), tuning_of(project, **settings[kind]).tuners()[-1]
    *early, last = played(tuner, lambda candidate, _: candidate["min_samples_leaf"]).rungs
    assert early
    assert last.splits == tuner.inner
    for rung in early:
        for part, whole in zip(rung.splits, tuner.inner, strict=True):
            assert set(part.train) < set(whole.train)
            assert list(part.test) == list(whole.test)
            assert len(part.train) == pytest.approx(len(whole.train) * rung.share, abs=4)
            used, left = data.iloc[part.train], data.iloc[np.setdiff1d(whole.train, part.train)]
            if kind == "classes":
                assert used.high.mean() == pytest.approx(left.high.mean(), abs=0.03)
            assert kind != "groups" or set(used.site).isdisjoint(left.site)
            assert kind != "time" or used.day.min() > left.day.max()


def test_an_early_rung_scores_no_more_validation_rows_than_it_needs(project):
    tuner = tuning_of(project, rows=18_000, least=300).tuners()[0]
    rungs = played(tuner, lambda candidate, _: candidate["min_samples_leaf"]).rungs
    assert [[len(s.test) for s in rung.splits] for rung in rungs] == [[2000], [3000], [3000] * 3]
    assert set(rungs[0].splits[0].test) < set(tuner.inner[-1].test)
    assert tuner.count_fits() == 12 + 4 + 2 * 3


@pytest.mark.parametrize(
    "settings",
    [
        {"least": 300},
        {
            "dataset": 'target = "rare"',
            "metric": "roc_auc",
            "model": TREE.replace("Regressor", "Classifier"),
        },
        {"dataset": 'target = "y"\ngroup = "site"', "rows": 9_000, "least": 400},
    ],
    ids=["rows", "rare class", "groups"],
)
def test_with_too_little_to_halve_it_is_exhaustive(project, settings):
    tuner = tuning_of(project, **settings).tuners()[0]
    assert [proposal.splits for proposal in tuner.ask()] == [tuner.inner] * len(LEAVES)


def test_a_candidate_that_needs_more_rows_than_a_subset_has_can_still_win(project):
    model = 'estimator = "KNeighborsRegressor"\nsearch.grid.n_neighbors = [1, 2, 3, 4, 150, 900]'
    text = study(project, model, dataset='target = "w"')
    result = project.dataset(text).models["m"]
    assert result.search.chosen == [{"n_neighbors": 150}] * 2
    assert result.search.rungs[0][0].scores[4:] == [None, None]
    assert [bool(candidate.error) for candidate in result.search.candidates] == [False] * 5 + [True]


def test_the_dropped_are_tried_again_if_every_finalist_fails(project):
    def score(candidate, share):
        leaf = candidate["min_samples_leaf"]
        return None if share == 1 and leaf < 3 else leaf

    tuner = played(tuning_of(project).tuners()[0], score)
    assert tuner.winner.candidate == {"min_samples_leaf": 3}


def test_none_is_dropped_unless_enough_others_beat_it_on_the_same_rows(project):
    tuning = tuning_of(project)
    scores = st.lists(st.none() | st.integers(0, 9), min_size=12, max_size=12)

    @settings(max_examples=40)
    @given(st.tuples(scores, scores, scores))
    def check(drawn):
        by_share = dict(zip([1 / 9, 1 / 3, 1], drawn, strict=True))
        tuner = played(
            tuning.tuners()[0],
            lambda c, share: by_share[share][LEAVES.index(c["min_samples_leaf"])],
        )
        for rung, after, kept in zip(tuner.rungs, tuner.rungs[1:], [4, 2], strict=False):
            for trial, leaf in zip(rung.trials, leaves(rung), strict=True):
                better = [t for t in rung.trials if t.scores and t.scores < trial.scores]
                assert leaf in leaves(after) or len(better) >= kept
        assert (tuner.winner is None) == all(score is None for score in by_share[1])

    check()


@pytest.mark.parametrize(
    "settings",
    [
        {
            "dataset": 'target = "high"',
            "metric": "f1",
            "model": 'steps = ["SMOTE"]\nestimator = "LogisticRegression"\nthreshold.tune = "f1"\n'
            "search.random.C = { low = 1e-4, high = 1, log = true }\nsearch.candidates = 4",
        },
        {
            "dataset": 'target = "y"\nweight = "w"',
            "model": 'estimator = "HistGradientBoostingRegressor"\nparams.max_iter = 5\n'
            "early_stopping = true\nsearch.grid.learning_rate = [0.01, 0.03, 0.1, 0.3]",
        },
        {
            "dataset": 'target = "y"\ntime = "day"\nseries = "shop"',
            "metric": "mase",
            "split": "folds = 2, horizon = 30",
            "model": 'estimator = "Ridge"\nsearch.grid.alpha = [1, 100, 1000, 10000]',
        },
    ],
    ids=["sampler and threshold", "weights and early stopping", "forecast"],
)
def test_it_combines_with(project, settings):
    if "early_stopping" in settings["model"]:
        pytest.importorskip("sklearn", "1.7", reason="histogram boosting takes no validation rows")
    search = project.dataset(study(project, **settings)).models["m"].search
    for first, last in search.rungs:
        assert None not in [*first.scores, *last.scores]
        assert len(last.candidates) < len(first.candidates)


def test_one_fit_serves_a_path_within_a_rung(project):
    model = 'estimator = "RandomForestRegressor"\nsearch.grid.n_estimators = [1, 2, 3, 4]'
    dataset = project.dataset(study(project, model))
    assert dataset.models["m"].search.times_estimated
    (edge,) = (finding for finding in dataset.findings if finding.code == "search-at-edge")
    assert "always chose n_estimators = 4, the largest" in edge.message


def test_its_keys_are_refused_for_another_method(project):
    (problem,) = project.problems(study(project).replace('"halving"', '"exhaustive"'))
    assert 'min_rows needs method = "halving"' in problem
