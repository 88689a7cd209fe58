"""The studies in studies/ build, and each shows what its text says it shows."""

import html
import re
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import evalreport
from tests.browser.programs import program
from tests.browser.test_print import printed
from tests.released.scores import frozen, moved

STUDIES = Path(__file__).parents[2] / "studies"

# One worker runs them all, so the studies are built once.
pytestmark = [pytest.mark.system, pytest.mark.frozen, pytest.mark.xdist_group("shipped_studies")]


@pytest.fixture(scope="session")
def shipped_site(tmp_path_factory):
    return tmp_path_factory.mktemp("shipped") / "site"


@pytest.fixture(scope="session")
def shipped(shipped_site):
    """Each study's first dataset, by the study's name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shipped_site.parent)
        built = evalreport.build([STUDIES], output=shipped_site, jobs=1)
    return {results.study: next(iter(results.datasets.values())) for results in built}


def rivals(dataset):
    return {name: model for name, model in dataset.models.items() if name != "baseline"}


def test_every_model_runs_and_has_a_card_with_every_section(shipped, shipped_site):
    assert set(shipped) == {path.stem for path in STUDIES.glob("*.toml")}
    for study, dataset in shipped.items():
        for name, model in rivals(dataset).items():
            assert model.status == "ok", (study, name, model.error)
            assert all(model.card.model_dump(exclude={"version", "license"}).values()), name
            page = min((shipped_site / study).glob(f"*/{name}.html"))
            assert model.card.owners in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("study", sorted(frozen().keys() - {"every-key"}))
def test_the_split_scores_are_those_of_the_release(shipped, shipped_site, study):
    assert moved(evalreport.load_results(shipped_site / study)) == []


def test_every_leader_beats_the_baseline(shipped):
    for study, dataset in shipped.items():
        pair = (dataset.conclusion.leader, dataset.baseline)
        assert [c.verdict for c in dataset.comparisons if (c.a, c.b) == pair] == ["better"], study


def test_prompts_show_one_that_costs_more_and_that_only_the_judge_prefers(shipped, shipped_site):
    prompts = shipped["prompts"]
    assert prompts.conclusion.best_set == ["stepwise", "checked"]
    assert prompts.conclusion.recommended == ["stepwise"]
    assert "costs 2.9 times as much" in prompts.conclusion.decision
    assert prompts.items.frontiers == {"cents": ["terse", "stepwise"]}
    judged = prompts.items.judges["passed"].models
    assert max(judged, key=lambda model: judged[model].raw.value) == "checked"
    assert [model for model in judged if judged[model].bias.low > 0] == ["checked"]
    assert len(evalreport.load_results(shipped_site / "prompts").datasets) == 3


def test_iris_is_judged_by_a_paired_test_and_by_overlap(shipped):
    iris = shipped["iris"]
    assert iris.primary_metric == "accuracy"
    assert len(iris.models["tree"].search.candidates) == 2 * 5 * 9
    assert len(iris.models["svc"].search.candidates) == 2 * 7
    paired, overlap = (c for c in iris.comparisons if {c.a, c.b} == {"tree", "svc"})
    assert paired.family != overlap.family
    assert paired.p is not None
    assert (overlap.method, overlap.p) == ("overlap", None)
    assert paired.verdict == overlap.verdict == "inconclusive"


def test_digits_models_improve_with_more_rows(shipped):
    for model in rivals(shipped["digits"]).values():
        curve = model.learning_curve
        assert len(curve.sizes) == 5
        assert curve.test[0] < 0.95 < curve.test[-1]


def test_the_fraud_baseline_is_99_percent_accurate_and_finds_no_fraud(shipped):
    fraud = shipped["fraud"]
    assert (fraud.data.class_counts, fraud.positive) == ([9900, 100], "1")
    baseline = fraud.models["baseline"].metrics
    assert baseline["accuracy"].value == pytest.approx(0.99)
    assert baseline["recall"].value == 0


@pytest.mark.parametrize("name", ["weighted", "oversampled", "undersampled", "smote"])
def test_rebalancing_finds_more_fraud_at_the_cost_of_false_alarms(shipped, name):
    plain, model = (shipped["fraud"].models[each] for each in ("plain", name))
    assert model.metrics["recall"].value > plain.metrics["recall"].value + 0.2
    assert model.metrics["precision"].value < plain.metrics["precision"].value
    assert [sum(row) for row in model.class_report.confusion] == [9900, 100]


def test_frauds_own_chart_draws_each_models_recall_and_precision(shipped, shipped_site):
    chart = evalreport.load_results(shipped_site / "fraud").charts["trade-off"]
    drawn = {row["value"] for row in chart.spec["data"]["values"] if "value" in row}
    scores = [model.metrics for model in rivals(shipped["fraud"]).values()]
    assert drawn == {of[metric].value for of in scores for metric in ("recall", "precision")}


def test_breast_cancer_keeps_its_final_test_set_out_of_the_folds(shipped):
    cancer = shipped["breast_cancer"]
    assert (cancer.rows, cancer.positive) == (569, "malignant")
    assert cancer.split.final_test_size == 114
    assert sum(cancer.split.test_sizes[:5]) == 569 - 114
    for model in rivals(cancer).values():
        assert model.final_test["balanced_accuracy"].value > 0.85


def test_a_threshold_that_follows_the_costs_loses_less_on_credit(shipped):
    verdicts = {(c.a, c.b): c.verdict for c in shipped["credit"].comparisons}
    assert verdicts["scorecard", "untuned"] == "better"


def test_sales_need_the_calendar_to_beat_last_week(shipped):
    sales = shipped["sales"]
    verdicts = {c.a: c.verdict for c in sales.comparisons if c.b == "baseline"}
    assert verdicts["poisson"] == "better" != verdicts["undated"]
    assert (sales.forecast.series, sales.forecast.reach, sales.forecast.step) == (4, 28, "1 day")


def test_diabetes_is_a_regression_with_a_random_search(shipped):
    diabetes = shipped["diabetes"]
    assert (diabetes.task, diabetes.rows) == ("regression", 442)
    ridge = diabetes.models["ridge"]
    assert (ridge.search.kind, len(ridge.search.candidates)) == ("random", 10)
    assert sum(ridge.residuals.histogram.counts) == 442


def test_penguins_keeps_rows_with_gaps_and_reads_na_as_missing(shipped):
    penguins = shipped["penguins"]
    assert penguins.rows == 344
    columns = {column.name: (column.kind, column.missing) for column in penguins.data.columns}
    assert columns["sex"] == ("category", 11)
    assert columns["body_mass_g"] == ("number", 2)
    ablated = set(penguins.models["measurements_only"].features)
    assert set(penguins.models["logistic"].features) - ablated == {"island", "sex"}


def test_the_benchmark_has_enough_datasets_to_separate_its_models(shipped, shipped_site):
    ranking = evalreport.load_results(shipped_site / "benchmark").ranking
    assert (len(ranking.datasets), ranking.fewest_datasets, ranking.left_out) == (10, 7, [])
    verdicts = {(pair.a, pair.b): pair.verdict for pair in ranking.pairs}
    assert verdicts["svm", "tree"] == "better"


def test_the_only_warnings_are_those_that_the_studies_are_about(shipped, shipped_site):
    raised = {
        (study, finding.code, '"mean radius"' in finding.message)
        for study in shipped
        for dataset in evalreport.load_results(shipped_site / study).datasets.values()
        for finding in dataset.warnings()
    }
    assert raised == {
        ("breast_cancer", "weak-slice", True),
        ("credit", "disparity", False),
        ("credit", "no-better-than-baseline", False),
        ("prompts", "weak-slice", False),
        ("sales", "narrow-intervals", False),
        ("sales", "no-better-than-baseline", False),
    }


@pytest.fixture(scope="module")
def laptop(shipped, shipped_site):
    """Opens a page of the site on a laptop's screen."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        yield lambda path: (tab.goto((shipped_site / path).as_uri()), tab)[1]


