"""`evalreport diff`: describes what changed between two sites, or two results files."""

from pathlib import Path
from typing import Any

from evalreport import topics
from evalreport.analysis.changes import study_changes
from evalreport.core.errors import InputError, Problem
from evalreport.report import hooks
from evalreport.results import Results, load_results
from evalreport.results.datasets import DatasetResult
from evalreport.site.diff import render_diff

_RESULTS = "results.json"


def diff(old: Path, new: Path) -> str:
    problems: list[Problem] = []
    before, after = _studies(old, problems), _studies(new, problems)
    if problems:
        raise InputError(problems)
    if not _is_site(old) and not _is_site(new):
        (was,), (now,) = before.values(), after.values()
        return render_diff([study_changes(was, now, _of_topics)])
    # When one study is compared with a whole site, the site's other studies are ignored.
    names = before if not _is_site(old) else after if not _is_site(new) else after | before
    return render_diff(
        [study_changes(before.get(name), after.get(name), _of_topics) for name in names]
    )


def _is_site(path: Path) -> bool:
    return path.is_dir() and not (path / _RESULTS).exists()


def _studies(path: Path, problems: list[Problem]) -> dict[str, Results]:
    files = sorted(path.glob(f"*/{_RESULTS}")) if _is_site(path) else [path]
    if not files:
        problems.append(Problem(str(path), "", f"is no site: it holds no STUDY/{_RESULTS}."))
    studies = {}
    for file in files:
        try:
            results = load_results(file)
        except InputError as error:
            problems += error.problems
        else:
            studies[file.parent.name if _is_site(path) else results.study] = results
    return studies


def _of_topics(old: DatasetResult, new: DatasetResult) -> dict[str, Any]:
    return topics.fields(hooks.DIFF_FIELDS, old, new)
