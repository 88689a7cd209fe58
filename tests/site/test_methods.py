"""The methods paragraph: each computed sentence where it is true, and where it is not."""

import pytest

from evalreport.report.view import dataset_views
from evalreport.site.methods import sharing
from evalreport.site.methods.paragraph import methods
from tests.report import factory

ENCODING = {"name": "encoding", "estimator": "Automatic encoding", "role": "encoding"}


def dataset(title="Iris"):
    made = factory.dataset() | {"title": title, "findings": []}
    made["methods"]["wilson"] = {"title": "Wilson", "description": "", "phrase": "Wilson's method"}
    for model in made["models"].values():
        model["pipeline"] = [ENCODING | {"params": {"numbers": "2"}}, factory.STEP]
        model["search"] = None
    return made


def paragraphs(*datasets):
    study = factory.study(**{f"d{i}": made for i, made in enumerate(datasets)})
    return methods(study, dataset_views(study)).paragraphs


def scores(made):
    return [score for model in made["models"].values() for score in model["metrics"].values()]


def update(records, **fields):
    for record in records:
        record.update(fields)


def with_final(made):
    made |= factory.cohorts(final=factory.cohort("Final test set"))
    made["split"]["final_test_size"] = 77
    for model in made["models"].values():
        model["final"] = {"metrics": model["metrics"]}


def hold_out(made, rows=100):
    made["split"] |= {"method": "holdout", "folds": 1, "test_sizes": [rows], "train_sizes": [400]}
    made["split"]["description"] = f"One hold-out of {rows} test rows"


def first_model(**fields):
    return lambda made: made["models"]["m0"].update(fields)


def first_pair(**fields):
    return lambda made: made["comparisons"][0].update(fields)


def unadjusted(made):
    for pair in made["comparisons"]:
        pair["p_adjusted"] = pair["p"]


def method(**fields):
    return lambda made: made["methods"]["t"].update(fields)


def pooled(made):
    update(scores(made), aggregation="pooled")


def selected(value):
    return lambda made: made["conclusion"].update(selected={"value": value, "low": 0, "high": 1})


def calibrated(**fields):
    return lambda made: made["models"]["m0"]["curves"]["calibration"].update(fields)


FAILED = first_model(status="failed", timing=None, metrics={})
OUTSIDE = first_model(timing=None, pipeline=[])
BAYESIAN = first_pair(p=None, p_adjusted=None, chances={"better": 1, "within": 0, "worse": 0})
OVERLAP = first_pair(p=None, p_adjusted=None, a_interval=(0, 1), method="overlap")
TUNED = {"scale": "probability", "value": 0.3, "metric": "f1"}


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("Forest (trained elsewhere)", OUTSIDE),
        ("Every step of a pipeline that was trained here", OUTSIDE),
        ("The automatic encoding for Tree gave", OUTSIDE),
        ("training procedure of a model that was trained here", OUTSIDE),
        ("There are no scores for Forest, which failed", FAILED),
        ("They are approximate", method(approximate=True)),
        ("They describe one fitted model", hold_out),
        ("The design was one hold-out of 100 test rows", hold_out),
        ("The test folds were pooled to score F1 and log loss.", pooled),
        ("Comparisons that give no p-value were not adjusted", BAYESIAN),
        ("Comparisons that give no p-value were not adjusted", OVERLAP),
        ("No p-value was adjusted", unadjusted),
        ("margin of equivalence, where one was set, was 0.1 in F1", first_pair(margin=0.1)),
        ("margin of equivalence was 0.1", lambda made: update(made["comparisons"], margin=0.1)),
        ("tables give the scores as measured", selected(0.88)),
        ("threshold of Forest was tuned for F1", first_model(threshold=TUNED)),
        ("Early stopping for Forest", first_model(rounds=[3])),
        ("There were 77 development rows", with_final),
        ("by a tricube kernel", calibrated(smooth={"x": [0, 1], "y": [0, 1]})),
        ("Its slope and intercept", calibrated(slope={"value": 1, "low": 0, "high": 2})),
        ("came from the method “Corrected t”", method(phrase="")),
    ],
)
def test_a_sentence_is_added_by_what_makes_it_true(words, change):
    made = dataset()
    assert words not in paragraphs(made)[0]
    change(made)
    assert words in paragraphs(made)[0]


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("by paired differences", OVERLAP),
        ("using the same method", OVERLAP),
        ("Bonferroni's method (Dunn", unadjusted),
        # Results that were stored without the methods' phrases had been adjusted otherwise.
        ("Bonferroni's method (Dunn", method(phrase="")),
        ("An interval from a variance", method(phrase="")),
        ("An interval from a variance", lambda made: update(scores(made), method="wilson")),
        ("form of Wilson's", lambda made: made.update(classes=None, task="regression")),
        ("simulation of the largest t", method(by_split=True)),
        ("scores on training rows", hold_out),
        ("on training rows", lambda made: update(scores(made), train_low=None, train_high=None)),
        ("training procedure", lambda made: update(made["models"].values(), timing=None)),
        ("Calibration was measured", lambda made: update(made["models"].values(), curves=None)),
        ("Scores are means over the 5 test folds", pooled),
        ("training median", lambda made: update(made["data"]["columns"], missing=0)),
        ("training median", lambda made: update(made["models"].values(), features=["other"])),
        ("intervals of subgroups' scores", lambda made: update(made["models"].values(), slices=[])),
    ],
)
def test_a_sentence_goes_with_what_made_it_true(words, change):
    made = dataset()
    assert words in paragraphs(made)[0]
    change(made)
    assert words not in paragraphs(made)[0]


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("with any tuning done again there", first_model(threshold=TUNED)),
        ("No score could be given to Forest on the final test set", first_model(final=None)),
        ("Each model that was trained here was then fitted", OUTSIDE),
    ],
)
def test_the_final_test_is_described_as_it_went(words, change):
    made = dataset()
    with_final(made)
    assert words not in paragraphs(made)[0]
    change(made)
    assert words in paragraphs(made)[0]