def foot(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.mark.parametrize("path", ["credit/index.html", "credit/loans/scorecard.html"])
def test_credits_pages_show_at_most_1400_words(laptop, path):
    assert len(laptop(path).inner_text("main").split()) <= 1400


@pytest.mark.parametrize("study", sorted(path.stem for path in STUDIES.glob("*.toml")))
def test_a_studys_first_screen_holds_the_decision_and_its_chart(laptop, study):
    page = laptop(f"{study}/index.html")
    decision, chart = page.locator(".conclusion").first, page.locator(".chart:visible").first
    assert foot(decision) < foot(chart) <= 768


def test_a_cards_first_screen_holds_its_score_and_each_sections_answer(laptop):
    page = laptop("breast_cancer/wisconsin/logistic.html")
    lines = page.locator(".glance:visible")
    titles = lines.locator("dt a").all_inner_texts()
    assert titles == ["Final test set", "Calibration", "Slices", "More data"]
    assert "Of every 1,000 rows" in page.inner_text(".support")
    assert foot(lines) <= 768


def test_captions_are_short_and_only_method_names_a_method(shipped, shipped_site):
    for file in shipped_site.glob("*/report.html"):
        page = file.read_text(encoding="utf-8")
        captions = map(html.unescape, re.findall(r"<figcaption><p>(.*?)</p>", page))
        assert [caption for caption in captions if len(caption) > 200] == []
        parts = re.split(r'<h\d id="([^"]+)" class="section">', page.split("<main")[1])
        outside = [
            part
            for key, part in zip(["", *parts[1::2]], parts[::2], strict=True)
            if not key.endswith((".method", "provenance"))
        ]
        jargon = "training and luck|Stretches of time|Jackknife|Influence of|Wilson|DeLong|family"
        assert re.findall(f".{{,40}}(?:{jargon})", " ".join(outside)) == [], file


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("study", sorted(path.stem for path in STUDIES.glob("*.toml")))
def test_a_studys_first_sheet_can_be_signed_and_no_sheet_is_nearly_empty(laptop, study, paper):
    page = laptop(f"{study}/index.html")
    sheets = printed(page, format=paper)
    page.emulate_media(media="screen")
    assert "Decision Name and signature Date" in sheets[0]
    assert min(map(len, sheets)) > 10
