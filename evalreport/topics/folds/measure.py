"""What is known of the folds behind scores from elsewhere."""

from evalreport.analysis import hooks
from evalreport.analysis.testset import TestSets
from evalreport.results.datasets import DatasetResult
from evalreport.results.folds import Folds
from evalreport.tasks.scores import FoldScores


def measure(test_sets: TestSets, result: DatasetResult) -> hooks.Fields:
    dataset = test_sets.ranking.dataset
    task, grades = dataset.task, dataset.metadata.grades
    if not isinstance(task, FoldScores) or grades is None:
        return {}
    runs = {name: model.runs for name, model in grades.models.items() if model.runs > 1}
    return {"folds": Folds(test_share=task.test_share, left_out=grades.left_out, runs=runs)}


PARTS = [hooks.ON_DATASET.answered_by(measure)]
