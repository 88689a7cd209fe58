"""What a topic's `measure` may add to the results. A `str` argument is a model's name."""

from typing import Any

from evalreport.analysis.testset import TestSet, TestSets
from evalreport.core.hooks import Hook
from evalreport.execution.experiment import Experiment
from evalreport.inference.gates import Condition
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.models import ModelResult

# Values for a record of the results, by the names of its fields.
Fields = dict[str, Any]

# Returns fields of both `ModelResult` and `Validation`. Called for each model on every test set.
ON_TEST_SET = Hook[[TestSet, str], Fields]("measure")
# Returns fields of `Curves`. Called wherever a model has ROC curves.
ON_CURVES = Hook[[TestSet, str], Fields]("measure")
# Fields of `ModelResult`, given the test set that ranks the models and the model's scores there.
ON_MODEL = Hook[[TestSet, str, ModelResult], Fields]("measure")
# Returns fields of `DatasetResult`, given the dataset's result with all its models filled in.
ON_DATASET = Hook[[TestSets, DatasetResult], Fields]("measure")
# Returns the outcome of a gate that the topic evaluates, or None for any other gate.
JUDGE_GATE = Hook[[Condition, TestSets], Gate | None]("measure")
# Whether the test rows are so unlike the training rows that a gap in scores shows no overfitting.
IS_SHIFTED = Hook[[Experiment], bool]("measure")
