import numpy as np
import pytest
from scipy import stats

from evalreport.analysis.ranking import rank
from evalreport.cli.checked import checked_lines
from evalreport.commands.check import check
from evalreport.report.summary import summary
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Void
from evalreport.results.models import ModelResult
from evalreport.results.scores import Comparison, MetricInfo, Score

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
    """A row has the scores of the models a, b, c and so on. None is a failure."""
    return {
        f"{prefix}{i}": DatasetResult.model_construct(
            task="regression" if metric == "rmse" else "classification",
            primary_metric=metric,
            confidence=0.95,
            data_hash=f"{prefix}{i}",
            comparisons=[],
            metrics={metric: MetricInfo(title=metric, higher_is_better=metric != "rmse")},
            models={
                name: ModelResult.model_construct(
                    status="failed" if value is None else "ok",
                    title=name.upper(),
                    metrics={metric: Score(value=value)},
                )
                for name, value in [*zip("abcdefg", row, strict=False), ("baseline", 0.99)]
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
    *_, line = checked_lines(check([project.write("study.toml", STUDY)])[0])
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


def said(rows):
    return rank(datasets(rows)).conclusion.text


def voided(by_name, model, *names):
    for name in names:
        by_name[name].models[model].void.append(Void(code="leaky-feature", reason="reads a leak"))
    return by_name


@pytest.mark.parametrize(("models", "fewest"), [(2, 6), (3, 7), (5, 9)])
def test_too_few_datasets_is_said_exactly_while_a_clean_sweep_is_not_significant(models, fewest):
    row = tuple(0.9 - 0.1 * place for place in range(models))
    enough, fewer = (rank(datasets([row] * count)) for count in (fewest, fewest - 1))
    pairs = models * (models - 1) / 2
    assert stats.binomtest(0, fewest).pvalue * pairs <= 0.05
    assert stats.binomtest(0, fewest - 1).pvalue * pairs > 0.05
    assert (enough.conclusion.winner, enough.has_enough_datasets) == ("a", True)
    assert "too few" not in enough.conclusion.text
    assert (fewer.conclusion.winner, fewer.has_enough_datasets) == (None, False)
    assert f"{models} models need at least {fewest}." in fewer.conclusion.text


def test_a_model_wins_only_if_it_beats_every_other():
    assert said([(0.9, 0.8, 0.7)] * 8) == (
        "Over 8 datasets, A wins with a mean rank of 1.00 among 3 models. "
        "On other datasets like these, it is likely to beat B and C."
    )
    assert said([(0.9, 0.8, 0.7)] * 7 + [(0.75, 0.95, 0.7)]) == (
        "Over 8 datasets, A leads with a mean rank of 1.12 among 3 models. "
        "On other datasets like these, it is likely to beat C; it may or may not beat B."
    )


def test_a_shared_lead_names_all_who_share_it():
    level = [(0.9, 0.8, 0.5)] * 4 + [(0.8, 0.9, 0.5)] * 4
    assert said(level) == (
        "Over 8 datasets, A and B share the lead with a mean rank of 1.50 among 3 models. "
        "On other datasets like these, A is likely to beat C; it may or may not beat B."
    )
    assert ", B leads with" in said([*level, (0.8, 0.9, 0.5)])
    assert said([(0.9, 0.9)] * 6).endswith(", A may or may not beat B.")


def test_a_leader_by_rank_that_loses_a_pair_is_said_to():
    # B wins more often, by a hair, but A wins by far and gains more ranks.
    rows = [(0.90, 0.91, 0.1, 0.2, 0.3, 0.4, 0.5)] * 40 + [(0.901, 0.895, *[0.9] * 5)] * 9
    found = rank(datasets(rows))
    assert (found.conclusion.leader, found.conclusion.winner) == ("a", None)
    assert found.conclusion.text.endswith("; it is likely to lose to B.")


def test_missing_scores_are_blamed_only_if_they_cost_the_leader_its_win():
    blame = "but is not named the winner, because"
    assert blame in said([(0.9, 0.8, None)] * 6)
    assert blame not in said([(0.9, 0.8, None)] * 5)
    assert blame not in said([(0.9, 0.8, None)] * 4 + [(0.8, 0.9, None)] * 3)


def test_the_conclusion_says_what_it_leaves_out_and_why_that_costs_the_win():
    assert said([(0.9, 0.8, None)] * 6) == (
        "Over 6 datasets, A leads with a mean rank of 1.00 among 2 models; C is not ranked. "
        "On other datasets like these, it is likely to beat B, but is not named the winner, "
        "because C failed on 6 of 6 datasets."
    )
    assert said([(0.9, 0.8, 0.7)] * 2 + [(0.9, 0.8)] * 6).endswith(
        "C was not run on 6 of 8 datasets."
    )
    assert said([(0.9, 0.8)] * 7 + [(0.9, None)]).endswith("because B failed on 1 of 8 datasets.")
    assert "Over 8 of 9 datasets, A leads with a mean rank of 1.00 among 3 models." in said(
        [(0.9, 0.8, 0.7)] * 8 + [(None, 0.8, 0.7)]
    )


def test_a_void_rival_does_not_prevent_a_win_but_a_void_leader_does():
    rows, everywhere = [(0.9, 0.8, 0.7)] * 8, [f"d{i}" for i in range(8)]
    assert rank(voided(datasets(rows), "c", *everywhere)).conclusion.winner == "a"
    found = rank(voided(datasets(rows), "a", "d0"))
    assert (found.conclusion.leader, found.conclusion.winner) == ("a", None)
    assert found.left_out == ["The dataset d0 is left out: A is void there."]
    assert found.conclusion.text.endswith("the winner, because A is void on 1 of 8 datasets.")


def test_counts_are_out_of_all_the_datasets_as_the_warnings_are():
    by_name = datasets([(0.9, 0.8, None)] * 6 + [(0.9, None, None)] * 2)
    for name in ("d0", "d7"):
        pair = Comparison.model_construct(a="a", b="baseline", family="baseline", verdict="worse")
        by_name[name].comparisons.append(pair)
    found = rank(by_name)
    assert found.conclusion.text.startswith("Over 6 of 8 datasets")
    assert found.conclusion.text.endswith("beat the baseline on 2 of the 8 datasets.")
    assert found.left_out[0].endswith("it failed on d0, d1, d2 and 5 other datasets.")


def test_no_ranking_is_blamed_on_missing_scores_only_if_there_would_be_one_with_them():
    assert said([(0.9, None)] * 2) == (
        "There is no ranking over datasets: B failed on 2 of 2 datasets."
    )
    both = voided(datasets([(0.9, None), (0.9, 0.8), (0.9, 0.8)]), "b", "d1")
    assert rank(both).conclusion.text.endswith(": B failed on 1 and is void on 1 of 3 datasets.")
    copies = rank(both, dict.fromkeys(both, "one table"))
    assert copies.conclusion.text.startswith("The datasets hold the same rows or items, so they")


@pytest.mark.parametrize(
    ("verdicts", "ending"),
    [
        (["better"] * 6, "it is likely to beat B."),
        (["better"] * 5 + ["worse"], "A is not shown to beat the baseline on 1 of the 6 datasets."),
        (["inconclusive"] * 6, "A is not shown to beat the baseline on any of the 6 datasets."),
    ],
)
def test_a_winner_that_may_be_no_better_than_the_baseline_is_said_to(verdicts, ending):
    by_name = datasets([(0.9, 0.8)] * 6)
    for dataset, verdict in zip(by_name.values(), verdicts, strict=True):
        pair = Comparison.model_construct(a="a", b="baseline", family="baseline", verdict=verdict)
        dataset.comparisons.append(pair)
    assert rank(by_name).conclusion.text.endswith(ending)


@pytest.mark.parametrize(("gap", "ties"), [(1e-11, 2), (1e-9, 0)])
def test_scores_tie_in_the_ranking_exactly_if_they_do_on_their_dataset(gap, ties):
    by_name = datasets([(0.9 + gap, 0.9)] * 2)
    places = by_name["d0"].ranks()
    assert (places["a"] == places["b"]) == bool(ties)
    assert rank(by_name).pairs[0].ties == ties


@pytest.mark.parametrize(("count", "texts"), [(50, ["1.49", "1.51"]), (200, ["1.498", "1.502"])])
def test_mean_ranks_that_differ_do_not_print_alike(count, texts):
    found = rank(datasets([(0.9, 0.8)] + [(0.8, 0.8)] * (count - 1)))
    assert [*map(found.mean_rank_text, found.models)] == texts
