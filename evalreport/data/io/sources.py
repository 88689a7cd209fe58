"""Gets a dataset's table from its files, its URL, its loader or scikit-learn."""

import io
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from evalreport.core.errors import Answer, Refused, describe_error, question
from evalreport.core.files import missing_file
from evalreport.data.io.arff import WEIGHT_COLUMN
from evalreport.data.io.dataframes import parquet_sizes, read_parquet_folder
from evalreport.data.io.formats import KEEP_LESS, PARQUET, SAVE_AS_CSV, format_of, read_one
from evalreport.data.io.loader import read_builtin, run_loader
from evalreport.data.io.memory import read_memory
from evalreport.data.io.paths import files_at, is_glob
from evalreport.data.io.table import NoRows, OtherFormat, RawTable, stacked
from evalreport.data.io.unpacking import Allowance
from evalreport.results.wording import quoted
from evalreport.study.schema.datasets import SOURCES, DatasetSpec, ReadSpec
from evalreport.tasks.labels import fold
from evalreport.usercode.builder import Builder
from evalreport.usercode.code import Code

_SECONDS = 30


class Unlabelled(Refused):
    """A file of test rows has no target, so it can be predicted but not scored."""


def read_source(spec: DatasetSpec, code: Code, seed: int) -> RawTable:
    """Reads a dataset's table. Raises `Refused` unless ARFF weights are used or dropped."""
    table = _read_source(spec, code, seed)
    is_undecided = spec.features is None and WEIGHT_COLUMN not in (spec.weight, *spec.drop)
    if WEIGHT_COLUMN in table.names and is_undecided:
        raise question(
            f'the file gives its rows weights, which are read as the column "{WEIGHT_COLUMN}".',
            Answer("they should weigh the fits and scores", "weight", WEIGHT_COLUMN),
            Answer("they should be ignored", "drop", [*spec.drop, WEIGHT_COLUMN]),
        )
    return table


def _read_source(spec: DatasetSpec, code: Code, seed: int) -> RawTable:
    (key,) = spec.given(*SOURCES)
    try:
        if spec.url is not None and spec.sha256 is not None:
            return read_file(download(spec.url, spec.sha256), spec.target or "", spec.read)
        if spec.path is not None:
            table = read_file(code.folder / spec.path, spec.target or "", spec.read)
            if spec.test_path is None:
                return table
            key = "test_path"
            path, target = code.folder / spec.test_path, spec.target or ""
            # A target that the training file lacks too is the study's mistake, and not this file's.
            if table.has(target):
                test = read_labelled(path, target, spec.read, table.names)
            else:
                test = read_file(path, target, spec.read)
            _check_apart(code.folder / spec.path, path)
            return table.with_test(test)
        if spec.table is not None:
            return read_memory(spec.table, code, spec)
        if spec.builtin is not None:
            return read_builtin(spec.builtin, spec.target)
        return run_loader(spec.loader or "", spec.params, spec.target, Builder(code, seed))
    except Refused as refusal:
        # Suggest a loader only without `test_path`, which a loader cannot be combined with.
        if isinstance(refusal, OtherFormat) and spec.test_path is None:
            refusal.suggestion = "loader"
            refusal.message += (
                f' Or replace {key} by a function of your own: loader = "MODULE.FUNCTION".'
            )
        raise replace(refusal, key=refusal.key or key) from None


def read_file(path: Path, target: str, read: ReadSpec) -> RawTable:
    """The table in a file, in a Parquet folder, or in the files that a glob matches."""
    with reading(path.name):
        if path.is_dir():
            return _read_folder(path)
        if is_glob(path):
            return _read_glob(path, target, read)
        if not path.exists():
            raise missing_file(path)
        return read_one(path, target, read, Allowance())


def read_labelled(path: Path, target: str, read: ReadSpec, others: Collection[str]) -> RawTable:
    """The table in a file of test rows. Raises `Unlabelled` if it has no column for the target.

    `others` are the columns that the training file has.
    """
    try:
        table = read_file(path, target, read)
    except Refused as refusal:
        # A file with no header may only be one column short of the study's list.
        names = [name for name in read.columns or () if fold(name) != fold(target)]
        if not names:
            raise
        try:
            table = read_file(path, "", read.model_copy(update={"columns": names}))
        except Refused:
            raise refusal from None
    return labelled(table, path.name, target, others)


