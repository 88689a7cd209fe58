"""A paper's claim and methods over several datasets: each sentence where it is true, and not."""

import re

import pytest

from evalreport.report.view import dataset_views
from evalreport.site.methods import sharing
from evalreport.site.methods.paragraph import methods
from evalreport.site.methods.references import cited_in
from evalreport.site.paper.claim import claim
from evalreport.site.paper.texts import texts
from evalreport.site.sections.score_table import score_table
from tests.site import suites

CLEAR = [[0.9 - i / 100, 0.8 - i / 50, 0.5] for i in range(8)]


def claimed(study):
    return claim(score_table(study, dataset_views(study)))


def described(study):
    return methods(study, dataset_views(study))


def test_a_clear_winner_leads_here_by_a_margin_and_carries_over():
    study = suites.study(*CLEAR)
    here, elsewhere = claimed(study)
    assert here == (
        "A model's suite score is the mean of its F1 over the 8 datasets. On these datasets, A had "
        "the best suite score, 0.865 (95% CI 0.860 to 0.870). It led the next best, B, by 0.135 "
        "(adjusted 95% CI 0.130 to 0.140; adjusted p = 0.004). In paired tests, A was "
        "significantly better than B and C."
    )
    # Eight wins of eight have p = 2 / 2⁸, which Holm's method triples.
    assert "8/0/0 against B (adjusted p = 0.023)" in elsewhere
    assert "rejected that all models rank alike" in elsewhere
    assert elsewhere.endswith("likely to carry over to other datasets like these.")
    assert len(cited_in(elsewhere)) == 4
    assert {*cited_in(elsewhere)} <= {*described(study).references}


def test_a_close_rival_leaves_no_winner():
    rows = [[0.8, 0.799 + (-1) ** i / 100, 0.5] for i in range(8)]
    here, elsewhere = claimed(suites.study(*rows))
    assert "significantly better than C, but not shown to be better than B." in here
    assert "4/0/4 against B" in elsewhere
    assert elsewhere.endswith("So no one model is shown to be the best on other datasets.")


def test_the_lead_in_a_loss_is_positive():
    here, _ = claimed(suites.study([0.5, 0.2], [0.6, 0.3], metric="log_loss"))
    assert "(lower is better). On these datasets, B had the best suite score, 0.250" in here
    assert "It led A by 0.300 (adjusted 95% CI 0.295 to 0.305" in here


def test_a_tie_has_no_leader():
    here, elsewhere = claimed(suites.study([0.8, 0.7], [0.7, 0.8]))
    assert "A and B shared the best suite score, 0.750." in here
    assert "led" not in here
    assert "was shared by A and B" in elsewhere


def test_too_few_datasets_leave_it_open_and_deny_nothing():
    here, elsewhere = claimed(suites.study(*CLEAR[:6]))
    assert "significantly better than B and C" in here
    assert "which needs at least 7, so it remains open" in elsewhere
    assert "not shown" not in elsewhere


def test_scores_with_no_intervals_claim_no_significance_here():
    study = suites.study(*CLEAR, width=0)
    here, elsewhere = claimed(study)
    assert "by 0.135. Differences in suite scores were not tested" in here
    assert not re.search("CI|significant", here)
    assert "likely to carry over" in elsewhere
    assert "Suite scores had no intervals" in described(study).paragraphs[-1]


def test_the_suite_and_the_ranks_may_have_different_leaders():
    rows = [[0.6 + i / 1000, 0.59] for i in range(11)]
    here, elsewhere = claimed(suites.study(*rows, [0.1, 0.9]))
    assert "B had the best suite score" in here
    assert "So A is likely to rank first" in elsewhere
    assert "although B had the better suite score here" in elsewhere


