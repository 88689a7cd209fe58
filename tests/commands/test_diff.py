import json
import re
from importlib.metadata import version

import pytest
from markdown_it import MarkdownIt

from evalreport import InputError, load_results
from evalreport.commands.diff import diff
from evalreport.results.changes import DatasetChanges, ScoreChange, StudyChanges
from evalreport.results.scores import MetricInfo
from evalreport.site.diff import MOST_CHARACTERS, render_diff

pytestmark = pytest.mark.xdist_group("diff")
STUDY = """
[datasets.iris]
builtin = "iris"
[evaluation]
metrics = ["accuracy", "f1_macro"]
split.repeats = 1
learning_curve = false
[models.bayes]
estimator = "GaussianNB"
[models.tree]
estimator = "DecisionTreeClassifier"
params.max_depth = 3
[[gates]]
model = "tree"
at_least = 0.9
"""


@pytest.fixture(scope="module")
def evaluated():
    """Each study's results by its name and text, so that tests share them."""
    return {}


@pytest.fixture
def site(project, evaluated):
    def built(folder, **studies):
        for name, text in studies.items():
            if (name, text) not in evaluated:
                results = project.results(project.write(f"{name}.toml", text))
                evaluated[name, text] = results.to_json()
            project.write(f"{folder}/{name}/results.json", evaluated[name, text])
        return project.folder / folder

    return built


def test_builds_that_differ_only_in_timings_have_no_change(site, evaluated):
    old = site("old", s=STUDY)
    evaluated.clear()
    assert diff(old, site("new", s=STUDY)).endswith("No change in 1 study.\n")


def test_a_regression_shows_in_its_gate_its_score_and_its_verdicts(site):
    old, new = site("old", s=STUDY), site("new", s=STUDY.replace("depth = 3", "depth = 1"))

    text = diff(old, new)

    assert "**1 gate fails.** Primary scores: 1 worse." in text
    assert "**Gate now fails** (iris): tree must have Accuracy of at least 0.9." in text
    (row,) = [line for line in text.splitlines() if line.startswith("| tree | Accuracy")]
    assert row.endswith("| worse |")
    assert "| bayes" not in text
    (pair, *_) = load_results(new / "s").datasets["iris"].comparisons
    changed = "bayes now beats tree (before: cannot be told from). The difference is "
    ends = re.search(re.escape(changed) + r"\S+ \((\S+) to (\S+)\)", text).groups()
    assert tuple(map(float, ends)) == pytest.approx(pair.interval, abs=0.005)
    assert text == diff(old / "s/results.json", new / "s") == diff(old / "s", new)
    assert "**Gate now passes**" in diff(new, old)


def test_what_came_and_went_is_named_and_a_loosened_gate_shows(site):
    edited = STUDY.replace("bayes", "guess").replace("GaussianNB", "DummyClassifier")

    text = diff(
        site("old", s=STUDY, gone=STUDY, same=STUDY),
        site("new", s=edited.replace("0.9", "0.5"), fresh=STUDY, same=STUDY),
    )

    for expected in (
        "Model added: guess, with Accuracy 0.33",
        "Model removed: bayes.",
        "New warning for guess, `no-better-than-baseline`",
        "**Gate removed** (iris): tree must have Accuracy of at least 0.9.",
        "**New gate passes** (iris): tree must have Accuracy of at least 0.5.",
        "### gone (removed)",
        "### fresh (added)",
        "Unchanged: same.",
    ):
        assert expected in text


@pytest.mark.parametrize("depth", ["3", "1"])
def test_another_version_of_evalreport_is_named_once_whatever_else_changed(site, depth):
    old, new = site("old", s=STUDY), site("new", s=STUDY.replace("depth = 3", f"depth = {depth}"))
    assert "evalreport" not in diff(old, new)
    stored = json.loads((old / "s/results.json").read_text())
    now, stored["provenance"]["versions"]["evalreport"] = version("evalreport"), "0.0.9"
    (old / "s/results.json").write_text(json.dumps(stored))

    for text in (diff(old, new), diff(old / "s", new), diff(old / "s", new / "s/results.json")):
        assert f"evalreport differs between the builds: 0.0.9 → {now}." in text.split("###")[0]
        assert text.count("0.0.9") == 1
        assert ("A change may come from that" in text) == (depth == "1")


def test_with_other_splits_it_says_so_and_claims_nothing(site):
    text = diff(site("old", s=STUDY), site("new", s="seed = 1" + STUDY.replace("= 3", "= 2")))

    assert "The splits differ between the builds" in text
    assert not {"better", "worse", "inconclusive"} & set(text.split())


def test_text_from_a_study_stays_text_and_a_long_diff_is_cut(site):
    old = site("old", s=STUDY) / "s/results.json"
    stored = json.loads(old.read_text())
    nasty = "<img src=x> | @team [a](b)\n# heading </details> " * 20
    failed = {"status": "failed", "error": nasty}
    dataset = stored["datasets"]["iris"]
    stored["datasets"] = {f"d{n}": dataset for n in range(40)}
    old.write_text(json.dumps(stored))
    dataset["models"] |= {f"m{n}": failed for n in range(30)}
    new = old.with_name("new.json")
    new.write_text(json.dumps(stored))

    text = diff(old, new)

    html = MarkdownIt().enable("table").render(text)
    assert "&lt;img src=x&gt;" in html
    assert not any(tag in html for tag in ("<img", "<a ", "<h1", "</details>", " @team"))
    assert len(text) < MOST_CHARACTERS + 200
    assert "The rest is cut" in text


def test_both_bad_arguments_are_reported_at_once(project):
    with pytest.raises(InputError) as refused:
        diff(project.folder, project.write("other.json", "{}"))

    assert ["is no site" in each.message for each in refused.value.problems] == [True, False]


def test_an_old_score_on_another_scale_is_not_rounded_away():
    info = MetricInfo(title="Mine", higher_is_better=True)
    changed = DatasetChanges(
        "d", "kept", 0.95, scores=[ScoreChange("m", "mine", info, True, 0.78, 19.2, 0)]
    )
    assert "| 0.780 | 19 |" in render_diff([StudyChanges("s", "kept", datasets=[changed])])
