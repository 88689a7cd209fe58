"""Writes the pages of results that are already known: as a site, or as one file."""

from collections.abc import Collection
from pathlib import Path

from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache
from evalreport.core.outputs import check_file, write_file
from evalreport.execution.pool import Pool
from evalreport.results import Results
from evalreport.site.writing import check_site, planned_paths, write_site

_COMMAND = "save"


def is_one_file(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def save(
    results: Results,
    path: Path,
    reads: Collection[Path],
    pool: Pool,
    cache: Cache,
    progress: Progress,
) -> Path:
    """Writes the one file, or adds the study to a site. Returns the page to open."""
    if is_one_file(path):
        check_file(path, _COMMAND, reads)
    else:
        models = {name: dataset.models for name, dataset in results.datasets.items()}
        check_site(path, planned_paths(results.study, models), reads)
    render = Renderer(pool, cache, None)
    pages = render.pages(results)
    if render.undrawn:
        progress.warn(f"The charts could not be drawn under {render.limit}, so tables stand in.")
    if is_one_file(path):
        write_file(path, _COMMAND, reads, pages[f"{results.study}/report.html"].encode())
        return path
    changes = write_site(path, [(results, pages)], assets=render.assets(), reads=reads)
    progress.warnings.extend(changes.warnings())
    for old in changes.replaced.values():
        progress.warn(
            f'It has replaced "{old.title}", a study of the same name on other data or from '
            "another file. To have both in the site, give one another name."
        )
    return path / results.study / "index.html"
