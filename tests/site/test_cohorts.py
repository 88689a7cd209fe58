"""What is said of the final test set and the external sets."""

import pytest

from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Table
from evalreport.site.sections import cohorts
from tests.report import factory
from tests.report.filled import blocks, figures, view_of

# The first model has 0.9 ± 0.031, so a like interval is worse from 0.9 − 0.031 √2 = 0.8562.
HOLDS, FALLS = 0.857, 0.856


def scored(**values):
    """A dataset whose first model has these scores, by cohort."""
    dataset = factory.dataset()
    dataset |= factory.cohorts(**{name: factory.cohort(name.title()) for name in values})
    dataset["split"]["final_test_size"] = 77
    tested = {
        name: {"metrics": {"f1": factory.score(value)}} if value else {"reason": "It failed."}
        for name, value in values.items()
    }
    dataset["models"]["m0"].update(final=tested.pop("final", None), external=tested)
    return dataset


def test_without_such_sets_there_are_no_lines():
    view = view_of(factory.dataset())
    assert cohorts.final_glance(view, "m0") == cohorts.external_glance(view, "m0") == ""
    assert cohorts.final_glance_of_dataset(view) == cohorts.external_glance_of_dataset(view) == ""


@pytest.mark.parametrize(("value", "verb"), [(HOLDS, "is"), (FALLS, "falls to")])
def test_a_final_score_falls_only_by_more_than_chance_explains(value, verb):
    dataset = scored(final=value)
    view, score = view_of(dataset), f"{value} ({value - 0.031:.3f} to {value + 0.031:.3f})"
    assert cohorts.final_glance(view, "m0") == f"F1 {verb} {score} on 77 rows set aside."
    answer = f"Forest has F1 {score} on the final test set, against 0.900 in cross-validation."
    answer += " That is worse by more than chance explains." * (value == FALLS)
    assert cohorts.final_glance_of_dataset(view) == answer
    assert blocks(dataset, "final")[0].content.startswith(answer)
    notes = blocks(dataset, "final", kind=Table)[0].notes
    assert any("Worse than the estimate" in note for note in notes) == (value == FALLS)
    assert not figures(dataset, "final")


def test_a_model_without_a_final_score_has_no_line_on_its_card():
    assert cohorts.final_glance(view_of(scored(final=HOLDS)), "m1") == ""


@pytest.mark.parametrize(
    ("bern", "oslo", "said"),
    [
        (0.9, HOLDS, "F1 is 0.857 (0.826 to 0.888) in Oslo. That is the worst of 2 sets."),
        (0.9, FALLS, "F1 falls to 0.856 (0.825 to 0.887) in Oslo."),
        (0.5, FALLS, "F1 falls to 0.500 (0.469 to 0.531) in Bern. It also falls in Oslo."),
        (0.9, None, "F1 is 0.900 (0.869 to 0.931) in Bern. It has no score on 1 other set."),
        (None, None, "It has no F1 on any external set."),
    ],
)
def test_a_card_gives_its_worst_external_set(bern, oslo, said):
    assert cohorts.external_glance(view_of(scored(bern=bern, oslo=oslo)), "m0") == said


def test_a_dataset_names_the_sets_where_its_model_falls_or_has_no_score():
    view = view_of(scored(bern=0.9, oslo=FALLS, rome=None))
    assert cohorts.external_glance_of_dataset(view) == (
        "Forest has F1 0.856 (0.825 to 0.887) in Oslo and 0.900 (0.869 to 0.931) in Bern, against "
        "0.900 in cross-validation. The score in Oslo is worse by more than chance explains. It "
        "has no score in Rome."
    )


@pytest.mark.parametrize("sets", [3, 4])
def test_of_many_sets_the_worst_are_quoted(sets):
    view = view_of(scored(**{f"s{i}": 0.95 - i / 100 for i in range(sets)}))
    answer = cohorts.external_glance_of_dataset(view)
    assert ("(3 of 4 sets)" in answer, "in S0" in answer) == (sets == 4, sets == 3)


def test_a_void_score_is_called_void():
    dataset = scored(final=0.9, bern=0.9)
    dataset["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    view = view_of(dataset)
    assert cohorts.final_glance(view, "m0").endswith(", but is void.")
    assert cohorts.external_glance(view, "m0").endswith(", but is void.")
    assert cohorts.final_glance_of_dataset(view).endswith("These scores are void.")


@pytest.mark.parametrize(
    ("outside", "said"),
    [
        ([], "Each model was refitted on the rest, and scored once."),
        (["m1"], "Each model that is trained here was refitted on the rest, and scored once."),
        (["m0", "m1"], "and rank no model."),
    ],
)
def test_only_models_that_are_trained_here_are_said_to_be_refitted(outside, said):
    dataset = scored(final=0.9)
    for name in outside:
        for score in dataset["models"][name]["metrics"].values():
            score["train"] = None
    assert blocks(dataset, "final", kind=Paragraph)[0].content.endswith(said)


def test_the_table_that_describes_the_sets_is_exported_without_scores():
    described = blocks(scored(bern=0.9), "external", kind=Table)[-1]
    assert described.lead.startswith("The rows that models were developed on")
