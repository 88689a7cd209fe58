import numpy as np
import pandas as pd
import pytest

TABLE = pd.DataFrame(
    {
        "size": [1.5, np.nan, 3.0, 4.25] * 5,
        "count": range(20),
        "region": ["None", "NA", "EU", None] * 5,
        "y": ["no", "yes"] * 10,
    }
)


def study(source, model=""):
    return f'[datasets.d]\n{source}\n[models.m]\nestimator = "GaussianNB"\n{model}'


def load(project, source):
    return project.experiment(study(source)).dataset


WRITERS = {
    "t.data": lambda path: TABLE.to_csv(path, index=False, sep=";"),
    "t.tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "t.txt": lambda path: TABLE.to_csv(path, index=False, sep="|"),
    "t.csv.gz": lambda path: TABLE.to_csv(path, index=False),
    "t.csv.zip": lambda path: TABLE.to_csv(path, index=False),
    "t.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "t.parquet": TABLE.to_parquet,
    "t.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_dataset(project, name):
    project.write("clean.csv", TABLE)
    WRITERS[name](project.folder / name)
    clean = load(project, 'path = "clean.csv"\ntarget = "y"')
    np.testing.assert_array_equal(clean.columns["size"].values, TABLE["size"])
    assert clean.columns["region"].categories == ("EU", "NA", "None")
    assert load(project, f'path = "{name}"\ntarget = "y"').hash == clean.hash


@pytest.mark.parametrize(
    ("returned", "target"),
    [
        ("table", 'target = "y"'),
        ('table.drop(columns="y"), table["y"]', ""),
        ('Bunch(data=table.drop(columns="y"), target=[0, 1] * 10, target_names=["no", "yes"])', ""),
    ],
)
def test_a_loader_runs_in_the_studys_folder(project, returned, target):
    project.write("clean.csv", TABLE)
    project.write(
        "team.py",
        f"""
        import pandas as pd
        from sklearn.utils import Bunch

        def load(name):
            table = pd.read_csv(name, keep_default_na=False, na_values=[""])
            return {returned}
        """,
    )
    loaded = load(project, f'loader = "team.load"\nparams.name = "clean.csv"\n{target}')
    assert loaded.hash == load(project, 'path = "clean.csv"\ntarget = "y"').hash


@pytest.mark.parametrize(
    ("labels", "given", "positive"),
    [
        (["yes"] * 15 + ["no"] * 5, "", "yes"),
        ([1] * 15 + [2] * 5, "", "1"),
        ([True] * 15 + [False] * 5, "", "True"),
        (["cat"] * 5 + ["dog"] * 15, "", "cat"),
        ([0] * 15 + [1] * 5, "positive = 0", "0"),
        (["cat"] * 5 + ["dog"] * 15, 'positive = "Dog"', "dog"),
    ],
)
def test_the_positive_class(project, labels, given, positive):
    project.write("t.csv", TABLE.assign(y=labels))
    target = load(project, f'path = "t.csv"\ntarget = "y"\n{given}').task
    assert target.labels[target.positive] == positive


def test_rows_without_a_target_are_left_out_and_ids_keep_their_places(project):
    project.write("t.csv", TABLE.assign(y=[None, *TABLE["y"][1:]]))
    dataset = load(project, 'path = "t.csv"\ntarget = "y"')
    assert dataset.metadata.rows_without_target == 1
    assert dataset.ids.tolist() == dataset.columns["count"].values.tolist() == list(range(1, 20))


def test_features_keep_the_order_given_and_a_model_takes_its_share(project):
    project.write("t.csv", TABLE)
    source = 'path = "t.csv"\ntarget = "y"\nfeatures = ["region", "count", "size"]'
    experiment = project.experiment(study(source, 'drop = ["count"]'))
    assert experiment.models["m"].learner.features == ("region", "size")


def test_an_id_is_no_feature_and_must_not_repeat(project):
    project.write("t.csv", TABLE)
    assert load(project, 'path = "t.csv"\ntarget = "y"\nid = "count"').features == (
        "size",
        "region",
    )
    project.write("t.csv", TABLE.assign(count=[0, *range(19)]))
    (problem,) = project.problems(study('path = "t.csv"\ntarget = "y"\nid = "count"'))
    assert "line 3 repeats an earlier row" in problem


@pytest.mark.parametrize(
    "predictions",
    ['column = "answr"', 'probability = "answr"', 'column = "y2", probability = "answr"'],
)
def test_a_mistyped_column_of_predictions_gets_a_suggestion(project, predictions):
    project.write("t.csv", TABLE.assign(answer=0.5, y2=TABLE.y))
    (problem,) = project.problems(
        'datasets.d = { path = "t.csv", target = "y", task = "classification" }\n'
        f"models.m.predictions = {{ {predictions} }}"
    )
    assert problem == 'models.m.predictions: there is no column "answr". Did you mean "answer"?'
