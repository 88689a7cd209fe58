"""Builds a site, serves it, and builds again on a change."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalreport.commands.serve.builds import BuildStarter, BuildStep, Outcome, Say
from evalreport.commands.serve.notice import State, new_version
from evalreport.commands.serve.preview import Preview
from evalreport.commands.serve.served_site import ServedSite
from evalreport.commands.serve.watching import Snapshot, Watcher


class Server:
    """Keeps a site up to date with what is watched, and its pages honest while it is not."""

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
        """One build, and the wait for a reason to start the next."""
        watcher = self._watcher
        before = watcher.snapshot(self._last.reads)
        studies = watcher.studies()
        self._drop_all_but(studies)
        if outcome := self._build(before, studies, closing):
            if outcome.error or not outcome.published:
                # It may have failed before its code read what it did the last time.
                outcome = replace(outcome, reads={**before.reads, **outcome.reads})
            self._last, before = outcome, watcher.after_build(before, outcome)
            # An edit in the build's last moments has made its numbers old already.
            if not watcher.changes(before):
                unwatched = self._site.others(studies)
                self.preview.state = State(None, outcome.published, outcome.error, unwatched)
                self._builder.prepare()
                self._say(f"Watching for changes. The site is at {self.preview.url}")
                watcher.wait(before, closing)
            else:
                self._show(version=new_version())
        if not closing.is_set():
            self._show(step=BuildStep("Waiting for the files to be saved"))
            if changed := watcher.settle(before):
                self._say(f"Changed: {_names(changed)}")

    def _build(
        self, before: Snapshot, studies: Sequence[str], closing: threading.Event
    ) -> Outcome | None:
        """None if the build was stopped."""
        self._show(step=BuildStep("Starting"))
        build = self._builder.start(lambda step: self._show(step=step))
        try:
            edits = self._watcher.during_build(before, self._last.written, build.ended, closing)
            if edits:
                self._say("Stopping the build, which an edit has overtaken.")
        finally:
            build.stop()
        return None if edits or closing.is_set() else build.outcome

    def _drop_all_but(self, studies: Sequence[str]) -> None:
        if dropped := self._site.drop_all_but(studies):
            self._show(version=new_version())
            self._say(f"Dropped from the site, as no longer watched: {', '.join(dropped)}")
        self._show(unwatched=self._site.others(studies))

    def _show(self, **changes: Any) -> None:
        self.preview.state = replace(self.preview.state, **changes)


def _names(changed: Sequence[Path]) -> str:
    # A pattern changes along with a file that it matches.
    files = [path for path in changed if "*" not in path.name] or changed
    return ", ".join(file.name for file in files[:5]) + (", …" if len(files) > 5 else "")
