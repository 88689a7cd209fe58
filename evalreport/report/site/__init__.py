"""Writes a site. Only files that carry our stamp are ever replaced or deleted."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from evalreport.errors import InputError, OutputError
from evalreport.report.site.changes import SiteChanges, from_another_file
from evalreport.report.site.interactive import BUNDLE, render_assets
from evalreport.report.site.ownership import SiteFolder, folded
from evalreport.report.site.pages import render_index
from evalreport.report.site.stamps import is_ours, stamped
from evalreport.report.site.writing import change, locked
from evalreport.report.text import and_more
from evalreport.results import Results, load_results
from evalreport.results.base import BASELINE

_INDEX, _RESULTS = "index.html", "results.json"
_LISTED = 10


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


def check_site(root: Path, paths: Iterable[str]) -> None:
    """Raise `OutputError` if these files or the shared ones cannot be written. Changes nothing."""
    with _explaining(root):
        nearest = next(path for path in (root, *root.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            _refuse([f"{nearest} is not a folder."])
        if nearest == root:
            with locked(root):
                _refuse(SiteFolder(root).obstacles([*paths, _INDEX, BUNDLE]))
        elif not os.access(nearest, os.W_OK | os.X_OK):
            _refuse([f"{nearest} is not writable."])


def write_site(
    root: Path,
    built: Sequence[tuple[Results, Mapping[str, str]]],
    templates: Path | None = None,
    *,
    prune: bool = False,
    assets: Mapping[str, str] | None = None,
) -> SiteChanges:
    """Replace the given studies' pages. The site's other studies stay, unless `prune` is set."""
    texts = dict(render_assets() if assets is None else assets)
    for results, pages in built:
        texts |= {**pages, f"{results.study}/{_RESULTS}": results.to_json()}
    studies = [results for results, _ in built]
    renewed = {folded(path.partition("/")[0]) for path in texts}
    with _explaining(root):
        root.mkdir(parents=True, exist_ok=True)
        with locked(root):
            site = SiteFolder(root)
            folders = [name for name, is_folder in site.entries().items() if is_folder]
            others, spared = _studies(root, [n for n in folders if folded(n) not in renewed])
            if prune:
                kept, pruned = {}, sorted(others)
            else:
                kept, pruned = {name: each for name, each in others.items() if each}, []
                spared |= {name: "is missing." for name in others if name not in kept}
            renewed |= set(map(folded, pruned))
            studies += kept.values()
            texts |= render_index(studies, templates)
            # A page goes in after those that it links to, so a killed build breaks no link.
            order = sorted(texts, key=lambda path: (path.endswith(_INDEX), -path.count("/")))
            files = {path: stamped(path, texts[path]) for path in order}
            swept = [name for name in folders if folded(name) in renewed]
            found = [path for name in swept for path in site.files(name)]
            present = files.keys() & {*found, *site.entries()}
            unchanged = {path for path in present if _holds(root / path, files[path])}
            _refuse(site.obstacles(files, unchanged))
            stale = [path for path in found if path not in files and is_ours(root, path)]
            # The file that marks a folder as a study goes last, so a killed prune can be resumed.
            stale.sort(key=lambda path: path.endswith(f"/{_RESULTS}"))
            altered = [n for n in swept if n not in pruned and f"{n}/{_RESULTS}" not in unchanged]
            replaced = _replaced(root, altered, [results for results, _ in built])
            change(root, {path: files[path] for path in files if path not in unchanged}, stale)
            left = {name: len({*site.files(name)}.difference(stale)) for name in pruned}
    return SiteChanges(sorted(kept), left, dict(sorted(spared.items())), replaced)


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


def _holds(file: Path, content: bytes) -> bool:
    """Whether the file has this content already, with either kind of line end."""
    try:
        if not file.is_file() or file.stat().st_size > 2 * len(content):
            return False
        held = file.read_bytes()
    except OSError:
        return False
    return held == content or held.replace(b"\r\n", b"\n") == content


def _refuse(obstacles: Sequence[str]) -> None:
    if obstacles:
        advice = "Move what is in the way, or choose another folder with -o."
        reasons = " ".join([*obstacles[:_LISTED], *and_more(len(obstacles) - _LISTED), advice])
        raise OutputError(f"The site cannot be written: {reasons}")


@contextlib.contextmanager
def _explaining(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"The site in {root} could not be written: {error}.") from None
