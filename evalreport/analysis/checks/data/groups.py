"""Checks that the study's groups keep a model from meeting its training subjects again."""

import numpy as np
import pandas as pd

from evalreport.analysis.checks.check import Found, Remark, voiding
from evalreport.analysis.checks.data import data_check
from evalreport.data.copies import MANY_COPIES
from evalreport.data.dataset import Dataset
from evalreport.data.parsing.identifiers import names_individuals
from evalreport.execution.experiment import Experiment
from evalreport.resampling.planning import shared_subjects, target_clusters
from evalreport.results.wording import percent, quoted
from evalreport.tasks.labels import match


@data_check("shared-groups")
def shared_groups(experiment: Experiment) -> Found:
    dataset = experiment.dataset
    if not dataset.group_names or not experiment.learning or experiment.splitter.in_time:
        return None
    found = [
        voiding(
            f"The groups do not keep {quoted(name)} together: {percent(share)} of the test rows "
            "share theirs with a training row, and such rows tend to have the same target. If the "
            "model will be used on new ones, name that column in group; if not, mute this finding.",
            _voids(experiment) if names_individuals(name) else {},
            [name],
        )
        for name, share in shared_subjects(experiment.splitter)
    ]
    externals = (_met_again(experiment, external) for external in dataset.externals.values())
    return [*found, *filter(None, externals)]


def _met_again(experiment: Experiment, external: Dataset) -> Remark | None:
    """Two sites may both number their patients from 1, so the targets must agree too."""
    dataset, refit = experiment.dataset, experiment.refit
    ours, theirs = dataset.group_names, external.group_names
    if not (ours and theirs and refit):
        return None
    codes = match(theirs.categories or (), ours.categories or ())[theirs.values]
    # One row of each shared group from either side.
    _, here, there = np.intersect1d(ours.values[refit.train], codes, return_indices=True)
    share = float(pd.Series(codes).isin(codes[there]).mean())
    targets = np.concatenate([dataset.y[refit.train[here]], external.y[there]])
    if share < MANY_COPIES or not target_clusters(dataset.task, targets, np.tile(there, 2)):
        return None
    text = (
        f"{percent(share)} of the rows of {external.title} are of groups that the training rows "
        "have too, with like targets, so a model can score well by recognising them. Remove those "
        "groups from one of the files."
    )
    return voiding(text, _voids(experiment))


def _voids(experiment: Experiment) -> dict[str, str]:
    return dict.fromkeys(experiment.learning, "was tested on subjects that it was trained on")
