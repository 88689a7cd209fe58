"""Examples, from a study to its results, its pages, a diff and an export."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict

from evalreport.commands.diff import diff
from evalreport.commands.export import export_predictions
from evalreport.compiler.progress import Progress
from evalreport.report.blocks import leaves
from evalreport.report.figures import Table
from evalreport.report.view import dataset_views
from evalreport.site import diff as diff_report
from evalreport.site.pages import render_study
from evalreport.topics.examples import measure as choosing
from evalreport.topics.examples import section
from evalreport.topics.examples.flips import flipped, shared_out, stored
from tests.report.drawers import undrawn

ROWS = 120
HOSTILE = "=1+1 <script>x</script> | **b** @you \x1b[31m\rnext\n</details>"


@pytest.fixture
def table(project):
    random = np.random.default_rng(3)
    a, b = random.normal(size=(2, ROWS))
    label = np.where(a + random.normal(size=ROWS) > 0, "yes", "no")
    frame = pd.DataFrame(
        {
            "key": [f"key-{n}-" for n in range(ROWS)],
            "question": [f"secret-{n}-" for n in range(ROWS)],
            "a": a,
            "b": b,
            "label": label,
            "amount": 10 * a + b + random.normal(size=ROWS),
        }
    )
    for name, share in (("good", 0.1), ("fair", 0.25), ("poor", 0.4)):
        other = np.where(label == "yes", "no", "yes")
        frame[name] = np.where(random.random(ROWS) < share, other, label)
    project.write("d.csv", frame)
    return frame


def study(models, examples='{ rows = 6, columns = ["question"] }', target="label", more=""):
    task = "regression" if target == "amount" else "classification"
    return (
        f'[datasets.d]\npath = "d.csv"\nid = "key"\ntarget = "{target}"\ntask = "{task}"\n'
        f'features = ["a", "b"]\n[evaluation]\nlearning_curve = false\nexamples = {examples}\n'
        f'metrics = ["{"mae" if target == "amount" else "accuracy"}"]\n{more}\n[models]\n{models}'
    )


def columns(*names, **renamed):
    pairs = {name: name for name in names} | renamed
    return "".join(f'{name}.predictions.column = "{column}"\n' for name, column in pairs.items())


def ids(examples, answers):
    return [examples.rows[answer.row].id for answer in answers]


def built(project, folder, text):
    return project.write(f"{folder}/results.json", project.results(text).to_json())


def exported(project, text, name="p.csv"):
    export = export_predictions(project.write("s.toml", text), None, None, 1, None, Progress())
    export.save(project.folder / name)
    return pd.read_csv(project.folder / name, dtype=str, keep_default_na=False)


def test_the_most_confident_mistakes_are_those_of_scikit_learn(project, table):
    text = study('m.estimator = "LogisticRegression"', more="split.repeats = 2")
    examples = project.dataset(text).examples

    x, y = table[["a", "b"]], table["label"]
    folds = [(s.train, s.test) for s in project.experiment(text).splits.first_repeat]
    chances = cross_val_predict(LogisticRegression(), x, y, cv=folds, method="predict_proba")
    said = table.assign(said=np.array(["no", "yes"])[chances.argmax(1)], sure=chances.max(1))
    wrong = said[said["said"] != y].sort_values("sure", ascending=False)
    own = examples.models["m"]
    assert (own.imperfect, examples.tested, [*examples.models]) == (len(wrong), ROWS, ["m"])
    assert [
        (row.id, *row.cells, row.truth, answer.prediction)
        for answer in own.worst
        for row in [examples.rows[answer.row]]
    ] == [*wrong[["key", "question", "label", "said"]][:6].itertuples(index=False, name=None)]
    assert [a.confidence for a in own.worst] == pytest.approx([*wrong["sure"][:6]], abs=1e-3)


def test_the_largest_errors_are_found_past_rows_with_no_target_and_outside_a_final_test(
    project, table
):
    table.loc[[0, 7], "amount"] = None
    project.write("d.csv", table)
    text = study('m.estimator = "Ridge"', target="amount", more="split.test_size = 0.3")
    text = text.replace('id = "key"\n', "")
    examples, kept = project.dataset(text).examples, table.dropna()

    errors = pd.Series(dtype=float)
    for split in project.experiment(text).splits.first_repeat:
        train, test = kept.iloc[split.train], kept.iloc[split.test]
        said = Ridge().fit(train[["a", "b"]], train["amount"]).predict(test[["a", "b"]])
        errors = errors.combine_first((test["amount"] - said).abs())
    worst, largest = examples.models["m"].worst, errors.nlargest(6)
    assert [*examples.tracked.values()] == [*map(str, errors.index)]
    assert len(errors) < 0.75 * ROWS
    assert ids(examples, worst) == [*map(str, largest.index)]
    assert [examples.rows[a.row].cells for a in worst] == [[f"secret-{n}-"] for n in largest.index]
    assert [answer.mark for answer in worst] == pytest.approx([*largest], abs=0.05)


def test_answers_keep_their_text_and_those_of_no_class_lead_without_filling_the_list(
    project, table
):
    said = table["poor"].str.upper().mask(table.index < 9, "I cannot say " + table["key"])
    said[0] = ""
    project.write("p.csv", pd.DataFrame({"id": table["key"], "prediction": said})[::-1])
    text = study('m.predictions = "p.csv"', more='split.method = "kfold"')

    examples = project.dataset(text).examples

    own, written = examples.models["m"], dict(zip(table["key"], said, strict=True))
    assert own.unmatched == 9
    assert [answer.unmatched for answer in own.worst] == [True] * 3 + [False] * 3
    assert [answer.text for answer in own.worst] == [written[k] for k in ids(examples, own.worst)]
    assert [a.prediction for a in own.worst[2:4]] == [None, own.worst[3].text.lower()]


def test_with_no_confidence_mistakes_that_the_others_avoid_come_first(project, table):
    examples = project.dataset(study(columns("good", "fair", "poor"), "{ rows = 200 }")).examples

    right = table[["good", "fair", "poor"]].eq(table["label"], axis=0)
    order = right[~right["poor"]].sum(axis=1).sort_values(ascending=False, kind="stable")
    assert order.nunique() > 1
    assert ids(examples, examples.models["poor"].worst) == [*table["key"][order.index]]


def test_pairs_have_their_full_counts_and_are_the_leaders_or_declared(project, table):
    models = columns("poor", "fair", "good")
    right = table.set_index("key")[["good", "fair", "poor"]].eq([*table["label"]], axis=0)

    plain = project.dataset(study(models)).examples
    examples = project.dataset(study(models) + '[[comparisons]]\nagainst = "fair"').examples

    assert [(p.a, p.b) for p in plain.pairs] == [("good", "fair"), ("good", "poor")]
    assert [(p.a, p.b) for p in examples.pairs[2:]] == [("fair", "poor")]
    for pair in examples.pairs:
        gains, losses = (
            right.index[right[x] & ~right[y]] for x, y in ((pair.a, pair.b), (pair.b, pair.a))
        )
        assert (pair.better, pair.worse) == (len(gains), len(losses))
        assert ids(examples, [b for _, b in pair.gains]) == [*gains[:3]]
        assert ids(examples, [a for a, _ in pair.losses]) == [*losses[:3]]


def test_declaring_every_pair_does_not_make_results_quadratic(project, table):
    models = columns(**{f"m{n}": ("good", "fair", "poor")[n % 3] for n in range(10)})
    results = project.results(study(models) + "[[comparisons]]")

    examples = results.datasets["d"].examples
    assert (len(examples.pairs), examples.pairs_left_out) == (9 + 20, 45 - 29)
    page = render_study(results, undrawn)["study/index.html"]
    assert "28 more pairs" in page
    assert "Left out for length: 16 declared pairs." in page


def test_no_row_reaches_any_output_unless_the_study_asks(project, table):
    def outputs(examples):
        old = built(project, "old", study(columns(m="good", n="fair"), examples))
        results = project.results(study(columns(m="poor", n="fair"), examples))
        new = project.write("new/results.json", results.to_json())
        pages = render_study(results, undrawn)
        return pages | {"json": results.to_json(), "diff": diff(old, new)}

    assert not re.search(r"secret-|key-\d|publishes rows", "".join(outputs("false").values()))
    ids_only = "".join(outputs("true").values())
    assert "key-1" in ids_only
    assert "secret-" not in ids_only
    shown = {
        k: text for k, text in outputs('{ columns = ["question"] }').items() if "secret-" in text
    }
    assert {"study/index.html", "study/report.html", "study/d/m.md", "diff"} <= shown.keys()
    assert all("publishes rows" in text for name, text in shown.items() if name != "json")


def test_without_diff_only_the_rows_that_are_shown_are_stored(project, table):
    text = study(columns("poor"), "{ rows = 2, diff = false }")
    old = built(project, "old", text)
    new = built(project, "new", text.replace('column = "poor"', 'column = "good"'))

    assert len(set(re.findall(r"key-\d+-", old.read_text()))) == 2
    assert "flipped" not in diff(old, new)


def test_users_text_stays_text_and_long_cells_are_cut(project, table):
    def results(column):
        frame = table.assign(key=table["key"] + HOSTILE, question=HOSTILE + "x" * 999 + "end")
        frame["poor"] = frame["poor"].mask(frame.index < 2, HOSTILE)
        project.write("d.csv", frame.to_csv(index=False, lineterminator="\r\n").encode())
        return project.results(study(columns("fair", m=column)))

    old = project.write("old/results.json", results("good").to_json())
    now = results("poor")
    pages = render_study(now, undrawn)
    changes = diff(old, project.write("new/results.json", now.to_json()))

    cells = {row.cells[0] for row in now.datasets["d"].examples.rows.values()}
    assert [(len(cell), cell[-3:]) for cell in cells] == [(400, "end")]
    markdown = MarkdownIt().enable("table")
    assert markdown.render(changes).count("</details>") == changes.count("<details>") > 0
    for page in (
        *(pages["study/index.html"], pages["study/d/m.html"]),
        *map(markdown.render, (pages["study/d/m.md"], changes)),
    ):
        assert "&lt;script&gt;x&lt;/script&gt; | **b**" in page
        assert not re.search("<script>x|\x1b", page)
    assert "cut in the middle" in pages["study/d/m.html"]
    assert "matches no class" in pages["study/d/m.html"]


def test_a_papers_tables_say_that_they_hold_rows_and_no_cell_is_a_formula(project, table):
    project.write("d.csv", table.assign(question="=1+1"))
    project.write("s.toml", study(columns("good", "poor")))

    done = project.invoke(
        "export", "s.toml", "--all", "--tables", "out", "--format", "csv", "-j", "1"
    )

    assert done.returncode == 0, done.stderr
    tables = [pd.read_csv(file) for file in (project.folder / "out").glob("*examples*.csv")]
    assert [set(each["question"]) for each in tables] == [{"'=1+1"}] * 4
    notes = "".join(file.read_text() for file in (project.folder / "out").glob("*.md"))
    assert notes.count("publishes rows") == 4


def test_a_diff_counts_every_flip_and_says_what_it_cannot_show(project, table):
    old = built(project, "old", study(columns("fair", m="good")))
    new = built(project, "new", study(columns("fair", m="poor")))

    text = diff(old, new)

    was, now = (table[name] == table["label"] for name in ("good", "poor"))
    broken, mended = table[was & ~now], table[~was & now]
    assert f"m: of 120 rows, {len(broken)} now wrong and {len(mended)} now right." in text
    assert f"study/d/m: 6 of {len(broken) + len(mended)} flipped rows" in text
    assert "fair: of" not in text
    rows = re.findall(r"^\| key-(\d+)- \| (\S*) \| (\w*) \| (\w+).*? \| (\w+)", text, re.MULTILINE)
    assert len(rows) == 6 > sum(bool(row[1]) for row in rows) > 0
    for at, question, truth, *outcomes in rows:
        known = f"secret-{at}-" in old.read_text() + new.read_text()
        assert (question, truth) == (
            (f"secret-{at}-", table["label"][int(at)]) if known else ("", "")
        )
        assert outcomes == ["right" if each[int(at)] else "wrong" for each in (was, now)]
    assert "known only where" in text
    assert diff(new, new).endswith("No change in 1 study.\n")


def test_flips_that_cancel_out_are_still_a_change(project, table):
    right, other = table["label"], table["label"].map({"yes": "no", "no": "yes"})
    frame = table.assign(good=right.mask(table.index == 3, other))
    project.write("d.csv", frame.assign(poor=right.mask(table.index == 4, other)))
    old, new = (built(project, name, study(columns(m=name))) for name in ("good", "poor"))

    assert "1 now wrong and 1 now right" in diff(old, new)


def test_a_diff_has_no_flips_unless_both_builds_have_examples_of_the_same_rows(project, table):
    new = built(project, "new", study(columns(m="poor")))
    without = built(project, "without", study(columns(m="good"), "false"))
    project.write("d.csv", table[::-1])
    reordered = built(project, "reordered", study(columns(m="good")))

    for old in (without, reordered):
        assert not re.search("flipped|now wrong", diff(old, new))


def test_a_diff_of_many_rows_says_that_it_is_of_a_sample(project, table, monkeypatch):
    monkeypatch.setattr(choosing, "TRACKED_ROWS", 50)
    project.write(
        "d.csv", table.assign(good=table["amount"] + 1, poor=table["amount"] + table["b"])
    )
    old, new = (built(project, n, study(columns(m=n), target="amount")) for n in ("good", "poor"))

    tracked = json.loads(new.read_text())["datasets"]["d"]["examples"]["tracked"].values()
    worse = (table["b"][table["key"].isin(tracked)].abs() > 1).sum()
    counts = f"a sample of 50 of the 120 rows, {worse} now worse and {50 - worse} now better"
    assert counts in diff(old, new)


def test_a_diff_that_is_too_long_loses_its_rows_first(project, table, monkeypatch):
    for folder, column in (("old", "good"), ("new", "poor")):
        for name in "ab":
            built(project, f"{folder}/{name}", study(columns(m=column)))
    sites = project.folder / "old", project.folder / "new"
    monkeypatch.setattr(diff_report, "MOST_CHARACTERS", diff(*sites).index("### Examples"))

    text = diff(*sites)

    assert (text.count("**Now:**"), text.count("key-")) == (2, 0)


def test_turning_examples_on_costs_no_fit_and_an_edited_cell_is_shown(project, table):
    model = 'm.estimator = "GaussianNB"'
    project.cached(study(model, "false"))
    project.cached(study(model))
    project.write("d.csv", table.assign(question="edited"))

    results, fits = project.cached(study(model))

    assert fits == 0
    assert {row.cells[0] for row in results.datasets["d"].examples.rows.values()} == {"edited"}


def test_a_failed_model_and_a_perfect_one_have_no_rows(project, table):
    project.write("d.csv", table.assign(good=table["label"]))
    results = project.results(study(columns("good") + 'bad.estimator = "MultinomialNB"'))

    examples = results.datasets["d"].examples
    assert ([*examples.models], examples.rows, examples.pairs) == (["good"], {}, [])
    assert (
        "It makes no mistake on the 120 rows" in render_study(results, undrawn)["study/d/good.md"]
    )


@pytest.mark.parametrize(
    ("examples", "problem"),
    [
        ('{ columns = ["questoin"] }', r'examples.columns: .*no column "questoin".*"question"'),
        ("{ rows = 201 }", "examples: asks for 201 rows, past the limit of 200"),
        (f"{{ columns = {[*map(str, range(21))]} }}", "has 21 columns, past the limit of 20"),
        ("{ rows = 0 }", "examples.rows: "),
        ("20", "examples: "),
    ],
)
def test_bad_settings_are_refused(project, table, examples, problem):
    (found,) = project.problems(study(columns("good"), examples))
    assert re.search(problem, found)


def test_an_export_keeps_raw_answers_and_reads_back_with_them(project, table):
    odd = [HOSTILE, "bare\rreturn", "'=quoted", "-", ""]
    said = [*odd, *table["poor"].str.upper()[len(odd) :]]
    project.write("d.csv", table.assign(poor=said).to_csv(lineterminator="\r\n").encode())
    direct, again = study(columns(m="poor")), study('m.predictions = "p.csv"')

    rows = exported(project, direct)

    assert [*rows["answer"]] == [f"'{HOSTILE}", "bare\rreturn", "''=quoted", "'-", *said[4:]]
    assert [*rows["prediction"]] == [""] * len(odd) + [*table["poor"][len(odd) :]]
    first, second = project.dataset(direct), project.dataset(again)
    assert first.models["m"].metrics == second.models["m"].metrics
    assert (first.examples, first.findings) == (second.examples, second.findings)
    assert exported(project, again, "again.csv").equals(rows)


def test_an_export_of_numbers_in_another_notation_reads_back(project, table):
    frame = table.assign(
        good=(table["a"].abs() + 1.0005).map("{:.2f}1".format).str.replace(".", ",")
    )
    project.write("d.csv", frame.to_csv(sep=";", decimal=",", index=False))
    direct = study(columns(m="good"), target="amount")
    direct = direct.replace("[evaluation]", 'read.decimal = ","\n[evaluation]')

    assert [*exported(project, direct)["answer"]] == [*frame["good"]]
    again = project.dataset(direct.replace(columns(m="good"), 'm.predictions = "p.csv"'))
    assert again.primary("m") == project.dataset(direct).primary("m")


def test_an_export_has_the_raw_answers_of_an_external_set(project, table):
    project.write("e.csv", table.assign(poor=table["good"].mask(table.index == 1, "perhaps"))[:30])
    text = study(columns(m="poor") + 'n.estimator = "GaussianNB"')

    rows = exported(project, text.replace("[evaluation]", 'external.e = "e.csv"\n[evaluation]'))

    outside, trained = (rows[rows["model"] == name] for name in "mn")
    assert [*outside["answer"][outside["split"] == "e"][:2]] == [table["good"][0], "perhaps"]
    assert trained["answer"].equals(trained["prediction"])


@pytest.fixture
def graded(project):
    """Four models, with two samples of each item."""
    random = np.random.default_rng(5)
    index = pd.MultiIndex.from_product(
        [[*"wxyz"], [f"q{n}" for n in range(40)], [0, 1]], names=["model", "id", "sample"]
    )
    frame = index.to_frame(index=False)
    chance = frame["model"].map({"w": 0.9, "x": 0.7, "y": 0.5, "z": 0.3})
    frame = frame.assign(
        ok=(random.random(len(frame)) < chance).astype(int),
        cost=random.random(len(frame)).round(4),
        question="secret-" + frame["id"],
        answer=frame["model"] + "-" + frame["id"] + "-" + frame["sample"].astype(str),
    ).sample(frac=1, random_state=0)
    project.write("g.csv", frame)
    return frame


def of_scores(models="wxyz", where=", sample = 0", dataset="", **renamed):
    return (
        f'[datasets.d]\ntask = "scores"\n{dataset}\n[evaluation]\n'
        'examples = { rows = 6, columns = ["question"] }\n[metrics]\n'
        'ok = { column = "ok", higher_is_better = true }\n'
        'cost = { column = "cost", higher_is_better = false }\n[models]\n'
    ) + "".join(
        f'{name}.scores = {{ path = "g.csv", where = {{ model = "{model}"{where} }} }}\n'
        for name, model in ({name: name for name in models} | renamed).items()
    )


def marks(frame, column):
    table = frame.pivot_table(column, "id", "model")
    return table.loc[sorted(table.index, key=lambda id: int(id[1:]))]


def test_failed_items_that_most_other_models_pass_come_first(project, graded):
    results = project.results(of_scores())

    examples, passes = results.datasets["d"].examples, marks(graded[graded["sample"] == 0], "ok")
    failed = passes[passes["y"] == 0].sum(axis=1).sort_values(ascending=False, kind="stable")
    own = examples.models["y"]
    assert (own.imperfect, ids(examples, own.worst)) == (len(failed), [*failed.index[:6]])
    assert [answer.text for answer in own.worst] == [f"y-{id}-0" for id in failed.index[:6]]
    assert [(pair.b, pair.better, pair.worse) for pair in examples.pairs] == [
        (m, (passes["w"] > passes[m]).sum(), (passes["w"] < passes[m]).sum()) for m in "xyz"
    ]
    pages, first = render_study(results, undrawn), failed.index[0]
    assert (
        f"| Answer |\n| --- | --- | --- |\n| {first} | secret-{first} | y-{first}-0 |"
        in pages["study/d/y.md"]
    )
    assert "Only w is passing" in pages["study/index.html"]


def test_an_item_with_samples_shows_its_mean_mark_and_its_worst_answer(project, graded):
    examples = project.dataset(of_scores(where="", dataset='sample = "sample"')).examples

    passes, worst = marks(graded, "ok")["w"], examples.models["w"].worst
    assert examples.models["w"].imperfect == (passes < 1).sum()
    assert (
        [answer.mark for answer in worst] == [*passes[ids(examples, worst)]] == sorted(passes)[:6]
    )
    assert 0.5 in {answer.mark for answer in worst}
    assert not graded.set_index("answer")["ok"][[answer.text for answer in worst]].any()


def test_a_pair_that_is_declared_on_cost_flips_on_cost(project, graded):
    text = of_scores("wx") + '[[comparisons]]\nmetric = "cost"'
    examples, costs = project.dataset(text).examples, marks(graded[graded["sample"] == 0], "cost")

    saved, pair = costs["x"] - costs["w"], examples.pairs[1]
    assert (pair.grading.title, pair.better) == ("cost", (saved > 0).sum())
    assert ids(examples, [a for a, _ in pair.gains]) == [*saved.nlargest(3).index]


def test_without_examples_no_item_is_named(project, graded):
    results = project.results(re.sub("examples = .*", "", of_scores()))
    everything = "".join([results.to_json(), *render_study(results, undrawn).values()])
    assert not re.search(r"secret-|\bq\d+\b", everything)


def test_a_column_of_expected_answers_is_not_shown_as_a_models_own(project, graded):
    project.write("g.csv", graded.assign(answer="gold-" + graded["id"]))
    assert "gold-" not in project.results(of_scores()).to_json()


def test_graded_items_flip_between_builds_and_export_their_answers(project, graded):
    old, new = (built(project, name, of_scores("x", m=name)) for name in "wz")

    passes = marks(graded[graded["sample"] == 0], "ok")
    broken, mended = (passes["w"] > passes["z"]).sum(), (passes["w"] < passes["z"]).sum()
    text = diff(old, new)
    assert f"m: of 40 items, {broken} now failing and {mended} now passing." in text
    assert re.search(r"\| (q\d+) \| secret-\1 \| passing.* \| failing \(answer: z-\1-0\)", text)
    rows = exported(project, of_scores("z"))
    assert [*rows["answer"]] == [f"z-{id}-0" for id in passes.index]
    assert ([*rows["prediction"].astype(float)], set(rows["actual"])) == ([*passes["z"]], {""})


@given(st.lists(st.tuples(*[st.integers(-9, 9)] * 2), min_size=1), st.sampled_from([1, -1]))
def test_flips_are_the_rows_that_differ_with_the_widest_gap_first(pairs, sign):
    a, b = np.array(pairs, float).T / 3
    better, worse = flipped(a, np.array(stored(b)), sign)

    for found, way in ((better, sign), (worse, -sign)):
        gaps = {at: way * (x - y) for at, (x, y) in enumerate(pairs) if way * (x - y) > 0}
        assert sorted(found) == [*gaps]
        assert [gaps[at] for at in found] == sorted(gaps.values(), reverse=True)


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 30))
def test_two_lists_share_the_room_and_waste_none(first, second, most):
    a, b = map(len, shared_out(np.arange(first), np.arange(second), most))
    assert a + b == min(first + second, most)
    assert a >= min(first, most // 2)
    assert b >= min(second, most // 2)


def opening(results, model=None):
    (view,) = dataset_views(results)
    return next(section.of_model(view, model) if model else section.of_dataset(view)).content


def gate(model, rival):
    return f'[[gates]]\nmodel = "{model}"\nnot_worse_than = "{rival}"\nmargin = 0.01\n'


def test_a_gated_pair_has_its_flips_first_and_once_with_the_gated_model_as_a(project, table):
    text = study(columns("good", "fair", "poor"))
    project.cached(text)

    gates = gate("poor", "fair") + gate("fair", "good") + gate("good", "baseline")
    results, _ = project.cached(text + gates)

    right = table[["fair", "poor"]].eq(table["label"], axis=0)
    gains, losses = ((right[a] & ~right[b]).sum() for a, b in (("poor", "fair"), ("fair", "poor")))
    assert [(pair.a, pair.b, pair.gated) for pair in results.datasets["d"].examples.pairs] == [
        ("poor", "fair", True),
        ("fair", "good", True),
        ("good", "poor", False),
    ]
    assert opening(results).startswith(
        f"poor does better than fair, its rival in a gate, on {gains} of the 120 rows tested, and "
        f"worse on {losses}. fair does"
    )


def test_exhibits_are_named_for_their_models_and_not_for_their_counts(project, table):
    (view,) = dataset_views(project.results(study(columns("good", "fair"))))
    keys = [block.key for block in leaves(section.of_dataset(view)) if isinstance(block, Table)]
    assert keys == ["good-against-fair good-better", "good-against-fair fair-better"]


def test_a_gate_publishes_no_row_unless_the_study_asks(project, table):
    results = project.results(study(columns("good", "poor"), "false") + gate("poor", "good"))
    assert not re.search(r"secret-|key-\d", results.to_json())


def test_a_gate_on_cost_flips_on_cost(project, graded):
    results = project.results(of_scores("wx") + gate("x", "w") + 'metric = "cost"')
    costs = marks(graded[graded["sample"] == 0], "cost")
    cheaper = (costs["x"] < costs["w"]).sum()
    assert f"On cost, x does better than w, its rival in a gate, on {cheaper} of" in opening(
        results
    )


def test_with_no_gate_the_best_two_open_the_section_unless_another_has_told_of_them(
    project, table, graded
):
    assert opening(project.results(study(columns("poor", "good")))).startswith(
        "good does better than poor on "
    )
    assert opening(project.results(study(columns("good", twin="good")))) == (
        "good does the same as twin on the 120 rows tested."
    )
    assert opening(project.results(of_scores())) == "Each card has its model's worst items."


@pytest.mark.parametrize(("repeats", "scope"), [(1, "tested,"), (2, "tested in the first repeat,")])
def test_counts_say_when_they_are_of_one_repeat(project, table, repeats, scope):
    text = study('m.estimator = "GaussianNB"', more=f"split.repeats = {repeats}")
    assert opening(project.results(text), "m").startswith(f"Of the 120 rows {scope}")


@pytest.mark.parametrize("weight", ["", 'weight = "w"\n'])
def test_a_share_of_the_rows_is_given_only_where_it_agrees_with_the_score(project, table, weight):
    project.write("d.csv", table.assign(w=1 + table.index % 3))
    text = study(columns("poor")).replace("[evaluation]", f"{weight}[evaluation]")
    assert ("%" in opening(project.results(text), "poor")) == (not weight)


def test_a_void_model_is_not_praised(project, table):
    project.write("d.csv", table.assign(good=table["label"]))
    results = project.results(study(columns("good", "poor")))
    stored = json.loads(results.to_json())
    stored["datasets"]["d"]["models"]["good"]["void"] = [{"code": "leak", "reason": "leaks"}]
    voided = type(results).model_validate(stored)

    assert "no mistake" in opening(results, "good")
    assert opening(voided, "good") == "Its score is void, and no row is shown."
    assert "better" in opening(results)
    assert "better" not in opening(voided)
