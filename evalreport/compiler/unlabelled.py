"""Advice for test rows that have no target: they are for `fit` and `predict`, not for a study."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from evalreport.data.io.sources import Unlabelled
from evalreport.study.study import Study


@contextmanager
def pointing_to_predict(study: Study, dataset: str, external: str | None = None) -> Iterator[None]:
    """Adds to an `Unlabelled` the commands that predict an external set's file, or `test_path`."""
    try:
        yield
    except Unlabelled as refusal:
        spec = study.spec.datasets[dataset]
        file = spec.external[external].path if external else spec.test_path
        refusal.message += f" Remove {'this external set' if external else 'test_path'}."
        model = next((name for name in study.models(dataset) if not study.untrained(name)), None)
        if model and not study.has_file:
            refusal.message += f' Then, to predict its rows, call report.fit("{model}").predict.'
        elif model and file:
            saved, rows = f"{model}.joblib", (study.path.parent / file).as_posix()
            fit = ["evalreport", "fit", study.path.as_posix(), "--model", model]
            fit += ["--dataset", dataset] if len(study.spec.datasets) > 1 else []
            predict = ["evalreport", "predict", saved, rows, "-o", "predictions.csv"]
            refusal.message += (
                f" Then, to predict its rows, run `{shlex.join([*fit, '-o', saved])}` and "
                f"`{shlex.join(predict)}`."
            )
        raise
