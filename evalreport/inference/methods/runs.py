"""The methods for a model that was trained several times, which add the spread between its runs."""

from dataclasses import replace

from evalreport.inference.methods import exact, influence
from evalreport.inference.methods.delong import DELONG
from evalreport.inference.methods.method import Method

_DESCRIPTION = (
    "A model with several runs has the mean of their scores. Their spread is added, less the part "
    "that the test rows explain. Few runs say little of it, and so give a wide interval."
)


def over_runs(method: Method) -> Method:
    """The method that takes this one's place for a mean of runs.

    It keeps the `measure`, so that its influences can be subtracted from a single run's. It
    keeps the `phrase` too, since a paper says once that the spread between runs was added.
    """
    is_for_one_fit = method in (exact.WILSON, exact.MCNEMAR, DELONG)
    like = influence.TEST_ROWS if is_for_one_fit else method
    wording = like.wording
    changes = {
        "title": f"{wording.title}, and runs",
        "description": f"{wording.description} {_DESCRIPTION}",
        "own": True,
    }
    wording = wording.model_copy(update=changes)
    return replace(like, key=f"{like.key}_runs", wording=wording, measure=method.measure, scope="")
