"""`evalreport build`: loads studies, evaluates them, and renders and writes their site."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from evalreport.analysis.authored import Location, assemble, locate
from evalreport.compiler.audience import Audience
from evalreport.compiler.authored import dead_links, unembedded
from evalreport.compiler.cache import trim
from evalreport.compiler.charts import with_charts
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.history import HistoryFile, HistoryOptions, open_histories
from evalreport.compiler.load import Folder, Paths, load
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.compiler.report import Evaluations, Report
from evalreport.compiler.suite import combine
from evalreport.core.cache import DEFAULT_FOLDER, DEFAULT_MEGABYTES, Cache
from evalreport.core.errors import InputError, Problem
from evalreport.execution.pool import Pool
from evalreport.results import Results
from evalreport.site.index import check_templates
from evalreport.site.writing import SiteChanges, check_site, planned_paths, write_site
from evalreport.study.study import Study


def build(
    paths: Paths,
    output: Folder = "site",
    *,
    jobs: int | None = None,
    cache: Folder | None = DEFAULT_FOLDER,
    cache_size: float = DEFAULT_MEGABYTES,
    prune: bool = False,
    scheduler: str | None = None,
    templates: Folder | None = None,
    history: Folder | None = None,
    label: str | None = None,
    record: bool = True,
    progress: Progress | None = None,
    pool: Pool | None = None,
    on_write: Callable[[SiteChanges], None] = lambda _: None,
) -> list[Results]:
    """Evaluate study files or folders, write their site, and return each study's results.

    Raises `InputError` before any fit if anything is wrong. A model that fails raises nothing: its
    status in the results is "failed". Nor does a gate: see `Results.failed_gates`. A `pool`
    replaces `jobs` and `scheduler`, and is closed afterwards. `on_write` is called with the changes
    to the site's existing files.

    With a `history` folder, pages show the scores over builds. Each study whose numbers changed is
    added to it under `label`, by default its git commit, unless `record` is false.
    """
    options = _history_options(history, label, record)
    root, overrides = Path(output), None if templates is None else Path(templates)
    project_cache = Cache(None if cache is None else Path(cache))
    progress = progress or Progress()
    progress.warnings.extend(check_templates(overrides))
    with pool or Pool(jobs, scheduler) as pool:
        render = Renderer(pool, project_cache, overrides)
        loaded = load(paths, project_cache, progress, render.head_start)
        evaluations = [evaluation for datasets in loaded for evaluation in datasets]
        planned = [path for datasets in loaded for path in _paths(datasets[0].study)]
        check_site(root, planned, files_read(evaluations))
        histories = open_histories(options, loaded, root) if options else []
        to_run = [e.experiment for e in evaluations if e.result is None]
        # Large data needs the memory that another process would take.
        if to_run and not any(experiment.workload.is_large for experiment in to_run):
            render.second_start()
        studies = [
            evaluate(datasets, pool, project_cache, progress, root, past)
            for datasets, past in zip_longest(loaded, histories)
        ]
        progress.tally()
        if isinstance(progress, Audience):
            for path, text in render.first(studies, progress.open_pages()):
                progress.show(path, text)
        built = [(results, render.pages(results)) for results in studies]
        assets = render.assets()
    progress.write()
    reads = files_read(evaluations)
    changes = write_site(root, built, overrides, prune=prune, assets=assets, reads=reads)
    on_write(changes)
    for past in histories:
        past.record(reads, progress)
    for datasets, (_, pages) in zip(loaded, built, strict=True):
        _review(datasets[0].study, pages, changes, progress)
    if render.undrawn:
        progress.remark(
            f"The charts could not be drawn under {render.limit}, so their tables stand in for "
            "them. To add them, build again without the limit and with the same cache."
        )
    for line in (*trim(project_cache, cache_size), *project_cache.warnings()):
        progress.remark(line)
    return studies


def evaluate(
    datasets: Sequence[Evaluation],
    pool: Pool,
    cache: Cache,
    progress: Progress,
    site: Path | None = None,
    history: HistoryFile | None = None,
) -> Results:
    """Evaluates one study. `site` is the output folder, used to fingerprint the study's path."""
    study = datasets[0].study
    location = locate(study.path, site) if site else Location(study.path.name)
    measured = {dataset.name: dataset.run(pool, cache, progress) for dataset in datasets}
    gates = [gate for dataset in datasets for gate in dataset.gates]
    combined = combine(datasets, measured, cache)
    if combined.obstacle:
        progress.remark(f"note: {study.name} has no suite score: {combined.obstacle}")
    results = assemble(study, measured, gates, combined, location, datasets[0].secrets())
    if history:
        results = history.shown_in(results, cache)
    report = Report(results, Evaluations(datasets, pool.jobs, cache.folder))
    return with_charts(report, datasets, cache, progress)


def _history_options(
    folder: Folder | None, label: str | None, record: bool
) -> HistoryOptions | None:
    if folder is not None:
        return HistoryOptions(Path(folder), label, record)
    if label is not None or not record:
        option = "--no-record" if label is None else "--label"
        raise InputError([Problem("", option, "is about a history. Add --history DIR.")])
    return None


def _review(
    study: Study, pages: Mapping[str, str], changes: SiteChanges, progress: Progress
) -> None:
    """Warns of a study that this one replaced, of dead links, and of images on the web."""
    old = changes.replaced.get(study.name)
    if old:
        progress.warnings.append(
            f'{study.path}: it has replaced "{old.title}", a study of the same name from another '
            f"file ({old.provenance.command or 'made in Python'}). To have both in the site, "
            "rename one file."
        )
    progress.warnings.extend(dead_links(study, pages[f"{study.name}/report.html"]))
    for note in unembedded(study):
        progress.remark(f"note: {note}")


def _paths(study: Study) -> list[str]:
    return planned_paths(study.name, {name: study.models(name) for name in study.spec.datasets})
