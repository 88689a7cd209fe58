"""Items that were graded elsewhere, from a study to its results and its pages."""

import json
import math
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from evalreport.analysis.changes import study_changes
from evalreport.data.scores.reducers import pass_at
from evalreport.site.pages import render_study


def graded(items=120, samples=1, runs=1, levels=(0.9, 0.3, -0.4), run_spread=0.0, seed=0):
    random = np.random.default_rng(seed)
    model, item, run, sample = np.indices((len(levels), items, runs, samples)).reshape(4, -1)
    latent = np.array(levels)[model] + random.normal(size=items)[item]
    latent += random.normal(0, 0.5, (len(levels), items))[model, item]
    latent += run_spread * np.linspace(-1, 1, runs)[run] + random.normal(size=len(item))
    return pd.DataFrame(
        {
            "model": np.array(list("abc"))[model],
            "item": item,
            "run": run,
            "sample": sample,
            "topic": item // 6,
            "half": np.where(item % 2, "odd", "even"),
            "weight": 1 + item % 3,
            "passed": (latent > 0).astype(int),
            "mark": latent.round(3),
            "cost": np.exp(np.array([1, 2, 0])[model] + random.normal(size=len(item)) / 3),
        }
    )


def study(project, table, dataset="", more="", metric='column = "passed"'):
    project.write("graded.csv", table)
    models = "\n".join(
        f'models.{name}.scores = {{ path = "graded.csv", where.model = "{name}" }}'
        for name in table["model"].unique()
    )
    return f"""
        {models}
        metrics.m = {{ {metric}, higher_is_better = true }}
        {more}
        [datasets.d]
        task = "scores"
        id = "item"
        {dataset}
    """


def by_item(table, column="passed"):
    return table.pivot_table(column, "item", "model")


def pair(dataset, a="a", b="b"):
    return next(p for p in dataset.comparisons if {p.a, p.b} == {a, b}).seen_from(a)


def test_passes_get_wilson_and_exact_mcnemar(project):
    dataset, passes = project.dataset(study(project, table := graded())), by_item(table)
    score = dataset.primary("a")
    assert list(dataset.models) == ["a", "b", "c"]
    assert score.value == pytest.approx(passes["a"].mean())
    expected = proportion_confint(passes["a"].sum(), len(passes), method="wilson")
    assert (score.low, score.high) == pytest.approx(expected)
    assert pair(dataset).p == pytest.approx(mcnemar(pd.crosstab(passes["a"], passes["b"])).pvalue)


def test_even_marks_get_about_the_paired_t_test(project):
    table = graded(600)
    dataset, marks = (
        project.dataset(study(project, table, metric='column = "mark"')),
        by_item(table, "mark"),
    )
    expected = stats.ttest_rel(marks["a"], marks["b"]).confidence_interval()
    assert (pair(dataset).low, pair(dataset).high) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("keys", ['group = "topic"', 'group = "topic"\nweight = "weight"'])
def test_groups_get_the_cluster_robust_error_of_statsmodels(project, keys):
    table = graded(600)
    found = pair(project.dataset(study(project, table, keys, metric='column = "mark"')))
    marks, items = by_item(table, "mark"), table[table["model"] == "a"]
    weights = items["weight"].to_numpy() if "weight" in keys else 1.0
    fit = sm.WLS(marks["a"] - marks["b"], np.ones(600), weights).fit(
        cov_type="cluster", cov_kwds={"groups": items["topic"].to_numpy()}, use_t=True
    )
    assert found.difference == pytest.approx(fit.params.iloc[0])
    assert (found.low, found.high) == pytest.approx(fit.conf_int().iloc[0].tolist(), abs=0.005)


def test_samples_are_averaged_first_so_copies_of_one_add_nothing(project):
    once = graded()
    copies = pd.concat([once.assign(sample=at) for at in range(5)] + [once[:7].assign(sample=9)])
    plain = project.dataset(study(project, once))
    sampled = project.dataset(study(project, copies, 'sample = "sample"'))
    assert sampled.primary("a").high == plain.primary("a").high
    assert pair(sampled).p == pair(plain).p
    assert sampled.items.models["a"].noise.samples == 0


def test_the_share_that_samples_would_remove_is_what_many_more_do_remove(project):
    def variance(samples):
        table = graded(2000, samples, levels=(0.5, 0.3))
        dataset = project.dataset(
            study(project, table, 'sample = "sample"', metric='column = "mark"')
        )
        return (pair(dataset).high - pair(dataset).low) ** 2, dataset.items.models["b"].gap_noise

    (few, noise), (many, _) = variance(2), variance(20)
    assert noise.samples + noise.items == pytest.approx(1)
    assert noise.items + noise.samples * 2 / 20 == pytest.approx(many / few, abs=0.08)


