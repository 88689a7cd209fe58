"""Finds the models whose scores are void (invalid, as from leakage), without building a report."""

from collections.abc import Mapping, Sequence

from evalreport.analysis.copies import needs_predictions, with_copies_judged
from evalreport.analysis.testset import make_test_sets
from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.findings import data_findings
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.pool import Pool
from evalreport.results.base import BASELINE
from evalreport.results.findings import Void, muting, void_text, voids_of


def find_voids(
    evaluation: Evaluation, models: Sequence[str], pool: Pool, cache: Cache, progress: Progress
) -> Mapping[str, list[Void]]:
    """Returns the reasons why each model's scores are void, if any.

    Fits the models only if their predictions are needed to judge duplicate rows across a split.
    """
    whole = evaluation.experiment
    findings = muting(data_findings(whole)[0], evaluation.study.spec.mute)
    if any(needs_predictions(finding) and not finding.muted for finding in findings):
        members = [member for model in models for member in whole.models[model].members]
        runs = evaluation.runs([*models, *members, BASELINE], pool, cache, progress)
        findings = with_copies_judged(findings, *make_test_sets(whole, runs))
    return {model: voids_of(model, findings) for model in models}


def void_warning(model: str, void: Sequence[Void], consequence: str) -> str:
    codes = ", ".join(dict.fromkeys(reason.code for reason in void))
    return (
        f"The scores of {model} are void, since it {void_text(void)}, so {consequence}. [{codes}]"
    )
