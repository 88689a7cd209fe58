"""`init --scores` on tables of scores by fold, and of one score for each model and dataset."""

import tomllib
from itertools import product

import pandas as pd
import pytest

from evalreport import InputError
from evalreport.commands.init.graded.starter import draft

LEVELS = {"svm": 0.7, "forest": 0.8}
LONG = pd.DataFrame(
    [
        (dataset, method, fold, round(LEVELS[method] + shift + fold / 100, 2))
        for (dataset, shift), method, fold in product(
            (("iris", 0.1), ("red wine", 0)), LEVELS, range(5)
        )
    ],
    columns=["dataset", "method", "fold", "accuracy"],
)
MEANS = {"iris": {"svm": 0.82, "forest": 0.92}, "red wine": {"svm": 0.72, "forest": 0.82}}
ONE = LONG[LONG.fold == 2].drop(columns="fold")


def spread(table, columns):
    others = [name for name in table if name not in (columns, "accuracy")]
    return table.pivot(index=others, columns=columns, values="accuracy")


@pytest.fixture
def start(project):
    """The study's datasets as TOML, the scores by title, and the remarks."""

    def started(data, share=None):
        output = project.folder / "new.toml"
        _, made, remarks = draft([project.folder / data], ["accuracy"], None, output, {}, share)
        results = project.results(project.write("s.toml", made.text()))
        scores = {
            dataset.title: {m: round(dataset.primary(m).value, 6) for m in dataset.models}
            for dataset in results.datasets.values()
        }
        return tomllib.loads(made.text())["datasets"], scores, " ".join(remarks)

    return started


@pytest.mark.parametrize(
    ("table", "fold", "share"),
    [
        (LONG, "fold", 0.2),
        (LONG.rename(columns={"dataset": "Task", "method": "Classifier"}), "fold", 0.2),
        (pd.concat([LONG.assign(seed=1), LONG.assign(seed=2)]), ["seed", "fold"], 0.2),
        (LONG.rename(columns={"fold": "resample"}), "resample", None),
        (LONG.assign(n_train=30, n_test=90), "fold", 0.75),
        (spread(LONG, "method").reset_index(), "fold", 0.2),
        (spread(LONG, "dataset").reset_index(), "fold", 0.2),
        (spread(LONG, "fold").add_prefix("Fold ").assign(mean=0.5).reset_index(), "Fold *", 0.2),
        (ONE, None, None),
        (pd.concat([ONE.assign(seed=1), ONE.assign(seed=2)]), None, None),
        (spread(ONE, "dataset").assign(Average=0.5).reset_index(), None, None),
        (spread(ONE, "method").T.assign(Mean=0.5).T.reset_index(names=""), None, None),
        (spread(ONE, "method").map("{:.0%} ± 1%".format).reset_index(), None, None),
    ],
)
def test_each_shape_of_table_gives_the_same_scores(project, start, table, fold, share):
    project.write("r.csv", table)
    datasets, scores, remarks = start("r.csv")
    assert scores == MEANS
    assert (datasets["iris"].get("fold"), datasets["iris"].get("test_share")) == (fold, share)
    assert ("5-fold" in remarks) == (share == 0.2)
    assert ("Nothing says what share" in remarks) == (fold is not None and share is None)


def write_files(project):
    for method, table in LONG.groupby("method"):
        wide = spread(table.drop(columns="method"), "fold").reset_index(names="Resamples:")
        project.write(f"runs/{method}_accuracy.csv", wide)


def test_a_file_for_each_model_gets_only_the_test_shares_that_are_given(project, start):
    write_files(project)
    sizes = project.write("sizes.csv", "ID,Name,Train,Test\n1,Iris,30,120\n2,other,5,5")
    for option, shares in ((None, [None, None]), (".5", [0.5, 0.5]), (str(sizes), [0.8, None])):
        datasets, scores, _ = start("runs", option)
        assert scores == MEANS
        assert [keys.get("test_share") for keys in datasets.values()] == shares


def test_a_model_with_no_score_on_a_dataset_is_named_and_left_out_there(project, start):
    project.write("r.csv", "dataset,svm,forest\niris,0.5,0.6\nwine,OOM,0.7")
    _, scores, remarks = start("r.csv")
    assert scores == {"iris": {"svm": 0.5, "forest": 0.6}, "wine": {"forest": 0.7}}
    assert '"svm on wine"' in remarks


def test_items_that_lie_in_folds_stay_items(project, start):
    table = LONG[LONG.dataset == "iris"].assign(question=[*"vwxyz"] * 2)
    project.write("r.csv", table)
    assert start("r.csv")[0]["iris"] == {"task": "scores", "id": "question"}


def test_bad_input_is_named(project, start):
    write_files(project)
    with pytest.raises(InputError, match="a number between 0 and 1"):
        start("runs", "10")
    project.write("runs/svm_f1.csv", (project.folder / "runs/svm_accuracy.csv").read_text())
    with pytest.raises(InputError, match=r'"svm_f1\.csv" may hold another score'):
        start("runs")
    project.write(
        "r.csv",
        LONG.drop(columns="dataset")[:10].assign(f1=0.5, acuracy=0.1).drop(columns="accuracy"),
    )
    with pytest.raises(InputError, match='Did you mean "acuracy"'):
        start("r.csv")


def test_the_published_resamples_take_a_line_for_each_dataset(project, shared):
    folder = shared / "data/folds"
    _, made, _ = draft([folder], ["accuracy"], None, project.folder / "s.toml", {})
    study = tomllib.loads(made.text())
    assert (len(study["datasets"]), len(study["models"])) == (142, 6)
    assert "HC2" in study["models"]
    assert made.text().count("\n") < 200
