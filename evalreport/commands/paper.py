"""A study's figures, tables and methods paragraph, as files for a paper."""

import contextlib
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.analysis.authored import locate
from evalreport.commands.export import Export
from evalreport.compiler.build import evaluate
from evalreport.compiler.evaluation import files_read
from evalreport.compiler.load import choose, load_study
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache
from evalreport.core.errors import OutputError
from evalreport.core.files import folded
from evalreport.core.outputs import Outputs, outputs_in
from evalreport.core.outputs.manifest import PREFIX, Manifest, read_entries
from evalreport.execution.pool import Pool
from evalreport.report.view import dataset_views
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.wording import joined
from evalreport.site.methods.paragraph import Methods, methods
from evalreport.site.paper import figures, tables
from evalreport.site.paper.exhibits import Exhibit, exhibits
from evalreport.site.paper.tex_table import tex_table
from evalreport.tasks.labels import guarded

_MANIFEST = f"{PREFIX}export-"
# The stems of the exported files that do not belong to one figure or table.
_TEXTS = ("captions", "methods", "notes")


@dataclass(frozen=True)
class Destination:
    """A folder, and the formats to write there, as file suffixes."""

    folder: Path
    formats: Sequence[str]


def export_paper(
    study: Path,
    for_figures: Destination | None,
    for_tables: Destination | None,
    dataset: str | None,
    model: str | None,
    jobs: int | None,
    cache: Path | None,
    progress: Progress,
) -> tuple[Results, list[Path]]:
    """Evaluates the study and exports its figures and tables. Returns the results and paths.

    Raises, and writes nothing, if a file in the way is not evalreport's to overwrite.
    """
    targets = [target for target in (for_figures, for_tables) if target]
    _check_folders(targets)
    fit_cache, files = Cache(cache), dict[Path, bytes]()
    evaluations = load_study(study, fit_cache, progress)
    chosen = {evaluation.name for evaluation in choose(evaluations, study, dataset, model)}
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        results = evaluate(evaluations, pool, fit_cache, progress)
        progress.tally()
        views = [view for view in dataset_views(results) if view.name in chosen]
        shown = exhibits(results, views, model)
        if for_figures:
            files.update(_figures(for_figures, shown, Renderer(pool, fit_cache, None)))
        if for_tables:
            files.update(_tables(for_tables, shown, methods(results, views)))
    progress.warnings.extend(fit_cache.warnings())
    # Delete no stale files after a partial export or a failed model: they may still be wanted.
    failed = any(m.status == "failed" for d in results.datasets.values() for m in d.models.values())
    to_prune = [] if dataset or model or failed else targets
    current = {exhibit.name for exhibit in (*shown, *exhibits(results, views, BASELINE))}
    _write(study, files, to_prune, {*current, *_TEXTS}, files_read(evaluations), progress)
    return results, list(files)


def _figures(
    target: Destination, shown: Sequence[Exhibit], render: Renderer
) -> Iterator[tuple[Path, bytes]]:
    charts = [(exhibit, figures.chart_of(exhibit.figure)) for exhibit in shown if exhibit.figure]
    drawn = render.draw(dict.fromkeys(chart for _, chart in charts))
    if render.undrawn:
        raise OutputError(f"The figures cannot be drawn under {render.limit}. Lift the limit.")
    for exhibit, chart in charts:
        svg = figures.standalone(exhibit, drawn[chart].svg)
        for suffix in target.formats:
            yield target.folder / f"{exhibit.name}.{suffix}", figures.converted(svg, suffix)
    yield target.folder / "captions.md", figures.captions(shown).encode()


def _csv_table(exhibit: Exhibit) -> str:
    return "".join(Export(([*map(guarded, row)] for row in tables.csv_rows(exhibit)), {}).lines())


def _tables(
    target: Destination, shown: Sequence[Exhibit], text: Methods
) -> Iterator[tuple[Path, bytes]]:
    writers = {"tex": tex_table, "md": tables.markdown_table, "csv": _csv_table}
    for suffix in target.formats:
        files = {f"{exhibit.name}.{suffix}": writers[suffix](exhibit) for exhibit in shown}
        files |= {"methods.tex": text.tex()} if suffix == "tex" else {"methods.md": text.markdown()}
        if suffix == "csv":
            files["notes.md"] = tables.notes(shown)
        yield from ((target.folder / name, content.encode()) for name, content in files.items())


def _check_folders(targets: Sequence[Destination]) -> None:
    for target in targets:
        with outputs_in(target.folder) as outputs:
            # The real file names are not known yet. Any name shows whether the folder is writable.
            outputs.check([_MANIFEST])
    places = {os.path.realpath(target.folder) for target in targets}
    if len({*map(folded, places)}) < len(places):
        raise OutputError("The two folders differ only by case. Spell them alike, or rename one.")


def _write(
    study: Path,
    files: Mapping[Path, bytes],
    to_prune: Sequence[Destination],
    current: Collection[str],
    reads: Collection[Path],
    progress: Progress,
) -> None:
    """Writes the files to their folders. An error in one folder rolls back the other."""
    real = {folder: os.path.realpath(folder) for folder in {file.parent for file in files}}
    with contextlib.ExitStack() as stack:
        # Lock the folders in sorted order, so that concurrent exports cannot deadlock.
        for place, folder in sorted({place: folder for folder, place in real.items()}.items()):
            origin = locate(study, folder).fingerprint or ""
            manifest = Manifest(_MANIFEST + study.stem, "an export of this study", origin)
            outputs = stack.enter_context(outputs_in(folder, reads, manifest))
            new = {file.name: files[file] for file in files if real[file.parent] == place}
            formats = [
                s for target in to_prune if real[target.folder] == place for s in target.formats
            ]
            stale = {
                name
                for name in manifest.entries.keys() & outputs.entries()
                if Path(name).suffix[1:] in formats and Path(name).stem not in current
            }
            for text in _update_folder(outputs, manifest, new, stale):
                progress.warn(f"{folder}: {text}")


def _update_folder(
    outputs: Outputs, manifest: Manifest, files: Mapping[str, bytes], stale: set[str]
) -> Iterator[str]:
    """Writes files, deletes the `stale` ones that no other study lists, and yields warnings."""
    # A copy of a study writes the very same files, and both then list them.
    others = (file for file in outputs.root.glob(f"{_MANIFEST}*") if file.name != manifest.name)
    stale = stale.difference(*map(read_entries, others))
    namesakes = {
        name
        for name, hashes in manifest.entries.items()
        if {*hashes.values()} - {"", manifest.origin} and name in outputs.entries()
    }
    deleted = outputs.write(files, sorted(stale - namesakes))
    if deleted:
        yield f"removed what the study no longer has: {joined(deleted, 'files')}."
    left = sorted(stale - namesakes - {*deleted})
    if left:
        yield f"out of date, but left as edited or in use: {', '.join(left)}."
    for verb, names in (("replaced", namesakes & files.keys()), ("left", namesakes & stale)):
        if names:
            yield (
                f"{verb} what a study of the same name in another place had written: "
                f"{joined(sorted(names), 'files')}."
            )
