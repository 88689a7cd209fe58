"""Builds a site, serves it, and builds again on a change."""

import contextlib
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from evalreport.analysis.authored import locate
from evalreport.commands.serve.events import BuildStarter, BuildStep, EarlyPage, Outcome, Say
from evalreport.commands.serve.notice import Ahead, State, new_version
from evalreport.commands.serve.preview import Preview
from evalreport.commands.serve.watching import Snapshot, Watcher
from evalreport.core.errors import EvalreportError
from evalreport.core.outputs.stamps import is_ours
from evalreport.results import load_results
from evalreport.site.index import check_templates
from evalreport.site.writing import write_site

_RESULTS = "results.json"


class Server:
    """Rebuilds a site when its inputs change, and flags its pages as outdated meanwhile."""

    def __init__(self, watcher: Watcher, builder: BuildStarter, port: int, say: Say) -> None:
        self._watcher, self._builder, self._say = watcher, builder, say
        self._site = ServedSite(watcher.paths, watcher.output, watcher.templates)
        self._last = Outcome(published=False)
        self.preview = Preview(watcher.output, port)

    def run(self, closing: threading.Event) -> None:
        """Runs until it is interrupted, or `closing` is set."""
        with self.preview as preview:
            threading.Thread(target=preview.serve_forever, args=[0.05], daemon=True).start()
            try:
                self._say(f"Serving {self._watcher.output} at {preview.url} until Ctrl-C.")
                while not closing.is_set():
                    self._round(closing)
            finally:
                preview.shutdown()

    def _round(self, closing: threading.Event) -> None:
        """Runs one build, then waits for the next change."""
        watcher = self._watcher
        before = watcher.snapshot(self._last.reads)
        studies = watcher.studies()
        self._drop_all_but(studies)
        version = new_version()
        outcome = self._build(before, version, closing)
        if outcome:
            if outcome.error or not outcome.published:
                # A failed build may have stopped early, so keep watching the previous build's
                # inputs.
                outcome = replace(outcome, reads={**before.reads, **outcome.reads})
            self._last, before = outcome, watcher.after_build(before, outcome)
            # An edit at the very end of the build has already made its results outdated.
            if not watcher.changes(before):
                unwatched = self._site.others(studies)
                # If the build failed, pages that it sent ahead must give way to the site's.
                version = version if outcome.published else new_version()
                published, error = outcome.published, outcome.error
                self.preview.state = State(None, published, error, unwatched, version)
                self._builder.prepare()
                self._say(f"Watching for changes. The site is at {self.preview.url}")
                watcher.wait(before, closing)
            else:
                self._show(version=new_version(), ahead=None)
        if not closing.is_set():
            self._show(step=BuildStep("Waiting for the files to be saved"))
            changed = watcher.settle(before)
            if changed:
                self._say(f"Changed: {_names(changed)}")

    def _build(self, before: Snapshot, version: str, closing: threading.Event) -> Outcome | None:
        """Runs one build, and returns its outcome, or None if an edit or `closing` stopped it."""
        self._show(step=BuildStep("Starting"))
        hear = partial(self._hear, before, version)
        build = self._builder.start(hear, self.preview.open_pages())
        try:
            edits = self._watcher.during_build(before, self._last.written, build.ended, closing)
            if edits:
                self._say("Stopping the build, which an edit has overtaken.")
        finally:
            build.stop()
        return None if edits or closing.is_set() else build.outcome

    def _hear(self, before: Snapshot, version: str, event: BuildStep | EarlyPage) -> None:
        if isinstance(event, BuildStep):
            return self._show(step=event)
        ahead = self.preview.state.ahead
        sent = ahead.pages if ahead and ahead.version == version else {}
        # Not every change stops a build, so each request for the page checks all its inputs.
        read = replace(before, reads={**before.reads, **event.reads})
        pages = {**sent, event.path: event.text}
        self._show(ahead=Ahead(pages, version, lambda: not self._watcher.changes(read)))

    def _drop_all_but(self, studies: Sequence[str]) -> None:
        dropped = self._site.drop_all_but(studies)
        if dropped:
            self._show(version=new_version(), ahead=None)
            self._say(f"Dropped from the site, as no longer watched: {', '.join(dropped)}")
        self._show(unwatched=self._site.others(studies))

    def _show(self, **changes: Any) -> None:
        self.preview.state = replace(self.preview.state, **changes)


def _names(changed: Sequence[Path]) -> str:
    # Omit glob patterns: the matching file that changed is listed too.
    files = [path for path in changed if "*" not in path.name] or changed
    return ", ".join(file.name for file in files[:5]) + (", …" if len(files) > 5 else "")


@dataclass(frozen=True)
class ServedSite:
    """The site at `root`, as `serve` sees it while it watches `paths`."""

    paths: Sequence[Path]
    root: Path
    templates: Path | None

    def others(self, watched: Collection[str]) -> list[str]:
        """The site's studies that are not watched."""
        names = (file.parent.name for file in self.root.glob(f"*/{_RESULTS}"))
        return sorted(
            n for n in names if n not in watched and is_ours(self.root, f"{n}/{_RESULTS}")
        )

    def drop_all_but(self, watched: Collection[str]) -> list[str]:
        """Removes studies built from `paths` that are no longer watched. Returns their names."""
        # Errors are ignored: the next build reports them, and the removal is retried after it.
        with contextlib.suppress(EvalreportError, OSError):
            gone = [*filter(self._came_from_paths, self.others(watched))]
            if gone:
                check_templates(self.templates)
                return [*write_site(self.root, [], self.templates, drop=gone, assets={}).pruned]
        return []

    def _came_from_paths(self, study: str) -> bool:
        with contextlib.suppress(EvalreportError):
            provenance = load_results(self.root / study / _RESULTS).provenance
            files = (file for path in self.paths for file in (path, path / provenance.file))
            return any(locate(file, self.root).fingerprint == provenance.location for file in files)
        return False
