"""What pages, the terminal and `diff` say of scores by fold."""

import re

import numpy as np
import pandas as pd
import pytest

from evalreport.analysis.changes import study_changes
from evalreport.report.summary import summary
from evalreport.results.untestable import NO_TEST_SHARE, ONE_SCORE
from evalreport.site.diff import render_diff
from evalreport.site.pages import MOST_CHARTED_BY_FOLD, render_study

BY_FOLD = 'fold = "fold", test_share = 0.2'


def results_of(project, keys, datasets=1, gain=0.0):
    scores = np.random.default_rng(0).normal(0.8, 0.03, (5, 2)) + np.outer(range(5), [gain, 0])
    project.write("s.csv", pd.DataFrame(scores, columns=["a", "b"]).reset_index(names="fold"))
    lines = [f'datasets.d{n} = {{ task = "scores", {keys} }}' for n in range(datasets)]
    lines += [f'models.{m}.scores = {{ path = "s.csv", column = "{m}" }}' for m in "ab"]
    return project.results("\n".join(lines))


def words(results, path):
    html = render_study(results, lambda charts: {})[f"study/{path}"]
    return re.sub("<[^>]+>", " ", html.partition("<main")[2].partition('id="provenance"')[0])


@pytest.mark.parametrize("keys", [BY_FOLD, 'fold = "fold"', "where = { fold = 0 }"])
def test_nothing_speaks_of_items(project, keys):
    results = results_of(project, keys)
    texts = [words(results, "index.html"), words(results, "d0/a.html"), *summary(results)]
    assert not re.search(r"(?i)\bitems?\b|test rows", " ".join(texts))
    assert results.datasets["d0"].items is None


@pytest.mark.parametrize(
    ("keys", "reason"), [('fold = "fold"', NO_TEST_SHARE), ("where = { fold = 0 }", ONE_SCORE)]
)
def test_a_page_says_once_why_it_has_no_verdict(project, keys, reason):
    page = words(results_of(project, keys), "index.html").replace("&#39;", "'")
    assert page.count(reason) == 1
    assert not re.search("95%|Could be best|nconclusive", page)


def test_an_open_pair_is_not_promised_an_answer_from_more_folds(project):
    (pair,) = results_of(project, BY_FOLD).datasets["d0"].comparisons
    assert (pair.next_step.unit, pair.next_step.needed) == ("folds", None)


def test_many_datasets_have_tables_in_place_of_their_charts(project):
    def charts(datasets):
        asked = []
        results = results_of(project, BY_FOLD, datasets)
        pages = render_study(results, lambda charts: asked.extend(charts) or {})
        assert "At most behind" in pages["study/d0/index.html"]
        return len(asked)

    assert charts(MOST_CHARTED_BY_FOLD + 1) < MOST_CHARTED_BY_FOLD < charts(MOST_CHARTED_BY_FOLD)


def test_diff_pairs_two_builds_by_the_corrected_t(project):
    old, new = (results_of(project, BY_FOLD, gain=gain) for gain in (0, 0.01))
    study = study_changes(old, new)
    (score,) = study.datasets[0].scores
    # The gains are 0 to 0.04, and Student's quantile for 4 degrees of freedom is 2.776.
    reach = 2.776 * np.std(np.arange(5) / 100, ddof=1) * (1 / 5 + 1 / 4) ** 0.5
    assert score.at(0.95) == pytest.approx((0.02 - reach, 0.02 + reach), abs=1e-4)
    assert "Paired on the same folds" in render_diff([study])
