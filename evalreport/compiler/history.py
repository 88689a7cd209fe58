"""A study's history file: one line of JSON for each build whose numbers changed.

Lines are only ever added, and say nothing by their order, so git can merge two files as a union.
"""

import codecs
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

from pydantic import ValidationError

from evalreport import topics
from evalreport.compiler.commit import commit_label, first_parents, followed
from evalreport.compiler.evaluation import Evaluation, files_read
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError, OutputError, Problem
from evalreport.core.hashing import digest
from evalreport.core.outputs import outputs_in
from evalreport.report import hooks
from evalreport.results import Results
from evalreport.results.base import SUITE
from evalreport.results.builds import HISTORY_FORMAT, StoredBuild, stored_datasets

_ATTRIBUTES = ".gitattributes"
_UNION = b"/*.jsonl merge=union"
_LONGEST_LABEL = 100
_UNRECORDED = "this build"
_CONFLICT = re.compile(rb"([<=>|])\1{6}")


@dataclass(frozen=True)
class HistoryOptions:
    """Where histories are kept, what to call this build, and whether to add it to them."""

    folder: Path
    label: str | None = None
    record: bool = True

    def __post_init__(self) -> None:
        label = self.label
        if label is not None and not (
            label.strip() and label.isprintable() and len(label) <= _LONGEST_LABEL
        ):
            message = f"must be one line of 1 to {_LONGEST_LABEL} printable characters."
            raise InputError([Problem("", "--label", message)])


@dataclass
class HistoryFile:
    """One study's history. It is read before the fits, and added to once the site is written."""

    options: HistoryOptions
    study_file: Path
    site: Path | None = None
    _builds: list[StoredBuild] = field(default_factory=list)
    _commits: Sequence[str] = ()
    _parent: StoredBuild | None = None
    _reads: Collection[Path] = ()
    _new: StoredBuild | None = None

    @property
    def path(self) -> Path:
        return self.options.folder / f"{self.study_file.stem}.jsonl"

    def open(self, reads: Collection[Path], *, will_fit: bool = False) -> None:
        """Reads the file. Raises if it is damaged, or if a line could not be added to it."""
        folder, self._reads = self.options.folder, reads
        if self.options.record:
            # A pattern such as *.jsonl would match the history from the next build on.
            for file in reads:
                if file.suffix == ".jsonl" and file.parent.resolve() == folder.resolve():
                    message = "is read by a study. Give --history a folder of its own."
                    raise InputError([Problem(str(file), "", message)])
            with outputs_in(folder, reads) as outputs:
                outputs.check_append([self.path.name, _ATTRIBUTES])
            if will_fit:
                # Fits take long enough for someone to make another commit.
                self._label  # noqa: B018
        try:
            self._builds = read_builds(self.path.read_bytes(), self.path)
        except FileNotFoundError:
            self._builds = []
        except OSError as error:
            problem = Problem(str(self.path), "", f"cannot be read: {error.strerror}.")
            raise InputError([problem]) from None
        self._commits = first_parents(self.study_file.parent)
        if self._builds:
            self._parent = followed(self._builds, self._commits, self.study_file.parent, self.path)

    def shown_in(self, results: Results, cache: Cache) -> Results:
        """The results with each dataset's history, which ends with these numbers."""
        datasets, pairings = stored_datasets(results)
        last, parent = self._builds[-1] if self._builds else None, self._parent
        build = StoredBuild(
            # The next moment, which keeps it last even if an earlier build's clock was ahead.
            time=last.time + timedelta(microseconds=1) if last else datetime.fromtimestamp(0, UTC),
            id="",
            parent=parent.id if parent else None,
            commit=self._commits[0] if self._commits else None,
            label=self.options.label or _UNRECORDED,
            evalreport=results.provenance.versions.get("evalreport", ""),
            datasets=datasets,
            pairings=pairings,
        )
        if parent and build.repeats(parent):
            # Any later builds are of other branches, and the last must have the present numbers.
            builds = self._builds[: self._builds.index(parent) + 1]
        else:
            if self.options.record:
                build = self._new = self._signed(build)
            builds = [*self._builds, build]
        added = topics.fields(hooks.OVER_BUILDS, builds, cache)
        shown = {name: d.with_fields(added[name]) for name, d in results.datasets.items()}
        suite = results.suite and results.suite.with_fields(added[SUITE])
        return results.with_fields({"datasets": shown, "suite": suite})

    def record(self, reads: Collection[Path], progress: Progress) -> None:
        """Adds the build that `shown_in` found to be new, if any."""
        if self._new is None:
            return
        line = partial(self._line, self._new)
        try:
            with outputs_in(self.options.folder, reads) as outputs:
                grown = outputs.append({self.path.name: line, _ATTRIBUTES: _merge_rule})
        except (InputError, OutputError) as error:
            raise OutputError(f"The site is written, but not its history. {error}") from None
        if self.path.name in grown:
            progress.inform(f"History: added {self._new.label} to {self.path}.")

    def _signed(self, build: StoredBuild) -> StoredBuild:
        """The build with the time, label and id under which it is recorded."""
        time = max(build.time, datetime.now(UTC))
        label = self._label or f"{time:%Y-%m-%d %H:%M}"
        build = build.with_fields({"time": time, "label": label})
        return build.with_fields({"id": digest(build.model_dump_json())[:12]})

    @cached_property
    def _label(self) -> str | None:
        writes = [self.options.folder, *filter(None, [self.site])]
        return self.options.label or commit_label(self.study_file.parent, self._reads, writes)

    def _line(self, build: StoredBuild, content: bytes) -> bytes:
        """The line to add to the file as it is now: another build may have written meanwhile."""
        builds = read_builds(content, self.path)
        seen = {earlier.id for earlier in self._builds}
        if builds and builds[-1].id not in seen and build.repeats(builds[-1]):
            return b""
        held = {key for earlier in builds for key in earlier.pairings}
        line = {"format": build.format} | build.model_dump(mode="json", exclude_defaults=True)
        # A pairing is written whole, since its defaults may change with its version.
        line["pairings"] = {k: p.model_dump() for k, p in build.pairings.items() if k not in held}
        return json.dumps(line, separators=(",", ":")).encode()