def test_a_failed_model_is_not_said_to_come_from_elsewhere():
    made = dataset()
    FAILED(made)
    assert "elsewhere" not in paragraphs(made)[0]


def test_a_leader_that_selection_did_not_flatter_has_no_correction():
    made = dataset()
    selected(0.9)(made)
    assert "selection, was estimated" not in paragraphs(made)[0]


def test_a_lone_pair_counts_as_adjusted_if_its_family_was_larger():
    made = dataset()
    made |= {"comparisons": [], "undeclared": made["comparisons"][:1]}
    assert "were adjusted together" in paragraphs(made)[0]


def test_like_datasets_share_a_paragraph_whoever_wins():
    iris, wine = dataset("Iris"), dataset("Wine") | {"rows": 178}
    wine["models"]["m1"]["metrics"]["f1"] = factory.score(0.95)
    (text,) = paragraphs(iris, wine)
    assert "“Iris” had 500 rows" in text
    assert "“Wine” had 178 rows" in text
    assert "In each, values were missing in 1 feature." in text
    assert (text.count("We evaluated"), text.count("On “")) == (1, 0)
    # Past the data, it is what either dataset would have had alone.
    assert text.endswith("We evaluated" + paragraphs(wine)[0].partition("We evaluated")[2])


def test_what_differs_is_said_of_its_own_dataset():
    iris, wine = dataset("Iris"), dataset("Wine")
    FAILED(wine)
    with_final(iris)
    (text,) = paragraphs(iris, wine)
    assert "On “Wine”, there are no scores for Forest, which failed." in text
    assert "On “Iris”, each model was then fitted on the development rows" in text
    assert text.index("“Iris” had") < text.index("final test set of 77") < text.index("“Wine” had")


def sized(n):
    made = dataset(f"Set {n}") | {"rows": 100 + n, "target": "y"}
    made["data"]["class_counts"] = [70, 30 + n]
    made["data"]["columns"][0]["missing"] = 0
    return made


def test_more_than_three_like_datasets_get_one_sentence_with_ranges():
    assert paragraphs(*map(sized, range(3)))[0].count("The dataset “") == 3
    (text,) = paragraphs(*map(sized, range(4)))
    assert text.startswith(
        "The 4 datasets “Set 0”, “Set 1”, “Set 2” and “Set 3” each had 100 to 103 rows, 2 features "
        "and 30 to 33 rows of the positive class; the target was “y”. What follows"
    )
    assert (text.count("Set 0"), "missing" in text) == (1, False)


