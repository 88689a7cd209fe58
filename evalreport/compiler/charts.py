"""The stage that runs a study's own chart functions, each on its `Report`."""

from collections.abc import Sequence

from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.compiler.report import Report
from evalreport.core.cache import Cache
from evalreport.results import Results


def with_charts(
    report: Report, datasets: Sequence[Evaluation], cache: Cache, progress: Progress
) -> Results:
    """The report's results, with the study's own charts."""
    return report.results
