"""What pages say of graded items, on both sides of each condition."""

import pytest

from evalreport.report.blocks import Paragraph, leaves, visible
from evalreport.report.figures import Figure, Table
from evalreport.report.view import dataset_views
from evalreport.topics.graded import section
from tests.report import factory


def made_up(models=4, tally=(1, 2, 497), samples=1, noise=None, cost=None, **fields):
    dataset = factory.dataset([f"M{i}" for i in range(models)])
    del dataset["models"]["baseline"]
    dataset["comparisons"] = [pair for pair in dataset["comparisons"] if pair["b"] != "baseline"]
    dataset |= {"task": "scores", "baseline": None, "findings": [], "cost_metric": cost}
    dataset["conclusion"]["recommended"] = fields.pop("recommended", ["m0"])
    shares = noise and dict(zip(("samples", "runs", "items"), noise, strict=True))
    graded = {"samples": samples, "runs": 1, "noise": shares}
    versus = {"against_leader": dict(zip(("wins", "losses", "ties"), tally, strict=True))}
    by_model = dict.fromkeys(dataset["models"], graded | versus | {"gap_noise": shares})
    dataset["items"] = {"leader": "m0", "models": by_model | {"m0": graded}, **fields}
    (view,) = dataset_views(factory.study(d=dataset))
    return view


def opening(blocks):
    return next(iter(blocks)).content


def test_wins_are_told_from_the_side_of_the_model_that_is_named_first():
    view = made_up()
    leader = "does better than M1 on 2 items, worse on 1, and the same on 497."
    assert opening(section.head_to_head(view)) == f"M0 {leader}"
    assert opening(section.of_model(view, "m0")) == f"It {leader}"
    assert opening(section.of_model(view, "m2")).startswith("It does better than M0 on 1 item,")


def test_models_that_never_differ_have_no_wins_and_one_model_has_no_rival():
    same = made_up(tally=(0, 0, 500))
    assert opening(section.head_to_head(same)) == "M0 does the same as M1 on every item."
    assert not [*section.head_to_head(made_up(1))]
    assert [block.summary for block in section.of_model(made_up(1), "m0")] == ["Its source"]


def test_the_leader_is_set_against_the_model_that_is_recommended():
    view = made_up(noise=(0.5, 0, 0.5), recommended=["m2"])
    assert opening(section.head_to_head(view)).startswith("M0 does better than M2 on")
    assert opening(section.of_model(view, "m0")).startswith("It does better than M2 on")
    assert "the gap between M0 and M2" in opening(section.noise(view))


OUTDONE = (
    "outdone: another model scores at least as well, and costs no more. Among the rest, a better "
    "score costs more"
)


@pytest.mark.parametrize(
    ("frontier", "said"),
    [
        (1, "no model scores better than M0, or costs less"),
        (3, f"all but M0, M1 and M2 are {OUTDONE}"),
        (4, f"4 of 8 models are {OUTDONE}"),
        (5, f"M5, M6 and M7 are {OUTDONE}"),
        (7, f"M7 is {OUTDONE}"),
        (8, "no model scores better than another without costing more"),
    ],
)
def test_the_frontier_is_told_in_its_shortest_true_form(frontier, said):
    view = made_up(8, frontiers={"log_loss": [f"m{i}" for i in range(frontier)]})
    assert opening(section.cost(view)) == f"By the estimates, {said}."


def test_only_the_cost_that_breaks_ties_is_drawn():
    view = made_up(cost="log_loss", frontiers={"f1": ["m0"], "log_loss": ["m0"]})
    shown = [(type(b), b.key) for b in leaves(section.cost(view)) if not isinstance(b, Paragraph)]
    assert shown == [(Figure, "F1-against-Log loss"), (Table, "F1-against-F1")]


@pytest.mark.parametrize(("models", "frontier", "named"), [(10, 2, 10), (11, 2, 2), (49, 30, 10)])
def test_the_chart_of_costs_names_few_of_many_models(models, frontier, named):
    view = made_up(models, frontiers={"log_loss": [f"m{i}" for i in range(frontier)]})
    (figure,) = (block for block in leaves(section.cost(view)) if isinstance(block, Figure))
    assert (len(figure.legend), len(figure.table.rows)) == (named + 1, models)


@pytest.mark.parametrize(
    ("every", "none", "samples", "said"),
    [
        (0, 0, 1, "No item is passed by every model, or failed by all."),
        (0, 0, 3, "No item is passed outright by every model, or failed by all."),
        (1, 0, 1, "Of 500 items, 1 is passed by every model, and 0 failed by all."),
        (
            5,
            2,
            3,
            "Of 500 items, 5 are passed outright by every model, and 2 failed by all. The latter "
            "may be wrongly graded.",
        ),
    ],
)
def test_difficulty_counts_the_extremes_and_claims_nothing_of_the_rest(every, none, samples, said):
    difficulty = {"metric": "f1", "passed_by": [none, 500 - every - none, every]}
    difficulty |= {"none": {"count": none, "ids": []}, "every": {"count": every, "ids": []}}
    assert opening(section.difficulty(made_up(2, samples=samples, difficulty=difficulty))) == said


GAP = "the interval of the gap between M0 and M1"
UNKNOWN = "It takes several samples of every item to tell whether more would help."


# An interval's width goes with the root of its variance: removing 75% of that halves it.
@pytest.mark.parametrize(
    ("noise", "said"),
    [
        ((None, 0.75, 0.25), f"{UNKNOWN} More runs could narrow {GAP} by up to about 50%."),
        ((0.18, 0, 0.82), f"More samples would barely narrow {GAP}. That takes more items."),
        ((0.2, 0, 0.8), f"More samples could narrow {GAP} by up to about 10%."),
        ((0.89, 0, 0.11), f"More samples could narrow {GAP} by up to about 65%."),
        ((0.9, 0, 0.1), f"More samples could narrow {GAP} by two thirds or more."),
        (
            (0.1, 0.75, 0.15),
            f"More samples would barely narrow {GAP}. "
            "More runs could narrow it by up to about 50%.",
        ),
    ],
)
def test_advice_says_how_far_an_interval_could_narrow(noise, said):
    assert opening(section.noise(made_up(noise=noise))) == said


def test_one_sample_and_one_run_give_no_section_on_noise():
    assert not [*section.noise(made_up(noise=(None, 0, 1)))]


def test_49_models_put_no_table_in_view():
    view = made_up(49, samples=3, noise=(0.5, 0, 0.5), frontiers={"log_loss": ["m0"]})
    blocks = [*section.head_to_head(view), *section.cost(view), *section.noise(view)]
    assert not any(isinstance(block, Table) for block in visible(blocks, "html"))
    assert [len(b.rows) for b in leaves(blocks) if isinstance(b, Table)] == [48, 49 + 48]