def _merge_rule(attributes: bytes) -> bytes:
    """The line that has git keep both sides of a merge, unless the user has a rule for that."""
    return b"" if re.search(rb"(?m)^/?\*\.jsonl\s.*\bmerge\b", attributes) else _UNION


def open_histories(
    options: HistoryOptions, studies: Sequence[Sequence[Evaluation]], site: Path
) -> list[HistoryFile]:
    """Each study's history. Raises `InputError` with the problems of all the files."""
    histories = [HistoryFile(options, datasets[0].study.path, site) for datasets in studies]
    evaluations = [dataset for datasets in studies for dataset in datasets]
    reads, will_fit = files_read(evaluations), any(e.result is None for e in evaluations)
    problems: list[Problem] = []
    for history in histories:
        try:
            history.open(reads, will_fit=will_fit)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return histories


def read_builds(content: bytes, file: Path) -> list[StoredBuild]:
    """The builds in a history file, oldest first, each once and with its pairings."""
    lines = [line.strip() for line in content.removeprefix(codecs.BOM_UTF8).split(b"\n")]
    read = {line: _build(line, file, number) for number, line in enumerate(lines, 1) if line}
    # Sorted, so that the order of the lines does not choose between two edits of one.
    builds = {read[line].id: read[line] for line in sorted(read)}.values()
    pairings = {key: pairing for build in read.values() for key, pairing in build.pairings.items()}
    return sorted((build.among(pairings) for build in builds), key=lambda b: (b.time, b.id))


def _build(line: bytes, file: Path, number: int) -> StoredBuild:
    def refusal(message: str) -> InputError:
        return InputError([Problem(str(file), f"line {number}", message)])

    advice = "Restore the line, or delete it, which loses only that build."
    if _CONFLICT.match(line):
        raise refusal(
            "is a marker of a merge conflict. Delete the markers' lines, and keep both sides."
        )
    try:
        stored = json.loads(line)
    except (ValueError, RecursionError):
        raise refusal(f"is not valid JSON. {advice}") from None
    version = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise refusal(
            'is not a build: it has no "format" number. If the file is no history, give --history '
            "another folder."
        )
    if version > HISTORY_FORMAT:
        raise refusal(
            f"has format {version}, and this version reads up to {HISTORY_FORMAT}. Upgrade "
            "evalreport."
        )
    try:
        return StoredBuild.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise refusal(f"is damaged{where and f' at {where}'}: {first['msg']}. {advice}") from None
