"""Writes a site. Only files that carry our stamp are ever replaced or deleted."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from evalreport.core.errors import InputError
from evalreport.core.files import folded
from evalreport.core.outputs import outputs_in
from evalreport.core.outputs.stamps import is_ours, stamped, was_stamped
from evalreport.results import Results, load_results
from evalreport.results.base import BASELINE
from evalreport.site.interactive import BUNDLE, render_assets
from evalreport.site.pages import render_index
from evalreport.site.replacing import SiteChanges, from_another_file

_INDEX, _RESULTS = "index.html", "results.json"


def planned_paths(study: str, models: Mapping[str, Iterable[str]]) -> list[str]:
    """The files that a study will have, given the models of each dataset."""
    cards = [
        f"{dataset}/{model}{suffix}"
        for dataset, names in models.items()
        for model in dict.fromkeys([*names, BASELINE])
        for suffix in (".html", ".md")
    ]
    datasets = [f"{dataset}/{_INDEX}" for dataset in models if len(models) > 1]
    return [f"{study}/{path}" for path in (_INDEX, "report.html", _RESULTS, *datasets, *cards)]


def check_site(root: Path, paths: Iterable[str], reads: Iterable[Path] = ()) -> None:
    """Raise `OutputError` if these files or the shared ones cannot be written. Changes nothing."""
    with outputs_in(root, reads) as site:
        site.check([*paths, _INDEX, BUNDLE])


def write_site(
    root: Path,
    built: Sequence[tuple[Results, Mapping[str, str]]],
    templates: Path | None = None,
    *,
    prune: bool = False,
    drop: Collection[str] = (),
    assets: Mapping[str, str] | None = None,
    reads: Iterable[Path] = (),
) -> SiteChanges:
    """Replace the given studies' pages. Others stay, but for those to `drop`, or all to `prune`."""
    texts = dict(render_assets() if assets is None else assets)
    for results, pages in built:
        texts |= {**pages, f"{results.study}/{_RESULTS}": results.to_json()}
    studies = [results for results, _ in built]
    renewed = {folded(path.partition("/")[0]) for path in texts}
    with outputs_in(root, reads) as site:
        folders = [name for name, is_folder in site.entries().items() if is_folder]
        others, spared = _studies(root, [n for n in folders if folded(n) not in renewed])
        pruned = sorted(name for name in others if prune or name in drop)
        kept = {name: old for name, old in others.items() if old and name not in pruned}
        spared |= dict.fromkeys(others.keys() - {*kept, *pruned}, "is missing.")
        texts |= render_index([*studies, *kept.values()], templates)
        # A page goes in after those that it links to, so a killed build breaks no link.
        order = sorted(texts, key=lambda path: (path.endswith(_INDEX), -path.count("/")))
        files = {path: stamped(path, texts[path]) for path in order}
        rebuilt = [name for name in folders if folded(name) in renewed]
        same = [path for path in files if path.endswith(_RESULTS) and site.holds(path, files[path])]
        replaced = _replaced(root, [n for n in rebuilt if f"{n}/{_RESULTS}" not in same], studies)
        stale = [path for name in (*rebuilt, *pruned) for path in site.files(name)]
        # The file that marks a folder as a study goes last, so a killed prune can be resumed.
        stale = sorted({*stale} - texts.keys(), key=lambda p: (p.endswith(f"/{_RESULTS}"), p))
        deleted = site.write(files, stale)
        left = sorted({*stale}.difference(deleted))
        counts = Counter(path.partition("/")[0] for path in left)
        old_pages = [p for p in left if p.partition("/")[0] in rebuilt and was_stamped(root / p)]
    return SiteChanges(
        kept=sorted(kept),
        pruned={name: counts[name] for name in pruned},
        spared=dict(sorted(spared.items())),
        replaced=replaced,
        left=old_pages,
    )


def _replaced(root: Path, folders: Iterable[str], built: Iterable[Results]) -> dict[str, Results]:
    """What these folders hold from another file than the study that is to take their place."""
    held = {folded(name): old for name, old in _studies(root, folders)[0].items()}
    return {
        new.study: old
        for new in built
        if (old := held.get(folded(new.study))) and from_another_file(old, new)
    }


def _studies(
    root: Path, folders: Iterable[str]
) -> tuple[dict[str, Results | None], dict[str, str]]:
    """The results of each folder that holds one of our studies, or None if they were deleted.

    A folder whose results.json cannot be read is never pruned. These come second, with the reason.
    """
    found: dict[str, Results | None] = {}
    unread: dict[str, str] = {}
    for name in folders:
        if is_ours(root, f"{name}/{_RESULTS}") or is_ours(root, f"{name}/{_INDEX}"):
            file = root / name / _RESULTS
            if not os.path.lexists(file):
                found[name] = None
            elif not file.is_file():
                unread[name] = "is not a file."
            else:
                try:
                    if (results := load_results(file)).study == name:
                        found[name] = results
                    else:
                        unread[name] = f'is that of "{results.study}".'
                except InputError as error:
                    unread[name] = error.problems[0].message
    return found, unread
