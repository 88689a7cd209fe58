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
from evalreport.compiler.history import HistoryOptions, open_histories
from evalreport.compiler.load import choose, load_study
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, OutputError, Refused
from evalreport.core.files import folded
from evalreport.core.outputs import Outputs, outputs_in
from evalreport.core.outputs.manifest import PREFIX, Manifest, read_entries
from evalreport.execution.pool import Pool
from evalreport.report.gfm import one_line
from evalreport.report.view import DatasetView, dataset_views
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.wording import joined
from evalreport.site.paper import figures, selection, tables
from evalreport.site.paper.exhibits import Exhibit, exhibits
from evalreport.site.paper.selection import Selection
from evalreport.site.paper.tex_table import tex_table
from evalreport.site.paper.texts import texts
from evalreport.tasks.labels import guarded

_MANIFEST = f"{PREFIX}export-"
# The stems of the exported files that do not belong to one figure or table.
_TEXTS = ("captions", "methods", "notes")


@dataclass(frozen=True)
class Destination:
    """A folder, and the formats to write there, as file suffixes."""

    folder: Path
    formats: Sequence[str]


@dataclass(frozen=True)
class Request:
    """What to export: the usual exhibits, those that `names` match, or `everything`.

    A `dataset` or `model` narrows the choice. A name may be a shell pattern. With the folder of a
    `history`, the scores over builds are an exhibit too.
    """

    dataset: str | None = None
    model: str | None = None
    names: Sequence[str] = ()
    everything: bool = False
    history: Path | None = None


@dataclass(frozen=True)
class _Evaluated:
    """A study's results, with the views of the datasets that a request covers."""

    results: Results
    views: Sequence[DatasetView]
    reads: Collection[Path]


def _evaluate(
    study: Path, request: Request, pool: Pool, cache: Cache, progress: Progress
) -> _Evaluated:
    evaluations = load_study(study, cache, progress)
    chosen = {e.name for e in choose(evaluations, study, request.dataset, request.model)}
    history = None
    if request.history:
        options = HistoryOptions(request.history, None, record=False)
        (history,) = open_histories(options, [evaluations], Path("site"))
    results = evaluate(evaluations, pool, cache, progress, history=history)
    progress.tally()
    views = [view for view in dataset_views(results) if view.name in chosen]
    return _Evaluated(results, views, files_read(evaluations))


def list_exhibits(
    study: Path, request: Request, jobs: int | None, cache: Path | None, progress: Progress
) -> tuple[Results, list[str]]:
    """Evaluates the study. Returns its results, and a line for each exhibit under a heading."""
    fit_cache = Cache(cache)
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        evaluated = _evaluate(study, request, pool, fit_cache, progress)
    progress.warnings.extend(fit_cache.warnings())
    available = exhibits(evaluated.results, evaluated.views, request.model)
    default = selection.usual(available, evaluated.views, request.model)
    rows = [("Name", "Kind", "Default", "Title")]
    for exhibit in available:
        is_usual = exhibit.name in default.figures or exhibit.name in default.tables
        kind = "figure" if exhibit.figure else "table"
        rows.append((exhibit.name, kind, "yes" if is_usual else "", one_line(exhibit.title)))
    width = max(len(name) for name, *_ in rows)
    lines = [f"{name:{width}}  {kind:6}  {usual:7}  {title}" for name, kind, usual, title in rows]
    return evaluated.results, lines