def test_runs_that_differ_widen_an_interval_to_the_t_interval_of_their_means(project):
    table = graded(2000, runs=4, levels=(0.3, 0), run_spread=1)
    dataset = project.dataset(study(project, table, 'run = "run"', metric='column = "mark"'))
    means = table[table["model"] == "a"].groupby("run")["mark"].mean()
    score = dataset.primary("a")
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (score.low, score.high) == pytest.approx(expected, abs=0.01)
    assert pair(dataset).verdict == "inconclusive"
    assert "more runs" in pair(dataset).next_step.text


def test_a_model_with_one_run_among_those_with_several_is_warned_of(project):
    table = graded(runs=3).query("model != 'c' or run == 0")
    (warning,) = project.dataset(study(project, table, 'run = "run"')).warnings()
    assert (warning.code, '"c"' in warning.message) == ("single-run", True)


@given(
    st.integers(1, 200).flatmap(
        lambda n: st.tuples(st.just(n), st.integers(0, n), st.integers(1, n))
    )
)
@settings(derandomize=True, max_examples=100, deadline=None)
def test_pass_at_k_is_one_less_the_share_of_draws_that_all_fail(case):
    n, passes, k = case
    expected = 1 - math.comb(n - passes, k) / math.comb(n, k)
    assert pass_at(k, np.array([n]), np.array([passes]))[0] == pytest.approx(expected, abs=1e-10)


def test_wins_extremes_and_the_frontier_are_those_of_the_table(project):
    table, cost = graded(), 'metrics.cost = { column = "cost", higher_is_better = false }'
    cost += "\nevaluation.examples = true"
    items, passes = project.dataset(study(project, table, more=cost)).items, by_item(table)
    tally, gaps = items.models["b"].against_leader, passes["b"] - passes["a"]
    assert (tally.wins, tally.losses, tally.ties) == (sum(gaps > 0), sum(gaps < 0), sum(gaps == 0))
    assert items.difficulty.none.ids == [str(i) for i in passes.index[passes.sum(axis=1) == 0]]
    assert items.difficulty.every.count == (passes.sum(axis=1) == 3).sum()
    assert items.frontiers == {"cost": ["c", "a"]}


def test_an_item_counts_at_an_end_of_difficulty_only_in_full(project):
    table = graded(samples=3)
    spread = project.dataset(study(project, table, 'sample = "sample"')).items.difficulty
    sums = by_item(table).sum(axis=1)
    counts = [k if k in (0, 3) else min((1, 2), key=lambda n: abs(n - k)) for k in sums]
    assert spread.passed_by == [counts.count(k) for k in range(4)]
    assert spread.passed_by[-1] < (sums.round() == 3).sum()


def test_neither_the_order_of_records_nor_a_table_of_items_changes_a_number(project, numbers):
    table, keys = graded(samples=2), 'sample = "sample"\ngroup = "topic"\nslices = ["half"]'
    plain = project.dataset(study(project, table, keys))
    project.write("items.csv", table.drop_duplicates("item")[["item", "topic", "half"]])
    shuffled = table.sample(frac=1, random_state=0).sort_values("model", kind="stable")
    other = project.dataset(
        study(project, shuffled.drop(columns=["topic", "half"]), f'{keys}\npath = "items.csv"')
    )
    assert numbers(other)["models"] == numbers(plain)["models"]
    assert other.comparisons == plain.comparisons
    odd = plain.models["a"].slices[0].slices[1]
    assert odd.value == pytest.approx(
        table.query("model == 'a' and half == 'odd'")["passed"].mean()
    )


def test_items_that_a_model_lacks_are_refused_or_left_out_aloud(project):
    table = graded().query("model != 'b' or item >= 5")
    (problem,) = project.problems(study(project, table))
    assert re.search(r'120 items.* 115 .*"b" has 115, and lacks "0".*items = "common"', problem)
    dataset = project.dataset(study(project, table, 'items = "common"'))
    assert (dataset.rows, [w.code for w in dataset.warnings()]) == (115, ["missing-items"])
    assert dataset.primary("a").value == pytest.approx(by_item(table).dropna()["a"].mean())


def test_models_whose_logs_hash_their_items_differently_are_refused(project):
    for name, changed in (("a", ""), ("b", "!")):
        records = (
            {"doc_id": at, "doc": {}, "target": "x", "filtered_resps": ["x"], "resps": [["x"]]}
            | {"doc_hash": f"h{at}{changed * (at == 3)}", "metrics": ["acc"], "acc": at % 2}
            for at in range(12)
        )
        project.write(f"samples_{name}.jsonl", "\n".join(map(json.dumps, records)))
    (problem,) = project.problems("""
        datasets.d.task = "scores"
        models = { a.scores = "samples_a.jsonl", b.scores = "samples_b.jsonl" }
    """)
    assert 'differ for 1 of 12, such as "3"' in problem


