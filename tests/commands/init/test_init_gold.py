"""`init --scores` on a judge's grades that stand beside people's labels."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from evalreport import InputError
from evalreport.commands.init.graded.starter import draft

ITEMS = np.arange(200)
TRUTH = (ITEMS % 5 < 2).astype(float)
LABELS = np.where(ITEMS % 4 == 0, TRUTH, np.nan)
# The models are equal, but the judge passes a third of the failures of b.
JUDGE = {"a": TRUTH, "b": np.maximum(TRUTH, ITEMS % 3 == 0)}
LONG = pd.concat(
    [pd.DataFrame({"model": m, "id": ITEMS, "judge": JUDGE[m], "human": LABELS}) for m in JUDGE],
    ignore_index=True,
)
# Equal labels for both models would pass for copies.
LONG.loc[LONG.model == "b", "human"] = np.where(ITEMS % 4 == 1, TRUTH, np.nan)
WIDE = LONG.pivot(index="id", columns="model")
WIDE = WIDE.set_axis([f"{model}_{kind}" for kind, model in WIDE], axis=1).reset_index()


@pytest.fixture
def drafted(project):
    """The study's text, and the remarks."""

    def study(table, *scores):
        path = project.write("r.csv", table)
        _, made, remarks = draft([path], scores, None, project.folder / "s.toml", {})
        return made.text(), " ".join(remarks)

    return study


@pytest.mark.parametrize(
    ("table", "scores"),
    [
        (LONG, ["judge"]),
        (LONG.fillna(-1), ["judge"]),
        (
            LONG.assign(goldLabel=LONG.human.map({0: "no", 1: "yes"})).drop(columns="human"),
            ["judge"],
        ),
        (WIDE, ["a_judge", "b_judge"]),
        (WIDE, ["judge"]),
        (WIDE, ["*"]),
    ],
)
def test_plain_labels_correct_the_judge(project, drafted, table, scores):
    text, remarks = drafted(table, *scores)
    dataset = project.dataset(text)
    assert JUDGE["b"].mean() == 0.6
    assert [dataset.primary(m).value for m in dataset.models] == pytest.approx([0.4] * 2, abs=0.03)
    assert "for gold labels" in remarks


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (LONG.assign(human=LONG.human.where(LONG.model == "a")), 'answers of "b" have'),
        (LONG.assign(human=LONG.human.where(LONG.id < 30)), "Fewer than 20"),
        (LONG.assign(human=(LONG.id % 2).where(LONG.judge == 0)), "that the judge gave 0"),
        (LONG.assign(human=LONG.human + 30), "one scale"),
        (LONG.assign(human=1 - LONG.human), "does not rise"),
        (LONG.assign(human=LONG.human.map({0: "bad sum", 1: "yes"})), "no grades"),
        (LONG.assign(human=[*TRUTH, *TRUTH]), '--scores "human"'),
        (LONG.assign(expert=LONG.human), "More than one"),
        (pd.concat([LONG.assign(dataset="x"), LONG.assign(dataset="z", human=np.nan)]), 'on "z"'),
    ],
)
def test_labels_that_are_not_used_are_named_with_the_reason(drafted, table, why):
    text, remarks = drafted(table, "judge")
    assert "gold" not in tomllib.loads(text)["metrics"]["judge"]
    assert 'Did not use "human"' in remarks
    assert why in remarks
    assert 'add gold = "human"' in remarks


@pytest.mark.parametrize("name", ["retried", "humaneval"])
def test_other_sparse_columns_are_no_labels(drafted, name):
    text, _ = drafted(LONG.rename(columns={"human": name}), "judge")
    assert "gold" not in text


def test_one_column_of_labels_beside_two_judges_asks_whose_it_is(project, drafted):
    text, _ = drafted(pd.DataFrame({"id": ITEMS, **JUDGE, "human": LABELS}), "a", "b")
    with pytest.raises(InputError, match="shared_gold = true"):
        project.dataset(text)
