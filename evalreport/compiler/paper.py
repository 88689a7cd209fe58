"""A study's figures, tables and methods paragraph, as files for a paper."""

import contextlib
import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.cache import Cache
from evalreport.compiler.build import evaluate
from evalreport.compiler.export import Export
from evalreport.compiler.load import choose, load_study
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.errors import OutputError
from evalreport.execution.pool import Pool
from evalreport.files import write_output
from evalreport.report.paper import figures, tables
from evalreport.report.paper.exhibits import Exhibit, exhibits
from evalreport.report.paper.methods import Methods, methods
from evalreport.report.paper.tex_table import tex_table
from evalreport.report.view import dataset_views
from evalreport.results import Results
from evalreport.tasks.labels import guarded


@dataclass(frozen=True)
class Target:
    """A folder, and the formats to write there, as file suffixes."""

    folder: Path
    formats: Sequence[str]


def export_paper(
    study: Path,
    for_figures: Target | None,
    for_tables: Target | None,
    dataset: str | None,
    model: str | None,
    jobs: int | None,
    cache: Path | None,
    progress: Progress,
) -> tuple[Results, list[Path]]:
    """Writes the files, or none if one would replace other work. Also returns the results."""
    for target in filter(None, (for_figures, for_tables)):
        _check_folder(target.folder)
    kept, files = Cache(cache), dict[Path, bytes]()
    evaluations = load_study(study, kept, progress)
    chosen = {evaluation.name for evaluation in choose(evaluations, study, dataset, model)}
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        results = evaluate(evaluations, pool, kept, progress)
        progress.tally()
        views = [view for view in dataset_views(results) if view.name in chosen]
        found = exhibits(results, views, model)
        if for_figures:
            files.update(_figures(for_figures, found, Renderer(pool, kept, None)))
        if for_tables:
            files.update(_tables(for_tables, found, methods(results, views)))
    _write(files, ledger=f".evalreport-export-{results.study}")
    return results, list(files)


def _figures(
    target: Target, found: Sequence[Exhibit], render: Renderer
) -> Iterator[tuple[Path, bytes]]:
    charts = [(each, figures.chart_of(each.figure)) for each in found if each.figure]
    drawn = render.draw(dict.fromkeys(chart for _, chart in charts))
    if render.undrawn:
        raise OutputError(f"The figures cannot be drawn under {render.limit}. Lift the limit.")
    for exhibit, chart in charts:
        svg = figures.standalone(exhibit, drawn[chart].svg)
        for suffix in target.formats:
            yield target.folder / f"{exhibit.name}.{suffix}", figures.converted(svg, suffix)
    yield target.folder / "captions.md", figures.captions(found).encode()


def _csv_table(exhibit: Exhibit) -> str:
    return "".join(Export(([*map(guarded, row)] for row in tables.csv_rows(exhibit)), {}).lines())


def _tables(
    target: Target, found: Sequence[Exhibit], text: Methods
) -> Iterator[tuple[Path, bytes]]:
    writers = {"tex": tex_table, "md": tables.markdown_table, "csv": _csv_table}
    for suffix in target.formats:
        files = {f"{exhibit.name}.{suffix}": writers[suffix](exhibit) for exhibit in found}
        files |= {"methods.tex": text.tex()} if suffix == "tex" else {"methods.md": text.markdown()}
        if suffix == "csv":
            files["notes.md"] = tables.notes(found)
        yield from ((target.folder / name, content.encode()) for name, content in files.items())


def _check_folder(folder: Path) -> None:
    nearest = next(p for p in (folder, *folder.absolute().parents) if p.is_symlink() or p.exists())
    if not nearest.is_dir():
        raise OutputError(f"{folder} cannot be written: {nearest} is not a folder.")


def _entry(path: Path, content: bytes) -> bytes:
    return f"{hashlib.sha256(content).hexdigest()} {path.name}\n".encode()


def _write(files: Mapping[Path, bytes], ledger: str) -> None:
    """Each folder's `ledger` has hashes of what the study wrote there, which may be replaced."""
    try:
        known = {
            folder: set((folder / ledger).read_bytes().splitlines(keepends=True))
            if (folder / ledger).exists()
            else set()
            for folder in {path.parent for path in files}
        }
        for path, content in files.items():
            known[path.parent].add(_entry(path, content))
            if path.is_symlink() or (
                path.exists() and _entry(path, path.read_bytes()) not in known[path.parent]
            ):
                raise OutputError(
                    f"{path} exists, and was edited or is no export of this study. Nothing was "
                    "written. Move it, or choose another folder."
                )
        # The ledger goes first, so that an interrupted export can be run again.
        for folder, entries in known.items():
            folder.mkdir(parents=True, exist_ok=True)
            write_output(folder / ledger, sorted(entries))
    except OSError as error:
        raise OutputError(f"{error.filename} cannot be written: {error.strerror}.") from None
    for path, content in files.items():
        write_output(path, [content])