@pytest.mark.parametrize(
    ("dataset", "more", "said"),
    [
        ('target = "passed"', "", 'target cannot be used with task = "scores"'),
        ("", "evaluation.split.folds = 3", "does not apply to scores"),
        ("", 'evaluation.baseline = "mean"', "no constant baseline"),
        ("", 'evaluation.baseline.model = "z"', 'has no model "z"'),
        ("", 'evaluation.metrics = ["accuracy"]', "needs a target"),
        ("", 'gates = [{ model = "a", beats = "baseline" }]', "has no baseline"),
        ("", 'models.tree.estimator = "DecisionTreeClassifier"', 'needs scores = "FILE"'),
        (
            "",
            'metrics.k = { column = "passed", pass_at = 2, higher_is_better = true }',
            "needs 2 samples",
        ),
        (
            "",
            'metrics.k = { column = "mark", pass_at = 1, higher_is_better = true }',
            "counts passes",
        ),
    ],
)
def test_what_scores_cannot_do_is_refused(project, dataset, more, said):
    assert said in project.problems(study(project, graded(), dataset, more))[0]


@pytest.mark.parametrize(
    ("baseline", "gate", "decision"),
    [
        ("a", "", "Keep a: no other model"),
        ("c", "", "Use a"),
        ("b", '{ model = "a", at_least = 0.99 }', "Keep b: a beats it, but fails a gate."),
    ],
)
def test_a_model_that_is_the_baseline_stays_until_a_sound_one_beats_it(
    project, baseline, gate, decision
):
    more = f'evaluation.baseline.model = "{baseline}"\ngates = [{gate}]'
    dataset = project.dataset(study(project, graded(600), more=more))
    assert dataset.conclusion.decision.startswith(decision)
    assert {p.b for p in dataset.comparisons if p.family == "baseline"} == {baseline}


def test_a_trained_model_can_be_the_baseline_of_gates_and_pages(project):
    results = project.results("""
        datasets.d.builtin = "wine"
        evaluation = { baseline.model = "stump", learning_curve = false, split.repeats = 1 }
        models.stump = { estimator = "DecisionTreeClassifier", params.max_depth = 1 }
        models.bayes.estimator = "GaussianNB"
        gates = [{ model = "bayes", beats = "baseline" }]
    """)
    dataset, (gate,) = results.datasets["d"], results.gates
    assert (list(dataset.models), gate.rival, gate.passed) == (
        ["stump", "bayes", "baseline"],
        "stump",
        True,
    )
    assert dataset.conclusion.decision == "Use bayes."
    assert (
        "The baseline, which the others must beat, is stump."
        in render_study(results, lambda _: {})["study/index.html"]
    )


@pytest.mark.parametrize(("spread", "verdict"), [(0, "better"), (1, "inconclusive")])
def test_diff_pairs_the_items_and_allows_for_runs(project, spread, verdict):
    table = graded(400, runs=3, levels=(0, 0.4), run_spread=spread)
    old, new = (
        project.results(study(project, table[table["model"] == m].assign(model="a"), 'run = "run"'))
        for m in "ab"
    )
    (change,) = study_changes(old, new).datasets[0].scores
    assert change.verdict == verdict


def test_diff_does_not_pair_other_items(project):
    old = project.results(study(project, graded()))
    new = project.results(study(project, graded(seed=1).eval("item = item + 1000")))
    assert study_changes(old, new).datasets[0].differing == ["data"]


def test_models_are_ranked_over_datasets_of_scores(project):
    for at in range(7):
        project.write(f"d{at}.csv", graded(200, seed=at))
    tables = [f'datasets.d{at} = {{ task = "scores", id = "item" }}' for at in range(7)]
    source = 'path = "{dataset}.csv", column = "passed"'
    tables += [f'models.{m}.scores = {{ {source}, where.model = "{m}" }}' for m in "cab"]
    ranking = project.results("\n".join(tables)).ranking
    assert (list(ranking.models), len(ranking.datasets)) == (["a", "b", "c"], 7)


def test_no_page_speaks_of_training_and_scikit_learn_is_not_imported(project):
    text = study(project, graded(samples=2), 'sample = "sample"\nslices = ["half"]')
    pages = render_study(project.results(text), lambda _: {})
    for path in ("study/index.html", "study/d/b.html"):
        words = re.sub(r"(?s)<(script|style|pre).*?</\1>|<[^>]+>", " ", pages[path])
        assert re.findall(r"(?i)\b(?:train|fit|baseline|rows?\b|feature).{0,40}", words) == []
    project.keep_script()
    done = project.run(
        "build", project.write("study.toml", text), "-j", "1", python=["-X", "importtime"]
    )
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert (done.returncode, "pandas" in imported, "sklearn" in imported) == (0, True, False)


@pytest.mark.system
def test_humaneval_goes_from_init_to_every_models_mean(project, shared, monkeypatch):
    monkeypatch.chdir(project.folder)
    file = shared / "data/scores/humaneval+.jsonl"
    assert project.invoke("init", file, "--scores", "pass1", "-o", "he.toml").returncode == 0
    results = project.results(project.folder / "he.toml")
    (dataset,) = results.datasets.values()
    means = {model.title: dataset.primary(name).value for name, model in dataset.models.items()}
    expected = pd.read_json(file, lines=True).groupby("model")["pass1"].mean()
    assert means == pytest.approx(expected.to_dict())
    assert len(render_study(results, lambda _: {})["he/report.html"]) < 1_000_000
