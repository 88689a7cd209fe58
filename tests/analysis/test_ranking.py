import numpy as np
import pytest
from scipy import stats

from evalreport.analysis.ranking import rank
from evalreport.cli import terminal
from evalreport.cli.summary import summary
from evalreport.commands.check import check
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult
from evalreport.results.scores import MetricInfo, Score

STUDY = """
[datasets]
iris = { builtin = "iris" }
petals = { builtin = "iris", drop = ["sepal length (cm)"] }
wine = { builtin = "wine" }
[evaluation]
metrics = ["accuracy"]
split = { method = "kfold", folds = 5, repeats = 1 }
learning_curve = false
[models]
bayes = { estimator = "GaussianNB" }
lda = { estimator = "LinearDiscriminantAnalysis" }
"""


def datasets(rows, metric="accuracy", prefix="d"):
    """A row has the scores of the models a, b, c. None is a failure."""
    return {
        f"{prefix}{i}": DatasetResult.model_construct(
            task="regression" if metric == "rmse" else "classification",
            primary_metric=metric,
            confidence=0.95,
            data_hash=f"{prefix}{i}",
            metrics={metric: MetricInfo(title=metric, higher_is_better=metric != "rmse")},
            models={
                name: ModelResult.model_construct(
                    status="failed" if value is None else "ok",
                    title=name.upper(),
                    metrics={metric: Score(value=value)},
                )
                for name, value in [*zip("abc", row, strict=False), ("baseline", 0.99)]
            },
        )
        for i, row in enumerate(rows)
    }


def test_a_clean_sweep_wins_with_seven_datasets_but_not_with_six():
    rows = [(0.7, 0.9, 0.8)] * 7
    found = rank(datasets(rows))
    assert {name: m.mean_rank for name, m in found.models.items()} == {"b": 1, "c": 2, "a": 3}
    assert (found.conclusion.winner, found.cliques) == ("b", [])
    assert [pair.p_adjusted for pair in found.pairs] == [3 / 64] * 3
    fewer = rank(datasets(rows[:6]))
    assert (fewer.conclusion.winner, fewer.cliques) == (None, [["b", "c", "a"]])
    assert "3 models need at least 7" in fewer.conclusion.text
    assert ("wins" in found.conclusion.text, "wins" in fewer.conclusion.text) == (True, False)
    assert "Use" not in fewer.conclusion.headline


def test_the_units_of_a_datasets_errors_change_nothing():
    rows = np.random.default_rng(0).uniform(1, 2, size=(9, 2))
    (plain,), (scaled,) = (
        rank(datasets(each, "rmse")).pairs for each in (rows, rows * 10.0 ** np.arange(9)[:, None])
    )
    assert plain == scaled
    assert plain.p == pytest.approx(stats.wilcoxon(np.log(rows[:, 0] / rows[:, 1])).pvalue)


def test_mixed_metrics_take_the_sign_test_each_in_its_own_direction():
    mixed = datasets([(0.9, 0.8)] * 5 + [(0.5, 0.5)])
    found = rank(mixed | datasets([(1, 2)] * 3 + [(900, 100)], "rmse", "r"))
    (pair,) = found.pairs
    assert (found.basis, pair.a, pair.wins, pair.ties, pair.losses) == ("sign", "a", 8, 1, 1)
    assert pair.p == pytest.approx(stats.binomtest(8, 9).pvalue)


def test_a_model_does_not_win_by_failing_where_it_would_lose():
    found = rank(datasets([(0.9, 0.8, 0.7)] * 8 + [(None, 0.8, 0.7)]))
    assert found.left_out == ["The dataset d8 is left out: A failed there."]
    assert (found.conclusion.leader, found.conclusion.winner) == ("a", None)


def test_a_model_that_mostly_fails_is_left_out_instead_of_the_datasets():
    found = rank(datasets([(0.9, 0.8, 0.7)] * 2 + [(0.9, 0.8, None)] * 2))
    assert (list(found.models), len(found.datasets)) == (["a", "b"], 4)
    assert found.left_out == ["The model C is left out: it failed on d2 and d3."]


def test_there_is_no_ranking_without_two_models_on_two_datasets():
    assert rank(datasets([(0.9, 0.8)])) is None
    assert rank(datasets([(0.9,), (0.8,)])) is None
    assert rank(datasets([(0.9, None), (None, 0.8)])).models == {}


def test_one_table_counts_once_in_check_and_in_the_results(project):
    *_, line = terminal.checked(check([project.write("study.toml", STUDY)])[0])
    assert "over 2 of 3 datasets" in line
    assert "2 models need at least 6" in line
    results = project.results(STUDY)
    assert results.ranking.datasets == ["iris", "wine"]
    printed = "\n".join(summary(results))
    assert "petals is left out: it has the rows of iris" in printed


@pytest.mark.parametrize("method", ["auto", "bayesian"])
def test_an_equivalence_reaches_the_conclusion_with_its_margin(project, method):
    results = project.results(f'{STUDY}[[comparisons]]\nmargin = 0.2\nmethod = "{method}"')
    conclusion = results.datasets["iris"].conclusion
    assert conclusion.decision.startswith("Use lda or bayes: ")
    assert conclusion.decision.endswith("within the margin of 0.2.")
    assert conclusion.winner is None
