"""The warnings that estimators gave."""

import re
from collections import Counter

from evalreport.analysis.checks.check import Found, note, warning
from evalreport.analysis.checks.models import Evaluated, model_check
from evalreport.core.errors import foreign
from evalreport.results.wording import count

_MOST_WARNINGS = 5
_HARMLESS = ("FutureWarning", "DeprecationWarning", "PendingDeprecationWarning")


@model_check("fit-warning")
def fit_warning(evaluated: Evaluated) -> Found:
    if evaluated.model.learner.given(evaluated.experiment.outer[0]):
        return None
    scored, others = evaluated.run.outer.results, evaluated.run.curve_results
    trials = [text for trial in evaluated.run.trials for text in trial.warnings]
    # Warnings that differ only in their numbers or strings are one warning.
    first: dict[str, str] = {}

    def kinds(*texts: str) -> list[str]:
        return [
            first.setdefault(re.sub(r"\d[\d.e+-]*|\B'.*?'\B", "0", text), text) for text in texts
        ]

    in_scored = Counter(kind for fit in scored for kind in dict.fromkeys(kinds(*fit.warnings)))
    elsewhere = kinds(*trials, *(text for fit in others for text in fit.warnings))
    found = []
    for text in [*dict.fromkeys([*in_scored, *elsewhere])][:_MOST_WARNINGS]:
        said = foreign(" ".join(text.split("\n\n")[0].split()).rstrip("."))
        if fits := in_scored[text]:
            remark = note if text.startswith(_HARMLESS) else warning
            found.append(remark(f"{fits:,} of {count(len(scored), 'scored fit')} gave {said}."))
        else:
            found.append(note(f"Only fits of the search or the learning curve gave {said}."))
    return found
