"""Work and memory grow with what is read and shown, however many classes or models there are."""

import cProfile
import pickle
import pstats
import shutil
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.growth import graded_study, labelled_study
from evalreport.metrics import counts, ranking
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.table import MULTICLASS
from evalreport.report.view import dataset_views
from evalreport.site.pages import Chapter

pytestmark = pytest.mark.system
BYTES_A_NUMBER = 8


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def calls(work):
    """How often `work` calls each function, by its name."""
    with cProfile.Profile() as profile:
        work()
    called = Counter()
    for (_, _, name), (count, *_) in pstats.Stats(profile).stats.items():
        called[name] += count
    return called


def answers(rows, classes, weighted=False):
    random = np.random.default_rng(0)
    y, weights = np.arange(rows) % classes, random.random(rows) + 0.5 if weighted else None
    values = np.where(random.random(rows) < 0.7, y, random.integers(-1, classes, rows))
    return Truth(y, tuple(range(classes)), weights=weights), Prediction(values)


@pytest.mark.parametrize(
    ("split", "tables"), [("", 0.5), ("evaluation.split = { folds = 7, repeats = 1 }", 2.5)]
)
def test_labels_take_no_memory_by_rows_times_classes(project, split, tables):
    """Folds differ in their baseline, whose probabilities are then one passing table."""

    def build(rows):
        study = labelled_study(project.folder, rows, classes)
        study.write_text(study.read_text() + split)
        shutil.rmtree(project.folder / ".evalreport", ignore_errors=True)
        return lambda: project.cached(study)

    classes, rows = 300, 12_000
    # The first pays for imports, and for resamples that are kept.
    build(3_000)()
    fewer, more = peak_bytes(build(3_000)), peak_bytes(build(3_000 + rows))
    assert more - fewer < tables * rows * classes * BYTES_A_NUMBER


def test_labels_take_no_work_by_the_square_of_the_classes(project):
    def work(classes):
        study = labelled_study(project.folder, 1_200, classes)
        return calls(lambda: project.results(study)).total()

    _, few, many = work(3), work(100), work(400)
    assert many < 4 * few


def test_probabilities_are_not_spelt_out_as_text(project):
    rows, classes = 300, 20
    study = labelled_study(project.folder, rows, classes)
    table = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(classes), rows))
    table = table.add_prefix("probability_c").assign(id=range(rows), probability_other=np.nan)
    table.to_parquet(project.folder / "p.parquet")
    study.write_text(study.read_text() + 'models.p.predictions.path = "p.parquet"')
    assert calls(lambda: project.prepare(study))["as_text"] < rows * classes


@pytest.mark.parametrize("name", ["f1_macro", "balanced_accuracy", "matthews_corrcoef"])
def test_influences_take_no_memory_by_the_square_of_the_classes(name):
    statistic = MULTICLASS[name].statistic(*answers(3_000, 1_000))
    assert peak_bytes(statistic.influence) < 1_000**2 * BYTES_A_NUMBER


@pytest.mark.parametrize("name", ["f1_macro", "balanced_accuracy", "matthews_corrcoef"])
def test_batches_and_sparse_products_change_no_digit(monkeypatch, name):
    statistic = MULTICLASS[name].statistic(*answers(600, 150))
    units, drawn = np.arange(600) % 50, np.random.default_rng(0).poisson(1.0, (20, 50)) * 1.0
    influence, resampled = statistic.influence(), statistic.resampled(units, drawn)
    monkeypatch.setattr(counts, "_MOVED_AT_ONCE", 10**9)
    monkeypatch.setattr(counts, "MANY_CLASSES", 10**9)
    assert np.array_equal(influence, statistic.influence())
    assert np.array_equal(resampled, statistic.resampled(units, drawn))


@pytest.mark.parametrize("name", ["roc_auc", "log_loss", "brier_score"])
def test_a_score_makes_no_second_table_of_probabilities(name):
    truth, _ = answers(4_000, 200)
    table = np.random.default_rng(0).dirichlet(np.ones(200), 4_000)
    prediction = Prediction(truth.values, table)
    assert peak_bytes(lambda: MULTICLASS[name].score(truth, prediction)) < table.nbytes / 2


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", [name for name, m in MULTICLASS.items() if m.needs != "values"])
def test_one_row_for_all_scores_as_its_whole_table_does(monkeypatch, name, weighted):
    monkeypatch.setattr(ranking, "MANY_CLASSES", 3)
    (truth, _), row = answers(40, 4, weighted), np.array([[0.1, 0.4, 0.3, 0.2]])
    drawn = np.array([[1, 1, 1, 1], [2, 0, 1, 1], [0, 4, 0, 0]], float)
    short, whole = (
        MULTICLASS[name].statistic(truth, Prediction(np.ones(40, int), table))
        for table in (row, row.repeat(40, axis=0))
    )
    assert short.value() == pytest.approx(whole.value(), abs=1e-14)
    with np.errstate(all="ignore"):
        assert short.influence() == pytest.approx(whole.influence(), abs=1e-14)
        np.testing.assert_allclose(*(s.resampled(truth.values, drawn) for s in (short, whole)))


def test_one_row_for_all_stays_one_when_it_is_taken_joined_and_pickled():
    constant = Prediction(np.zeros(500, int), np.full((1, 100), 0.01))
    moved = pickle.loads(pickle.dumps(Prediction.join([constant, constant.take(np.arange(9))])))
    assert moved.probabilities.shape == (509, 100)
    assert moved.arrays["probabilities"].shape == (1, 100)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 2)), min_size=1, max_size=4), st.data())
def test_joining_and_taking_at_once_equals_doing_so_on_whole_tables(shapes, data):
    """A part has rows of its own, or one of two rows for all."""
    random = np.random.default_rng(0)
    parts = [
        Prediction(random.random(n), np.full((1, 3), kind) if kind else random.random((n, 3)))
        for n, kind in shapes
    ]
    places = st.integers(0, sum(n for n, _ in shapes) - 1)
    rows = np.array(data.draw(st.lists(places)), int)
    for joined in (Prediction.join(parts, rows), Prediction.join(parts).take(rows)):
        for name in ("values", "probabilities"):
            whole = np.concatenate([getattr(part, name) for part in parts])
            assert np.array_equal(getattr(joined, name), whole[rows])


def test_the_baseline_of_a_slice_is_still_known_to_be_exact(project):
    study = labelled_study(project.folder, 120, 3)
    table = pd.read_csv(project.folder / "d.csv")
    project.write("d.csv", table.assign(site=table.id % 2))
    study.write_text(study.read_text().replace("task =", 'slices = ["site"], task ='))
    (by_site,) = project.dataset(study).models["baseline"].slices
    assert [(part.low, part.high) for part in by_site.slices] == [(1 / 3, 1 / 3)] * 2


def test_a_card_takes_work_only_for_its_own_pairs(project):
    """Each card lists its rivals, so the cards together grow with the pairs, and no faster."""

    def work(models):
        (view,) = dataset_views(project.results(graded_study(project.folder, models, 60)))
        return calls(lambda: [card.sections for card in Chapter(view).cards])

    few, many = work(12), work(36)
    assert many.total() < 6 * few.total()
    # Neither are a card's pairs sought among each other, nor every model's folds put into words.
    assert many["__eq__"] <= 3 * few["__eq__"]
    assert many["_scored"] <= 3 * few["_scored"]