def export_paper(
    study: Path,
    for_figures: Destination | None,
    for_tables: Destination | None,
    request: Request,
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
    with Pool(jobs) as pool, contextlib.redirect_stdout(sys.stderr):
        evaluated = _evaluate(study, request, pool, fit_cache, progress)
        results, views = evaluated.results, evaluated.views
        datasets = _datasets_to_show(study, views, request, targets)
        available = exhibits(results, views, request.model, datasets)
        wanted = _select(study, evaluated, available, request, tables=for_tables is not None)
        known = available + ([] if request.model else exhibits(results, views, BASELINE, datasets))
        charted = [exhibit for exhibit in known if exhibit.figure]
        if for_figures:
            shown = _to_write(study, for_figures, charted, wanted.figures)
            files.update(_figures(for_figures, shown, Renderer(pool, fit_cache, None)))
        if for_tables:
            shown = _to_write(study, for_tables, known, wanted.tables)
            files.update(_tables(for_tables, shown, results, views))
    progress.warnings.extend(fit_cache.warnings())
    # Delete no stale files after a partial export or a failure: they may still be wanted.
    to_prune = (
        [] if request.dataset or request.model or request.names or _failed(results) else targets
    )
    current = _possible_files(for_figures, charted) | _possible_files(for_tables, known)
    current |= {file.name for file in files}
    _write(study, files, to_prune, current, evaluated.reads, progress)
    return results, list(files)


def _datasets_to_show(
    study: Path, views: Sequence[DatasetView], request: Request, targets: Sequence[Destination]
) -> list[str]:
    """The datasets whose own exhibits may be wanted, or were left by an earlier export.

    Of many datasets there are usually none, and making them all would take most of the time.
    """
    names = [view.name for view in views]
    if len(views) <= selection.FEW_DATASETS or request.everything or request.names or request.model:
        return names
    manifests = (target.folder / (_MANIFEST + study.stem) for target in targets)
    earlier = [file for manifest in manifests for file in read_entries(manifest)]
    return [name for name in names if any(file.startswith(f"{name}_") for file in earlier)]


def _possible_files(target: Destination | None, known: Sequence[Exhibit]) -> set[str]:
    """The names of the files that the study can still have in these formats."""
    stems = [*(exhibit.name for exhibit in known), *_TEXTS]
    return {f"{stem}.{suffix}" for stem in stems for suffix in target.formats} if target else set()


def _failed(results: Results) -> list[str]:
    """DATASET/MODEL for each model that failed, and charts.NAME for each of the study's charts."""
    charts = [f"charts.{name}" for name, chart in results.charts.items() if chart.error]
    return charts + [
        f"{dataset}/{name}"
        for dataset, result in results.datasets.items()
        for name, model in result.models.items()
        if model.status == "failed"
    ]


def _select(
    study: Path,
    evaluated: _Evaluated,
    available: Sequence[Exhibit],
    request: Request,
    *,
    tables: bool,
) -> Selection:
    if request.everything:
        return Selection.of(available)
    if not request.names:
        return selection.usual(available, evaluated.views, request.model)
    try:
        return selection.named(available, request.names, tables=tables)
    except Refused as refusal:
        failed = _failed(evaluated.results)
        if failed:
            refusal.message += f" Some may be missing, since {joined(failed, 'models')} failed."
        raise InputError([refusal.problem(study)]) from None


def _to_write(
    study: Path, target: Destination, known: Sequence[Exhibit], wanted: Collection[str]
) -> list[Exhibit]:
    """The wanted exhibits, and those that an earlier export left in the folder.

    A paper may be using those, and would otherwise keep their old numbers without a word.
    """
    listed = map(Path, read_entries(target.folder / (_MANIFEST + study.stem)))
    earlier = {
        file.stem
        for file in listed
        if file.suffix[1:] in target.formats and os.path.exists(target.folder / file)
    }
    return [exhibit for exhibit in known if exhibit.name in wanted or exhibit.name in earlier]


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
    target: Destination, shown: Sequence[Exhibit], results: Results, views: Sequence[DatasetView]
) -> Iterator[tuple[Path, bytes]]:
    writers = {"tex": tex_table, "md": tables.markdown_table, "csv": _csv_table}
    for suffix in target.formats:
        files = {f"{exhibit.name}.{suffix}": writers[suffix](exhibit) for exhibit in shown}
        files |= texts(results, views, in_tex=suffix == "tex")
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
                if Path(name).suffix[1:] in formats and name not in current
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
