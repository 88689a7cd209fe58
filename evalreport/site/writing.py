"""Writes a site. Only files that carry our stamp are ever replaced or deleted."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.core.errors import InputError
from evalreport.core.files import folded
from evalreport.core.outputs import outputs_in
from evalreport.core.outputs.stamps import is_ours, stamped, was_stamped
from evalreport.results import Results, load_results
from evalreport.results.base import BASELINE
from evalreport.results.wording import count
from evalreport.site.index import render_index
from evalreport.site.interactive import BUNDLE, render_assets

_INDEX, _RESULTS = "index.html", "results.json"


@dataclass(frozen=True)
class SiteChanges:
    """What a build did to the studies that the site held already, by their names."""

    kept: Sequence[str]
    # The number of other people's files that are left in each pruned study's folder.
    pruned: Mapping[str, int]
    # By folder: why its results.json is unusable. Such a study is neither indexed nor pruned.
    spared: Mapping[str, str]
    # The old results of each study that was overwritten by one from a different study file.
    replaced: Mapping[str, Results]
    # Stale pages of rebuilt studies that were not deleted, because they are edited or in use.
    left: Sequence[str]

    def lines(self) -> Iterator[str]:
        if self.kept:
            yield f"Kept from earlier builds: {', '.join(self.kept)}."
        yield from self.warnings()

    def warnings(self) -> Iterator[str]:
        """The lines that even a quiet build prints."""
        if self.pruned:
            names = (
                f"{name} (but for {count(left, 'file')} of yours)" if left else name
                for name, left in self.pruned.items()
            )
            yield f"Pruned: {', '.join(names)}."
        for name, reason in self.spared.items():
            yield f"Spared, and not in the index: {name}. Its results.json {reason}"
        if self.left:
            yield f"Out of date, but left as edited or in use: {', '.join(self.left)}."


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
    """Raises `OutputError` if these files or the shared ones cannot be written. Writes nothing."""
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
    """Writes the built studies' pages.

    Other studies in the site are deleted if they are in `drop`, or if `prune` is set.
    """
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
        # Pages are written before the indexes that link to them, so a killed build breaks no link.
        order = sorted(texts, key=lambda path: (path.endswith(_INDEX), -path.count("/")))
        files = {path: stamped(path, texts[path]) for path in order}
        rebuilt = [name for name in folders if folded(name) in renewed]
        same = [path for path in files if path.endswith(_RESULTS) and site.holds(path, files[path])]
        replaced = _replaced(root, [n for n in rebuilt if f"{n}/{_RESULTS}" not in same], studies)
        stale = [path for name in (*rebuilt, *pruned) for path in site.files(name)]
        # results.json identifies a study's folder and is deleted last, so a killed prune can be
        # resumed.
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
    """The old results in these folders that came from another file than the study now built."""
    held = {folded(name): old for name, old in _studies(root, folders)[0].items()}
    return {
        new.study: old
        for new in built
        if (old := held.get(folded(new.study))) and _from_another_file(old, new)
    }


def _from_another_file(old: Results, new: Results) -> bool:
    """Whether two results come from different study files: their paths and contents both differ.

    Contents include the data's hashes. False if either path is unknown. A study that was made in
    Python has no path, and is known by its data.
    """
    if not (old.provenance.file and new.provenance.file):
        return old.provenance.file != new.provenance.file or _data(old) != _data(new)
    places = {old.provenance.location, new.provenance.location}
    return len(places - {None}) == 2 and _content(old) != _content(new)


def _content(results: Results) -> object:
    return results.provenance.source, results.provenance.included, _data(results)


def _data(results: Results) -> list[str]:
    return [dataset.data_hash for dataset in results.datasets.values()]


def _studies(
    root: Path, folders: Iterable[str]
) -> tuple[dict[str, Results | None], dict[str, str]]:
    """Reads the results.json in each of these folders that holds a study of ours.

    Returns {folder: results, or None if the file is missing} and {folder: why it is unreadable}.
    """
    studies: dict[str, Results | None] = {}
    unread: dict[str, str] = {}
    for name in folders:
        if is_ours(root, f"{name}/{_RESULTS}") or is_ours(root, f"{name}/{_INDEX}"):
            file = root / name / _RESULTS
            if not os.path.lexists(file):
                studies[name] = None
            elif not file.is_file():
                unread[name] = "is not a file."
            else:
                try:
                    results = load_results(file)
                    if results.study == name:
                        studies[name] = results
                    else:
                        unread[name] = f'is that of "{results.study}".'
                except InputError as error:
                    unread[name] = error.problems[0].message
    return studies, unread
