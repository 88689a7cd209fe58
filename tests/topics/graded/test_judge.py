"""A judge with gold labels, from a study to its results and its pages."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.proportion import proportion_confint

from benchmarks import judge as benchmark
from evalreport.analysis.changes import study_changes
from evalreport.report.blocks import Paragraph, leaves
from evalreport.report.view import dataset_views
from evalreport.site.pages import render_study
from evalreport.topics.graded import section
from evalreport.topics.graded.labels import ItemTraits, JudgedRecords, differences
from tests.data.scores.graded import answered_by
from tests.data.scores.synthetic_logs import inspect_log
from tests.topics.graded.test_graded import graded, pair, study

GOLD = 'column = "judge", gold = "human"'


def judged(items=600, labels=200, levels=(0.9, 0.0), flattery=(0.05, 0.7), **shape):
    """Models whose judge passes a share of their failures, with labels on some random items."""
    table, random = graded(items, levels=levels, **shape), np.random.default_rng(1)
    kindness = table["model"].map(dict(zip("abc", flattery, strict=False)))
    wrong = random.random(len(table)) < np.where(table["passed"], 0.05, kindness)
    labelled = table["item"].isin(random.choice(items, labels, replace=False))
    return table.assign(judge=table["passed"] ^ wrong, human=table["passed"].where(labelled))


def regressed(rows, judge="judge", gold="human"):
    known = rows.dropna(subset=gold)
    return np.polyval(np.polyfit(known[judge], known[gold], 1), rows[judge].mean())


def said(results, blocks=section.judge.trust):
    (view,) = dataset_views(results)
    return " ".join(b.content for b in leaves(blocks(view)) if isinstance(b, Paragraph))


def codes(dataset):
    return {finding.code: finding.message for finding in dataset.warnings()}


def test_verdicts_gates_and_slices_follow_the_corrected_score(project):
    table = judged()
    gates = 'gates = [{ model = "a", beats = "b" }, { model = "b", at_least = 0.7 }]'
    results = project.results(study(project, table, 'slices = ["half"]', gates, GOLD))
    dataset, b = results.datasets["d"], table[table["model"] == "b"]
    assert table.groupby("model")["judge"].mean().idxmax() == "b"
    assert dataset.primary("b").value == pytest.approx(regressed(b))
    assert (pair(dataset).verdict, pair(dataset).method) == ("better", "ppi")
    assert dataset.conclusion.best_set == ["a"]
    assert [gate.passed for gate in results.gates] == [True, False]
    for part in dataset.models["b"].slices[0].slices:
        assert part.value == pytest.approx(regressed(b[b["half"] == part.label]))
    assert not codes(dataset)
    assert said(results).startswith(
        "The judge cannot be taken at its word: it flatters b by 0.36, and is too hard on a by "
        "0.04. It agrees with 60% to 95% of the gold labels. By its grades alone, b would lead."
    )


def test_the_judges_own_score_agreement_kappa_and_bias_are_reported(project):
    dataset = project.dataset(study(project, table := judged(), metric=GOLD))
    b, judge = table[table["model"] == "b"], dataset.items.judges["m"].models["b"]
    known = b.dropna(subset="human")
    assert judge.labels == 200
    wilson = proportion_confint(b["judge"].sum(), 600, method="wilson")
    assert tuple(dict(judge.raw).values()) == pytest.approx((b["judge"].mean(), *wilson))
    agreed = int((known["judge"] == known["human"]).sum())
    wilson = proportion_confint(agreed, 200, method="wilson")
    expected = pytest.approx((agreed / 200, *wilson), abs=0.001)
    assert tuple(dict(judge.agreement).values()) == expected
    assert judge.kappa.value == pytest.approx(cohen_kappa_score(known["judge"], known["human"]))
    assert judge.bias.value == pytest.approx(judge.raw.value - dataset.primary("b").value)
    assert judge.bias.low < (b["judge"] - b["passed"]).mean() < judge.bias.high


def test_marks_get_a_correlation_and_no_bias_against_passes(project):
    table = judged()
    noise = np.random.default_rng(0).normal(size=len(table))
    table = table.assign(judge=table["mark"] + noise, rated=table["mark"] + 0 * table["human"])
    more = f'metrics.n = {{ {GOLD}, higher_is_better = true }}\nevaluation.metrics = ["m", "n"]'
    results = project.results(study(project, table, "", more, 'column = "judge", gold = "rated"'))
    marks, passes = (judge.models["a"] for judge in results.datasets["d"].items.judges.values())
    known = table[table["model"] == "a"].dropna(subset="rated")
    pearson = stats.pearsonr(known["judge"], known["rated"])
    expected = pytest.approx((pearson.statistic, *pearson.confidence_interval()), abs=0.01)
    assert tuple(dict(marks.correlation).values()) == expected
    assert (marks.agreement, passes.bias) == (None, None)
    assert said(results).startswith("The judge is not shown to be biased, but may be off by up to")
    assert "are on different scales" in said(results)


def test_where_lower_is_better_a_judge_flatters_by_finding_too_little(project):
    table = judged().assign(judge=lambda t: 1 - t["judge"], human=lambda t: 1 - t["human"])
    more = 'metrics.n = { column = "judge", higher_is_better = false }'
    text = study(project, table, "", f'{more}\nevaluation.metrics = ["m", "n"]', GOLD)
    results = project.results(text.replace("= true", "= false"))
    assert "it flatters b by 0.36" in said(results)
    assert said(results).endswith("N is by the judge alone, and not corrected.")


def test_every_count_of_items_says_that_it_is_by_the_judge(project):
    table = judged(120, 40)
    more = "evaluation.examples.rows = 2"
    results = project.results(study(project, table, "", more, GOLD))
    assert said(results, section.head_to_head).startswith("By the judge, a does better than b")
    assert said(results, section.difficulty).startswith("By the judge, of 120 items")
    pages = "".join(map(str, render_study(results, lambda _: {}).values()))
    assert "Of the 120 items (by the judge)" in pages
    plain = project.results(study(project, table, "", more, 'column = "judge"'))
    assert said(plain, section.difficulty).startswith("Of 120 items")
    assert not said(plain)


def test_an_open_pair_is_told_how_many_labels_would_settle_it(project):
    table = judged(3000, 40, levels=(0.7, 0.1), flattery=(0.3, 0.3))
    results = project.results(study(project, table, metric=GOLD))
    open_pair = pair(results.datasets["d"])
    step = open_pair.next_step
    assert (step.unit, step.available) == ("labels", 40)
    assert f"roughly {step.needed:,} gold labels for each model (now 40)" in step.text
    assert f"{step.needed:,} labels for each would tell" in said(results)
    assert f": {step.needed - 40:,} more, picked at random" in said(results)
    # With that many, the observed gap lies about 2.8 standard errors from 0, as 80% power needs.
    more = judged(3000, step.needed, levels=(0.7, 0.1), flattery=(0.3, 0.3))
    settled = pair(project.dataset(study(project, more, metric=GOLD)))
    error = (settled.high - settled.low) / 2 / 1.96
    assert abs(open_pair.difference) / error == pytest.approx(2.8, rel=0.3)


def test_a_pair_that_labels_on_every_item_would_leave_open_needs_more_items(project):
    results = project.results(study(project, judged(150, 100, (0.5, 0.2), (0.1, 0.1)), metric=GOLD))
    step = pair(results.datasets["d"]).next_step
    assert (step.unit, step.needed > 150) == ("items", True)
    assert "with the same share labelled" in step.text
    assert re.search("No number of labels on these items .*: that takes more items", said(results))


def test_a_model_with_too_few_labels_is_withheld_and_fails_its_gates(project):
    table = judged(levels=(0.9, 0, 0), flattery=(0, 0.7, 0))
    table.loc[(table["model"] == "b") & (table["item"] > 30), "human"] = np.nan
    gates = 'gates = [{ model = "b", at_least = 0 }]\nevaluation.examples.rows = 2'
    results = project.results(study(project, table, 'slices = ["half"]', gates, GOLD))
    dataset = results.datasets["d"]
    assert dataset.primary("b").value is None
    assert codes(dataset)["few-labels"].startswith(
        'No score is given for "b" on the metric "m". Fewer than 20 items have a gold label'
    )
    assert dataset.items.judges["m"].models["b"].agreement is None
    assert (dataset.conclusion.best_set, results.gates[0].passed) == (["a"], False)
    pages = "".join(map(str, render_study(results, lambda _: {}).values()))
    assert "This score is corrected by 200 gold labels. The judge alone gives 0." in pages
    assert "Fewer than 20 items have a gold label" in pages


def test_models_may_have_their_own_items_labelled_in_their_own_column_and_words(project):
    table = judged()
    is_b = table["model"] == "b"
    other = table["item"].isin(np.random.default_rng(5).choice(600, 90, replace=False)) & is_b
    table["Checked"] = table["passed"].map({0: "FAIL", 1: "Pass"}).where(other)
    text = study(project, table, metric=GOLD).replace('= "b"', '= "b", gold = "checked"')
    b = table[is_b].assign(human=table["passed"].where(other))
    assert project.dataset(text).primary("b").value == pytest.approx(regressed(b))


def test_an_empty_label_is_no_failure_whatever_a_missing_grade_counts_as(project):
    table = judged()
    text = study(project, table, metric=f'{GOLD}, marks = {{ "" = 0 }}')
    dataset = project.dataset(text.replace('= "a"', '= "a", missing = 0'))
    assert dataset.primary("a").value == pytest.approx(regressed(table[table["model"] == "a"]))


def test_a_label_that_is_no_grade_is_asked_about(project):
    table = judged().astype({"human": object})
    table.loc[0, "human"] = "unsure"
    zero, dropped = answered_by(project, study(project, table, metric=GOLD))
    labels = [
        project.dataset(text).items.judges["m"].models["a"].labels for text in (zero, dropped)
    ]
    assert labels[0] == labels[1] + 1


def test_a_label_on_one_sample_is_compared_with_the_judges_grade_of_that_sample(project):
    table = judged(samples=3)
    table["judge"] = table["passed"]
    table["human"] = table["human"].where(table["sample"] == table["item"] % 3)
    dataset = project.dataset(study(project, table, 'sample = "sample"', metric=GOLD))
    assert dataset.items.judges["m"].models["a"].agreement.value == 1
    assert dataset.items.models["a"].noise.labels > 0
    a = table[table["model"] == "a"]
    assert dataset.primary("a").value == pytest.approx(a["passed"].mean(), abs=0.02)


def test_pass_at_k_needs_labels_on_all_of_an_items_samples(project):
    table, metric = judged(samples=3), f"{GOLD}, pass_at = 3"
    dataset = project.dataset(study(project, table, 'sample = "sample"', metric=metric))
    by_item = table[table["model"] == "b"].groupby("item")[["judge", "human"]].max()
    assert dataset.primary("b").value == pytest.approx(regressed(by_item))
    table.loc[table["human"].first_valid_index(), "human"] = np.nan
    (problem,) = project.problems(study(project, table, 'sample = "sample"', metric=metric))
    assert "Label all of an item's samples or none" in problem


def test_runs_are_corrected_by_their_own_labels_and_their_spread_is_kept(project):
    table = judged(runs=4, run_spread=1)
    score = project.dataset(study(project, table, 'run = "run"', metric=GOLD)).primary("b")
    means = table[table["model"] == "b"].groupby("run")["passed"].mean()
    # The interval is Wilson's, at the sample size that the variance of the runs' mean implies.
    size = means.mean() * (1 - means.mean()) / means.sem() ** 2
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, 3))
    expected = proportion_confint(means.mean() * size, size, alpha, "wilson")
    assert (score.low, score.high) == pytest.approx(expected, abs=0.04)
    table["human"] = table["human"].where(table["run"] == 0)
    (problem,) = project.problems(study(project, table, 'run = "run"', metric=GOLD))
    assert "Each run needs its own" in problem


@pytest.mark.parametrize(
    ("metric", "more", "message"),
    [
        ('column = "judge", gold = "humans"', "", 'Did you mean "human"'),
        ('column = "judge", gold = "judge"', "", "the judge's own grades"),
        (f'{GOLD}, average = "parts"', "", "cannot correct a mean over parts"),
        ('column = "judge", shared_gold = true', "", 'needs gold = "NAME"'),
        (GOLD, 'comparisons = [{ method = "bootstrap" }]', "too sure of a few gold labels"),
        (GOLD, 'comparisons = [{ method = "mcnemar" }]', 'use "auto"'),
        ('column = "judge", gold = "few"', "", '"a" has the most labels, 19'),
    ],
)
def test_what_cannot_be_corrected_is_refused(project, metric, more, message):
    table = judged(60, 30).assign(few=lambda t: t["passed"].where(t["item"] < 19))
    assert message in project.problems(study(project, table, "", more, metric))[0]


def with_items(project, table, keys=""):
    items = table[table["model"] == "a"].drop_duplicates("item")[["item", "human"]]
    project.write("items.csv", items.iloc[::-1])
    return study(project, table.drop(columns="human"), f'path = "items.csv"\n{keys}', metric=GOLD)


def test_labels_in_a_table_of_items_ask_whose_answers_they_are_of(project):
    table = judged()
    shared, of_a, _ = answered_by(project, with_items(project, table))
    expected = pytest.approx(regressed(table[table["model"] == "a"]))
    owned = project.dataset(of_a)
    assert (owned.primary("a").value, owned.primary("b").value) == (expected, None)
    results = project.results(shared)
    assert results.datasets["d"].primary("a").value == expected
    assert "estimate the same thing" in pair(results.datasets["d"]).note
    assert "tell them apart by this table" in said(results)


def test_a_table_of_items_serves_one_model_unless_it_has_several_samples(project):
    table = judged(levels=(0,))
    score = project.dataset(with_items(project, table)).primary("a")
    assert score.value == pytest.approx(regressed(table))
    text = with_items(project, judged(levels=(0,), samples=2), 'sample = "sample"')
    assert project.questions(text) == [["shared_gold = true"]]


def test_labels_that_were_copied_to_every_models_records_are_asked_about(project):
    table = judged()
    table["human"] = table.groupby("item")["human"].transform("first")
    _, apart = answered_by(project, study(project, table, metric=GOLD))
    assert pair(project.dataset(apart)).p is not None


def test_files_of_one_name_in_two_folders_have_labels_of_their_own(project):
    for name, rows in judged().groupby("model"):
        project.write(f"{name}/out.csv", rows)
    dataset = project.dataset(f"""
        models = {{ a.scores = "a/out.csv", b.scores = "b/out.csv" }}
        metrics.m = {{ {GOLD}, higher_is_better = true }}
        datasets.d = {{ task = "scores", id = "item" }}
    """)
    assert pair(dataset).verdict == "better"


def test_two_judges_of_real_answers_are_corrected_towards_peoples_rate(project, shared):
    table = pd.read_csv(shared / "data/scores/pandalm.csv")
    kept = np.random.default_rng(0).permutation(len(table)) < 300
    project.write("items.csv", table.assign(human=table["human"].where(kept)))
    dataset = project.dataset(f"""
        models = {{ gpt.scores.column = "gpt", pandalm.scores.column = "pandalm" }}
        metrics.m = {{ {GOLD}, shared_gold = true, higher_is_better = true }}
        datasets.d = {{ task = "scores", id = "item", path = "items.csv" }}
    """)
    truth, score = table["human"].mean(), dataset.primary("gpt")
    assert score.low < truth < score.high
    assert truth < dataset.items.judges["m"].models["gpt"].raw.low


def test_the_labels_may_be_another_scorer_of_a_log(project):
    table = judged(levels=(0,))
    log = inspect_log([["C" if passed else "I" for passed in table["judge"]]])
    for sample, label in zip(log["samples"], table["human"], strict=True):
        if not np.isnan(label):
            sample["scores"]["human"] = {"value": "C" if label else "I"}
    project.write("log.json", json.dumps(log))
    dataset = project.dataset("""
        datasets.d.task = "scores"
        models.a.scores = "log.json"
        metrics.m = { column = "match", gold = "human", higher_is_better = true }
    """)
    assert dataset.primary("a").value == pytest.approx(regressed(table))


def test_a_diff_tests_the_corrected_score_as_a_study_does(project):
    table = judged(400)
    both = pair(project.dataset(study(project, table, metric=GOLD)), "b", "a")
    old, new = (
        project.results(study(project, rows.assign(model="a"), metric=GOLD))
        for _, rows in table.groupby("model")
    )
    (change,) = study_changes(old, new).datasets[0].scores
    assert change.verdict == "worse"
    assert change.interval == pytest.approx((both.low, both.high), abs=0.003)


@pytest.mark.parametrize(
    ("labelled", "keys", "way"),
    [
        ("item < 80", "", "come first in the file"),
        ("item > 400 and item % 2 == 0", "", "lie mostly late in the file"),
        ("item % 5 == 0 and half == 'odd'", 'slices = ["half"]', 'spread unevenly over "half"'),
        ("item % 15 == 2", 'weight = "weight"', "in their weights"),
        ("item % 3 == 0 and judge == 1", "", "get a mean grade of 1.00 from the judge"),
        ("item % 19 == 0 or topic in (20, 50, 80)", 'group = "topic"', "over the groups"),
        ("topic % 7 == 3", 'group = "topic"', None),
    ],
)
def test_labelled_answers_that_differ_from_the_rest_get_a_finding(project, labelled, keys, way):
    table = judged()
    table["human"] = table["passed"].where(table.eval(labelled))
    found = codes(project.dataset(study(project, table, keys, metric=GOLD)))
    assert way in found["unrandom-labels"] if way else not found


def test_labelling_each_items_worst_sample_gets_a_finding():
    grades = np.random.default_rng(0).integers(2, size=(200, 3))
    worst = np.arange(3) == grades.argmin(axis=1)[:, None]
    gold = np.where(worst, grades, np.nan)
    sample = JudgedRecords(np.arange(200).repeat(3), grades.ravel() * 1.0, gold.ravel())
    way, distorts = differences({"a": sample}, ItemTraits())["a"]
    assert "get a mean grade of 0.1" in way
    assert distorts


def test_random_labels_seldom_get_a_finding():
    design = benchmark.Judge("", 40, items=200, group_size=5, group=0.7, same=False)
    assert benchmark.false_alarms(design, 100, seed=0) <= 0.02


def test_30_labels_cover_where_the_normal_interval_does_not():
    design = benchmark.Judge("", 30, items=400, flatters=(0.03, 0.15), fails=(0.03, 0.0))
    covers = benchmark.simulate(design, 200, seed=0).coverages
    assert covers[:3].min() >= 0.93
    assert covers[3:].min() < 0.9


def test_the_sparse_labels_that_must_not_count_as_failures_serve_as_gold(project, case):
    study_file = case("sparse-labels-as-failures")
    dataset = project.dataset(f"""
        datasets.d.task = "scores"
        models.a.scores = "data.csv"
        metrics.m = {{ {GOLD}, higher_is_better = true }}
    """)
    table = pd.read_csv(study_file.with_name("data.csv"))
    assert dataset.primary("a").low < table["human"].mean() < dataset.primary("a").high
