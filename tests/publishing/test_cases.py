"""Studies that would publish a cell, a secret or one row's number, were they not screened."""

import numpy as np
import pandas as pd
import pytest

from evalreport import load_results
from evalreport.publishing.boundary import publish
from evalreport.publishing.cells import LONGEST_CELL
from evalreport.publishing.secrets import Secrets
from evalreport.report import summary
from evalreport.results.base import Record
from evalreport.results.findings import Finding
from evalreport.results.wording import quoted
from tests.publishing.published import leaks, numbers_in, published_files

EXAMPLES = "[evaluation]\nexamples = true\n[models."


@pytest.fixture
def screened(project, case, monkeypatch):
    """The results of a case, in which no marker may stand."""
    monkeypatch.chdir(project.folder)

    def results(name, *edit, **file):
        results = project.results(case(name, *edit, **file))
        assert leaks(results, "CANARY", "Rare0", "Rare1", "Rare2", str(project.folder)) == []
        return results

    return results


def test_the_source_keeps_its_layout_without_comments_and_passwords(screened):
    source = screened("secrets-in-study").provenance.source
    assert source.startswith('[datasets.d]\nloader = "team.load"\n')
    assert 'params = { dsn = "postgres://***@db.invalid/x", password = "***" }\n' in source


def test_keys_from_the_environment_are_masked_with_and_without_the_cache(
    project, case, monkeypatch
):
    study = case("secret-from-environment")
    # Under this name, only the variables' values show that they are secrets.
    code = (project.folder / "team.py").read_text(encoding="utf-8")
    project.write("team.py", code.replace("api_key", "tenant"))
    monkeypatch.setenv("FAKE_KEY_A", "CANARY-a")
    monkeypatch.setenv("FAKE_KEY_B", "CANARY-b")
    fresh, kept = project.cached(study), project.cached(study)
    rescored = project.cached(study.read_text("utf-8").replace("false", "false\nconfidence = 0.9"))
    assert fresh[1] > kept[1] == 0
    for results, _ in (fresh, kept, rescored):
        assert leaks(results, "CANARY") == []
        assert results.datasets["d"].models["by_default"].pipeline[-1].defaults == {"tenant": "***"}


def test_a_printed_estimator_and_its_defaults_hold_no_key(screened, monkeypatch):
    monkeypatch.setenv("FAKE_KEY_A", "CANARY-a")
    monkeypatch.setenv("FAKE_KEY_B", "CANARY-b")
    models = screened("secret-from-environment").datasets["d"].models
    assert models["by_default"].pipeline[-1].defaults == {"api_key": "***"}
    assert models["by_factory"].pipeline[-1].printed == "Client(api_key='***')"


def test_an_error_keeps_its_sense_and_the_terminal_has_all_of_it(screened, project):
    results = screened("errors-published")
    models = results.datasets["d"].models
    assert models["raw"].error.startswith(
        'ValueError: could not convert string to float: [a value of "note"] (in '
    )
    assert models["own"].error.startswith(
        "FileNotFoundError: [Errno 2] No such file or directory: '…/weights.bin' (in "
    )
    own, raw = summary.failures(results)
    assert str(project.folder / "weights.bin") in own
    assert "could not convert string to float: 'CANARY-person-" in raw


def test_an_answer_is_counted_and_only_the_terminal_quotes_it(screened, project, case):
    results = screened("answers-published")
    (finding,) = (f for f in results.datasets["d"].findings if f.code == "unmatched-answers")
    assert "is no class of the target: [a rare value]." in finding.message
    for fresh in (True, False):
        again, ran = project.cached(case("answers-published"))
        assert bool(ran) is fresh
        assert any("cannot assess CANARY-name" in line for line in summary.warnings(again))
        assert "CANARY" not in again.to_json()


def test_results_in_memory_equal_those_that_are_stored(screened, project):
    results = screened("errors-published")
    assert load_results(project.write("results.json", results.to_json())) == results


def test_items_are_counted_and_not_named(screened):
    difficulty = screened("item-ids-published").datasets["d"].items.difficulty
    assert difficulty.none.count > 0
    assert difficulty.none.ids == difficulty.every.ids == []


def test_the_ids_of_items_that_were_left_out_are_not_named(project):
    rows = [f"CANARY-{n},{'' if n < 2 else n % 2}" for n in range(30)]
    project.write("m.csv", "\n".join(["id,score", *rows]))
    results = project.results(
        '[datasets.d]\ntask = "scores"\n[models.m]\nscores = { path = "m.csv", missing = "drop" }'
    )
    assert (results.datasets["d"].rows, leaks(results, "CANARY")) == (28, [])


@pytest.mark.parametrize("name", ["item-ids-published", "answers-published"])
def test_examples_publish_ids_and_answers(project, case, name):
    dataset = project.dataset(case(name, "[models.", EXAMPLES))
    assert "CANARY" in dataset.model_dump_json(include={"items", "findings"})


def test_examples_publish_no_column_but_those_that_they_name(screened):
    assert screened("rare-values-published", "[evaluation]", "[evaluation]\nexamples = true")


@pytest.mark.parametrize("file", ["study.toml", "tree.toml"])
def test_explanations_name_no_rare_category(screened, file):
    model = screened("explain-rare-values", file=file).datasets["d"].models["lin"]
    assert {column.column for column in model.dependence.columns} >= {"a", "b"}
    assert model.coefficients.reason or model.coefficients.abridged == ["surname"]


