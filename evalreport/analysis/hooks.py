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

# Fields of both `ModelResult` and `Validation`. It is asked for each model on every test set.
ON_TEST_SET = Hook[[TestSet, str], Fields]("measure")
# Fields of `Curves`. It is asked wherever a model has ROC curves.
ON_CURVES = Hook[[TestSet, str], Fields]("measure")
# Fields of `ModelResult`, given the test set that ranks the models and the model's scores there.
ON_MODEL = Hook[[TestSet, str, ModelResult], Fields]("measure")
# Fields of `DatasetResult`, given one that has every model's results.
ON_DATASET = Hook[[TestSets, DatasetResult], Fields]("measure")
# The outcome of a gate that is judged on the topic's own evidence, and else None.
JUDGE_GATE = Hook[[Condition, TestSet], Gate | None]("measure")
# Whether the test rows are so unlike the training rows that a gap in scores shows no overfitting.
IS_SHIFTED = Hook[[Experiment], bool]("measure")
