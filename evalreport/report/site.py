"""Writes a site. A manifest says which files are ours; no other file is ever changed."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from evalreport.errors import InputError, OutputError
from evalreport.report.interactive import render_assets
from evalreport.report.pages import render_index
from evalreport.results import Results, load_results

MANIFEST = ".evalreport-manifest.json"
_Manifest = TypeAdapter(dict[str, list[str]])
# In the manifest, the owner of the files that belong to no study.
_SITE = ""


def write_site(
    root: Path, built: Sequence[tuple[Results, Mapping[str, str]]], templates: Path | None = None
) -> None:
    """Replace the given studies' pages, and keep the site's other studies."""
    try:
        _write(root, built, templates)
    except OSError as error:
        raise OutputError(f"The site could not be written: {error}") from None


def _write(
    root: Path, built: Sequence[tuple[Results, Mapping[str, str]]], templates: Path | None
) -> None:
    old = _manifest(root)
    studies = {results.study: results for results, _ in built}
    files = {
        results.study: {**pages, f"{results.study}/results.json": results.to_json()}
        for results, pages in built
    }
    for name in old.keys() - {_SITE, *studies}:
        with contextlib.suppress(InputError):
            studies[name] = load_results(root / name)
    files[_SITE] = render_index(list(studies.values()), templates) | render_assets()
    ours = {path for paths in old.values() for path in paths}
    for path in (path for owned in files.values() for path in owned):
        if path not in ours and os.path.lexists(root / path):
            raise OutputError(f"{root / path} was not written by evalreport. Move it, or use -o.")
    for owner, owned in files.items():
        for path, text in owned.items():
            _replace(root / path, text)
        for path in set(old.get(owner, ())) - owned.keys():
            (root / path).unlink(missing_ok=True)
    manifest = old | {owner: sorted(owned) for owner, owned in files.items()}
    _replace(root / MANIFEST, _Manifest.dump_json(dict(sorted(manifest.items()))).decode())


def _manifest(root: Path) -> dict[str, list[str]]:
    try:
        return _Manifest.validate_json((root / MANIFEST).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(text.encode())
    draft.replace(path)
