"""The hooks by which a topic's `section`, `diff` or `builds` module adds to the shared sections.

A topic's own sections need no hook. A `str` argument is a model's name, unless noted.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalreport.core.cache import Cache
from evalreport.core.hooks import Hook
from evalreport.report.blocks import Blocks
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.builds import StoredBuild
from evalreport.results.changes import DatasetChanges, StudyChanges
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult

Sentences = Iterable[str]

# Facts under a dataset's conclusion.
DATASET_FACTS = Hook[[DatasetView], Blocks]("section")
# Folded blocks under the suite's leaderboard. The view is of the suite.
UNDER_SUITE = Hook[[DatasetView], Blocks]("section")
# Blocks shown directly under the score on a model's card.
BESIDE_SCORE = Hook[[DatasetView, str], Blocks]("section")
# Sentences on what the intervals describe, if that is not a model's performance on new rows.
INTERVAL_SCOPE = Hook[[DatasetView], Sentences]("section")
# Blocks under the scores on a cohort, for every model and for one.
COHORT_OF_DATASET = Hook[[DatasetView, TestSetView], Blocks]("section")
COHORT_OF_MODEL = Hook[[DatasetView, str, TestSetView], Blocks]("section")
# Each parameter that was tuned, with its refitted value as text, or None if there was no search.
TUNED_PARAMETERS = Hook[[ModelResult], Mapping[str, str] | None]("section")
# Whether any model's grade on an item combines several samples or runs.
GRADED_REPEATEDLY = Hook[[DatasetView], bool]("section")

# Sentences for the methods paragraph: at its start, after the models, on one model's tuning, and at
# its end. The `str` of METHODS_OF_TUNING is the model's label.
METHODS_OF_DATA = Hook[[DatasetView], Sentences]("section")
METHODS_OF_MODELS = Hook[[DatasetView], Sentences]("section")
METHODS_OF_TUNING = Hook[[DatasetView, str, ModelResult], Sentences]("section")
METHODS_OF_EVIDENCE = Hook[[DatasetView], Sentences]("section")

# Fields of `DatasetChanges`, from an old and a new build on the same data and splits.
DIFF_FIELDS = Hook[[DatasetResult, DatasetResult], dict[str, Any]]("diff")
# Markdown under a dataset's changed scores, and at the end of the diff.
DIFF_SUMMARY = Hook[[DatasetChanges], str]("diff")
DIFF_APPENDIX = Hook[[Sequence[StudyChanges]], Iterable[str]]("diff")

# By dataset, fields of `DatasetResult`, from a study's builds: oldest first, the present one last.
# A build that is not recorded has no `id`.
OVER_BUILDS = Hook[[Sequence[StoredBuild], Cache], dict[str, dict[str, Any]]]("builds")
