"""The paired bootstrap of one test set (Efron, 1979), for a study that names it."""

from evalreport.inference.influences import of_resamples
from evalreport.inference.methods.method import ONE_FIT, Method
from evalreport.results.scores import MethodInfo

BOOTSTRAP = Method(
    "bootstrap",
    MethodInfo(
        title="Bootstrap of the test rows",
        phrase="the variance over bootstrap samples of the test rows (Efron, 1979)",
        description="The test rows are drawn again at random many times, the same draws for every "
        "model, to see how far a score or a difference moves by chance.",
    ),
    lambda estimate: of_resamples(estimate, estimate.design.seed),
    ONE_FIT,
)