def test_a_model_that_lacks_a_dataset_or_is_void_is_named_and_never_leads():
    first = suites.dataset("X", [0.7, 0.6, 0.99, 0.98], "ABCD", void=[2])
    study = suites.of_datasets(first, suites.dataset("Y", [0.7, 0.6, 0.9, None], "ABCD"))
    here, elsewhere = claimed(study)
    assert "A had the best suite score among those that have a valid one" in here
    assert "C, which had a void score on “X”; and D, which had no score on “Y”." in here
    assert "we ranked 2 models, without C and D, on each of the 2 datasets" in elsewhere
    assert "lacked a dataset got no suite score" in described(study).paragraphs[-1]


@pytest.mark.parametrize(
    ("void", "said"), [([0], "Only B had a valid suite score"), ([0, 1], "No model had a valid")]
)
def test_with_no_sound_rival_nothing_is_compared(void, said):
    here, elsewhere = claimed(suites.study([0.9, 0.5], [0.8, 0.5], void=void))
    assert (said in here, "paired" in here) == (True, False)
    assert elsewhere == "No ranking was possible, so nothing is claimed for other datasets."


def test_with_no_suite_it_counts_who_came_first():
    loss = suites.dataset("Y", [0.2, 0.7], "AB", metric="log_loss")
    here, _ = claimed(suites.of_datasets(suites.dataset("X", [0.7, 0.2], "AB"), loss))
    assert here == (
        "Scores were not averaged over the 2 datasets, since their metrics differ. The best score, "
        "alone or tied, most often went to A: on 2 of them."
    )


def test_shared_rows_are_stated_in_the_claim_and_the_methods():
    study = suites.with_suite(suites.study(*CLEAR), shared=[["d0", "d1"]])
    for text in (claimed(study)[0], described(study).paragraphs[-1]):
        assert "allow for the fact that “Set 0” and “Set 1” share rows." in text
    assert "share" not in described(suites.study(*CLEAR)).paragraphs[-1]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "the mean of its F1 over the 8 datasets. The datasets counted equally."),
        ({"average": "skill"}, "1 minus the geometric mean, over the 8 datasets, of the ratio"),
        ({"average": "geometric_mean"}, "was the geometric mean of its F1"),
        (
            {"weights": {"d0": 0.75, "d1": 0.25}, "weighting": "by their rows"},
            "weighted mean of its F1 over 2 of the 8 datasets. The datasets counted by their rows.",
        ),
    ],
)
def test_the_methods_say_how_the_suite_was_averaged_and_tested(fields, said):
    text = described(suites.with_suite(suites.study(*CLEAR), **fields)).paragraphs[-1]
    assert said in text
    assert "intervals and paired tests came from the datasets' summed variances." in text


def test_the_methods_of_many_unlike_datasets_stay_short():
    # Each dataset lacks another pair of models.
    rows = [[None if m in (i % 8, i % 5) else 0.5 + m / 20 for m in range(8)] for i in range(142)]
    same, unlike = (described(suites.study(*each)) for each in ([[0.9, 0.5]] * 142, rows))
    assert (len(same.paragraphs), len(unlike.paragraphs)) == (2, 2)
    assert "Set 1" not in same.paragraphs[0]
    assert len(unlike.paragraphs[0].split()) < len(same.paragraphs[0].split()) + 100


def test_a_table_of_single_scores_is_not_said_to_have_rows():
    made = (suites.dataset(f"Set {i}", [0.9, 0.5], "AB", width=0) for i in range(20))
    study = suites.of_datasets(*(dataset.with_fields({"rows": 1}) for dataset in made))
    assert described(study).paragraphs[0].startswith("Each model had one score on each of the 20 ")


def test_a_sentence_that_holds_for_many_datasets_and_not_for_many_counts_them():
    by_title = {str(i): ["One."] * (i < 13) for i in range(26)}
    assert [*sharing.merged(by_title)] == ["On 13 of them, one."]


def test_only_a_whole_study_of_several_datasets_has_a_claim():
    study = suites.study(*CLEAR)
    views = dataset_views(study)
    assert [*texts(study, views, in_tex=False)] == ["methods.md", "study_claim.md"]
    assert [*texts(study, views[:1], in_tex=True)] == ["methods.tex"]