def test_a_lone_row_joins_a_slice_so_that_no_subtraction_gives_its_outcome(screened, project):
    results = screened("rare-values-published")
    table, dataset = pd.read_csv(project.folder / "data.csv"), results.datasets["d"]
    south = table.town == "south"
    for model in dataset.models.values():
        slices = model.slices[0].slices
        assert {part.label: (part.rows, part.rates["recall"].rows) for part in slices} == {
            "north (plus 1 other row, pooled for privacy)": (
                (~south).sum(),
                (table.y[~south] == "yes").sum(),
            ),
            "south": (south.sum(), (table.y[south] == "yes").sum()),
        }
    (settlement,) = table.settlement.dropna()
    assert settlement not in numbers_in(results.model_dump(mode="json"))


def test_no_number_is_one_rows_target(screened, project):
    results = screened("target-extremes")
    y = pd.read_csv(project.folder / "data.csv").y
    assert numbers_in(results.model_dump(mode="json")).isdisjoint(y)
    assert leaks(results, f"{y.max():,.0f}", f"{y.min():,.0f}") == []
    bins = results.datasets["d"].data.target_histogram
    assert bins.counts == np.histogram(y, bins.edges)[0].tolist()
    assert bins.below + sum(bins.counts) + bins.above == len(y)


def test_the_moments_of_events_are_cut_to_their_days(project):
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 400 * 86_400, 300))
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    project.write("d.csv", pd.DataFrame({"at": at, "a": rng.random(300), "y": ["u", "v"] * 150}))
    study = '[datasets.d]\npath = "d.csv"\ntarget = "y"\ntime = "at"\n'
    periods = project.dataset(study + '[models.m]\nestimator = "GaussianNB"').periods
    assert (periods[0].start, periods[-1].end) == (str(at[0].date()), str(at[-1].date()))


def test_long_cells_are_cut_and_stay_apart(project):
    prompts = [f"{'Answer briefly. ' * 300}{n}{' Be kind.' * 300}" for n in (1, 2)]
    table = pd.DataFrame({"prompt": prompts * 40, "a": range(80), "y": ["u", "u", "v", "v"] * 20})
    project.write("d.csv", table.assign(a=table.a % 7))
    results = project.results(
        '[datasets.d]\npath = "d.csv"\ntarget = "y"\nslices = ["prompt"]\nprotected = ["prompt"]\n'
        '[evaluation]\nexplain = true\n[models.m]\nestimator = "LogisticRegression"'
    )
    first, second = (part.label for part in results.datasets["d"].models["m"].slices[0].slices)
    assert first != second
    assert max(len(first), len(second)) <= LONGEST_CELL + len(" (2)")
    assert not any("Answer briefly. " * 20 in text for text in published_files(results).values())


class Novel(Record):
    label: str
    counts: dict[str, int]
    remarks: list[str]


def test_a_new_record_is_screened_without_asking(project, case):
    study = case("rare-values-published")
    experiment, result = project.experiment(study), project.dataset(study)
    novel = Novel(
        label="CANARY-job",
        counts={"CANARY-village": 1, "north": 40},
        remarks=[f"See {quoted('canary-JOB')}, “CANARY-village” and {quoted('clerk')}."],
    )
    finding = Finding(code="shift", severity="note", message='Put "StandardScaler" first.')
    holder = result.model_copy(update={"forecast": novel, "findings": [finding]})
    screened, _ = publish(experiment, holder, [], Secrets())
    assert screened.forecast == Novel(
        label="[a rare value]",
        counts={"[a rare value]": 1, "north": 40},
        remarks=['See [2 rare values] and "clerk".'],
    )
    assert screened.findings == [finding]


def test_a_saved_model_holds_no_password(project, case, monkeypatch):
    monkeypatch.chdir(project.folder)
    run = project.invoke("fit", case("secrets-in-study"), "--model", "m", "-o", "m.joblib")
    assert run.returncode == 0, run.stderr
    saved = (project.folder / "m.joblib").read_bytes()
    assert b'password = "***"' in saved
    assert b"CANARY" not in saved


def test_an_external_set_of_one_row_is_only_counted(project, case):
    study = case("rare-values-published", "slices", 'external.lone = "lone.csv"\nslices')
    project.write("lone.csv", pd.read_csv(project.folder / "data.csv").head(1).assign(a=9.75))
    results = project.results(study)
    dataset = results.datasets["d"]
    lone, scored = dataset.cohorts["lone"], dataset.models["m"].external["lone"]
    assert (lone.rows, lone.comparisons, dataset.shifts) == (1, [], [])
    assert not any(profile.counts or profile.mean for profile in (lone.target, *lone.columns))
    assert (scored.metrics, scored.class_report, scored.slices) == ({}, None, [])
    assert scored.reason in published_files(results)["study/index.html"]


@pytest.mark.parametrize(
    "line", ["API_KEY=CANARY7", '{"token": "CANARY7"}', "password: CANARY7", "keys:\n- CANARY7"]
)
def test_a_key_from_a_file_of_settings_is_withheld(screened, project, case, line):
    project.write("settings", f"other = 1\n{line}\n")
    code = """
        import re
        from pathlib import Path
        from sklearn.linear_model import LogisticRegression
        class Own(LogisticRegression):
            def fit(self, X, y):
                text = Path(__file__).with_name("settings").read_text()
                raise PermissionError(f"{re.search('CAN....', text)[0]} was refused")
    """
    project.write("client.py", code)
    models = screened("errors-published", "team.Own", "client.Own").datasets["d"].models
    assert models["own"].error.startswith("PermissionError: [withheld] was refused")