def test_many_datasets_keep_their_own_targets_and_their_parts_have_ranges():
    many = [sized(n) | {"target": f"y{n}"} for n in range(5)]
    for n, made in enumerate(many):
        hold_out(made, 20 + n)
    for rows, made in [(10, many[1]), (15, many[3])]:
        with_final(made)
        made["split"]["final_test_size"] = rows
    (text,) = paragraphs(*many)
    assert "“Set 2” (target “y2”)" in text
    assert "On “Set 1” and “Set 3”, a final test set of 10 to 15 rows was first set aside." in text
    assert ". One split had 20 to 24 test rows (on “Set 0”, one hold-out of 20 test rows)." in text


def test_a_failure_names_its_datasets_once():
    many = [dataset(f"Set {n}") for n in range(4)]
    FAILED(many[1])
    assert paragraphs(*many)[0].count("The automatic encoding gave") == 1
    assert "encoding for" not in paragraphs(*many)[0]


def test_missing_values_are_encoded_by_kind_and_count_in_an_external_set_too():
    made = sized(0)
    for model in made["models"].values():
        model["pipeline"][0] = ENCODING | {"params": {"numbers": "1", "categories": "1"}}
    assert "The automatic encoding one-hot encoded categories." in paragraphs(made)[0]
    made["data"]["columns"][1]["missing"] = 1
    assert "encoding one-hot encoded categories and made missing values a" in paragraphs(made)[0]
    made |= factory.cohorts(
        far=factory.cohort("Far") | {"columns": [{"name": "age", "missing": 1}]}
    )
    assert "encoding gave missing numbers the training median, one-hot" in paragraphs(made)[0]


def test_models_that_are_void_for_one_reason_share_a_sentence():
    made, void = dataset(), [{"code": "leaky-feature", "reason": "reads a leak"}]
    made["models"]["m0"]["void"] = void
    assert "The scores of Forest are void: it reads a leak." in paragraphs(made)[0]
    made["models"]["m1"]["void"] = void
    assert "The scores of Forest and Tree are void: each reads a leak." in paragraphs(made)[0]


def test_hold_outs_of_different_sizes_share_their_protocol():
    iris, wine = dataset("Iris"), dataset("Wine")
    hold_out(iris, 30)
    hold_out(wine, 45)
    update([*iris["models"].values(), *wine["models"].values()], slices=[])
    (text,) = paragraphs(iris, wine)
    assert text.index("of 30 test rows") < text.index("“Wine” had") < text.index("of 45 test rows")
    assert "On “" not in text


@pytest.mark.parametrize(
    "change",
    [
        hold_out,
        lambda made: made.update(primary_metric="log_loss"),
        lambda made: made["split"].update(repeats=2),
        lambda made: made["models"].update(m2=made["models"]["m0"]),
    ],
)
def test_another_protocol_has_its_own_paragraph(change):
    other = dataset("Wine")
    change(other)
    shared, own = paragraphs(dataset("Iris"), other, dataset("Digits"))
    assert ("“Digits”" in shared, "“Wine”" in shared, "“Wine”" in own) == (True, False, True)
    assert ("each of these 2 datasets" in shared, "each of these" in own) == (True, False)


def test_datasets_of_one_title_are_told_apart():
    second = dataset()
    FAILED(second)
    assert "On “Iris (d1)”, there are no scores" in paragraphs(dataset(), second)[0]


def test_a_sentence_names_the_datasets_that_it_holds_for_or_the_fewer_that_it_does_not():
    texts = {"a": ["One.", "Three."], "b": ["One.", "Two.", "Three."], "c": ["One.", "Three."]}
    assert [*sharing.merged(texts)] == ["One.", "On “b”, two.", "Three."]
    assert [*sharing.merged(texts | {"d": ["One."]})][-1] == "On all but “d”, three."
    assert [*sharing.merged(texts | {"c": ["One."]})][-1] == "On “a” and “b”, three."


def test_a_ranking_says_how_many_datasets_it_left_out():
    study = factory.ranked(("A", "B", "C"), 7)
    assert "each of 7 datasets" in methods(study, dataset_views(study)).paragraphs[-1]
    study = study.model_copy(update={"datasets": study.datasets | {"x": study.datasets["d0"]}})
    assert "7 of the 8 datasets" in methods(study, dataset_views(study)).paragraphs[-1]