def labelled(table: RawTable, title: str, target: str, others: Collection[str]) -> RawTable:
    """The table, if it has a column for the target."""
    if table.has(target):
        return table
    known = {*map(fold, others)}
    extra = [name for name in table.names if fold(name) not in known]
    advice = f" If {quoted(extra[0])} is the target, rename it." if len(extra) == 1 else ""
    raise Unlabelled(f'{title} has no column "{target}", so no model can be scored on it.{advice}')


def all_missing(path: Path, target: str) -> str:
    """The sentence on a file of test rows whose target is missing in every row."""
    return f'column "{target}" is empty in {path.name}, so no model can be scored on it.'


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Re-raises any error from reading the named file as `Refused`."""
    try:
        yield
    except Refused:
        raise
    except Exception as error:
        # Each format's library has errors of its own for a damaged file.
        raise Refused(f"{name} cannot be read: {describe_error(error)}", "", "unreadable") from None


def _read_folder(folder: Path) -> RawTable:
    files = files_at(folder)
    if not files:
        raise Refused(f"the folder {folder} has no files.")
    if (folder / "_delta_log").exists():
        message = f"{folder.name} is a Delta table, whose files may hold deleted rows."
        raise OtherFormat(f"{message} {SAVE_AS_CSV}", code="unreadable")
    if all(format_of(path.name) is not PARQUET for path in (folder, *files)):
        example = Path(folder.name, f"*{files[0].suffix}").as_posix()
        raise Refused(f'{folder} is a folder. Name a file, or several with a glob: "{example}".')
    Allowance().spend((size for file in files for size in parquet_sizes(file)), KEEP_LESS)
    return read_parquet_folder(folder)


def matched_files(pattern: Path) -> dict[str, Path]:
    """The files that a glob matches, by their paths from the folder that they share."""
    files = files_at(pattern)
    if not files:
        raise Refused(f"no file matches {pattern}.", code="unknown-name")
    top = os.path.commonpath([file.parent for file in files])
    return {file.relative_to(top).as_posix(): file for file in files}


def _read_glob(pattern: Path, target: str, read: ReadSpec) -> RawTable:
    tables, allowance = {}, Allowance()
    for name, file in matched_files(pattern).items():
        with reading(name), naming(name), suppress(NoRows):
            tables[name] = read_one(file, target, read, allowance)
    return stacked(tables)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Prefixes the file's name to any `Refused` raised in this block, unless it begins with it."""
    try:
        yield
    except Refused as refusal:
        if not refusal.message.startswith(name):
            refusal.prefix(f"in {name}, ")
        raise


def _check_apart(train: Path, test: Path) -> None:
    """Raises `Refused` if the training and test paths share a file and either has others."""
    trained, tested = ({file.resolve() for file in files_at(path)} for path in (train, test))
    both = trained & tested
    if both and len(trained | tested) > 1:
        raise Refused(f"{min(both).name} is among the training files too. Narrow path.")


class _LimitedFile(io.BufferedWriter):
    """A file that refuses to grow past the limit, since a server may compress what it sends."""

    def __init__(self, path: str) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._allowance = Allowance()

    def write(self, piece: Any, /) -> int:
        self._allowance.spend([len(piece)], "Download it, and give its path in place of url.")
        return super().write(piece)


def download(url: str, sha256: str) -> Path:
    """Fetches a file once, checks its hash, and keeps it in the user's cache under that hash."""
    import pooch

    def fetch(address: str, path: str, registry: object) -> None:
        with _LimitedFile(path) as file:
            pooch.HTTPDownloader(timeout=_SECONDS)(address, file, registry)
        actual = pooch.file_hash(path)
        if actual != sha256.lower():
            raise Refused(
                f"the file at url has the hash {actual}. If that is the file you mean, set sha256 "
                "to it.",
                "sha256",
            )

    pooch.get_logger().setLevel("ERROR")
    name = sha256.lower() + "".join(PurePosixPath(urlsplit(url).path).suffixes[-2:])
    folder = pooch.os_cache("evalreport")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, folder, downloader=fetch))
    except (OSError, ValueError) as error:
        raise Refused(f"cannot be downloaded: {describe_error(error)}", code="unreadable") from None
