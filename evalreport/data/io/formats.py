"""The file formats. A file's suffix picks its reader, and its first bytes must suit that reader."""

import codecs
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from evalreport.core.errors import Refused, describe_error
from evalreport.data.io.arff import read_arff
from evalreport.data.io.dataframes import (
    feather_sizes,
    parquet_sizes,
    read_feather,
    read_parquet,
    read_stata,
)
from evalreport.data.io.delimited import read_delimited
from evalreport.data.io.json_records import read_json, read_json_lines
from evalreport.data.io.packing import ARCHIVES, PARQUET_START, UNPACK, unpacked
from evalreport.data.io.table import NoRows, OtherFormat, RawTable
from evalreport.data.io.unpacking import Allowance
from evalreport.data.io.workbook import read_workbook, workbook_sizes
from evalreport.study.schema.datasets import ReadSpec

SAVE_AS_CSV = "Save it as a CSV file with a header."
KEEP_LESS = "Save it again with only the rows and columns that are needed, or as a CSV file."
_HEAD_BYTES = 1024


@dataclass(frozen=True)
class Format:
    """A file format. Its `reader` takes the open file, the target's name and the study's `read`.

    For a format that is compressed inside, `sizes` measures what a file unpacks to.
    """

    suffixes: tuple[str, ...]
    reader: Callable[[Any, str, ReadSpec], RawTable]
    is_text: bool = False
    sizes: Callable[[IO[bytes]], Iterable[int]] = lambda _: ()


_DELIMITED = Format((".csv", ".tsv", ".txt"), read_delimited, is_text=True)
_ARFF = Format((".arff",), read_arff, is_text=True)
_JSON = Format((".json",), read_json, is_text=True)
_JSON_LINES = Format((".jsonl", ".ndjson"), read_json_lines, is_text=True)
_WORKBOOK = Format((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook, sizes=workbook_sizes)
PARQUET = Format((".parquet", ".pq"), read_parquet, sizes=parquet_sizes)
_FEATHER = Format((".feather", ".arrow"), read_feather, sizes=feather_sizes)
_STATA = Format((".dta",), read_stata)
FORMATS = (_DELIMITED, _ARFF, _JSON, _JSON_LINES, _WORKBOOK, PARQUET, _FEATHER, _STATA)

_SPACE = rb"(\xef\xbb\xbf)?\s*"
_MARKUP = rb"<(\?xml|(?i:!doctype|html|head|body|meta|style|table|div)[\s>])"
# Text formats that could be mistaken for CSV: (pattern of the first bytes, name, formats that read
# it).
_FALSE_CSV: list[tuple[bytes, str, tuple[Format, ...]]] = [
    (_SPACE + rb'(\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON", (_JSON, _JSON_LINES)),
    (_SPACE + rb"(%.*\n\s*)*(?i:@relation)\s", "an ARFF file", (_ARFF,)),
    (_SPACE + _MARKUP, "a web page or XML", ()),
    (rb"%PDF-", "a PDF document", ()),
]
# Not white space, nor the escape that begins a terminal's colour code.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WIDE_ENCODINGS = (
    "Text without a byte-order mark needs utf-16-le or utf-16-be as its encoding, and UTF-32 needs "
    "utf-32."
)
_UTF_16 = f'If it is UTF-16 text, set read = {{ encoding = "utf-16" }}. {_WIDE_ENCODINGS}'
_RENAME_OR_CONVERT = (
    "If it is a workbook, or a Parquet, Feather, Stata or compressed file, end its name in that "
    "format's suffix, such as .xlsx or .gz. Otherwise, save it as a CSV file with a header."
)


def format_of(name: str) -> Format:
    """A file's format, by the last known of two suffixes, as in .csv.parquet or .parquet.snappy."""
    suffixes = [suffix.lower() for suffix in PurePath(name).suffixes[-2:]]
    return next((f for s in suffixes[::-1] for f in FORMATS if s in f.suffixes), _DELIMITED)


def read_one(path: Path, target: str, read: ReadSpec, allowance: Allowance) -> RawTable:
    """The table in a single file, which may be compressed."""
    with unpacked(path, allowance) as (name, content):
        file: Any = content
        head, file_format = file.peek(_HEAD_BYTES)[:_HEAD_BYTES], format_of(name)
        check_start(name, head, file_format)
        if file_format.is_text:
            return _read_text(name, file, head, file_format, target, read)
        if not _count_controls(head.decode("latin-1")):
            # Stata's reader would take a first letter for a version number, and read on.
            raise _other_format(f"{name} seems to be plain text. End its name in .csv.")
        return _read_binary(name, file, file_format, target, read, allowance)


def check_start(name: str, head: bytes, file_format: Format | None = None) -> None:
    """Raises `Refused` if a file is empty, a Git LFS pointer, a nested archive or misnamed."""
    if not head:
        raise NoRows("the file is empty.")
    if re.match(rb"version \S+git-lfs", head):
        raise Refused(f"{name} is only a Git LFS pointer. Run git lfs pull.", code="unreadable")
    is_packed = name.lower().endswith(ARCHIVES) and not head.startswith(PARQUET_START)
    if is_packed and _count_controls(head.decode("latin-1")):
        raise _other_format(f"{name} is packed inside another packed file. {UNPACK}")
    for start, what, formats in _FALSE_CSV:
        if re.match(start, head) and file_format not in formats:
            advice = f"End its name in {formats[0].suffixes[0]}." if formats else SAVE_AS_CSV
            raise _other_format(f"{name} seems to be {what}. {advice}")


def _read_text(
    name: str, file: IO[bytes], head: bytes, file_format: Format, target: str, read: ReadSpec
) -> RawTable:
    encoding = read.encoding or "utf-8"
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    if _is_binary(head, codec, read.separator):
        raise _other_format(
            f"{name} is not {encoding} text, but binary or UTF-16. "
            f"{_WIDE_ENCODINGS if _is_wide(codec) else _UTF_16} {_RENAME_OR_CONVERT}"
        )
    try:
        with io.TextIOWrapper(file, codec, newline="") as text:
            return file_format.reader(text, target, read)
    except UnicodeError:
        advice = "Set read.encoding to its real encoding, or save it as UTF-8 and remove that key."
        if _is_wide(codec):
            advice += f" {_WIDE_ENCODINGS}"
        elif codec == "utf-8-sig":
            advice = (
                'Save it as UTF-8, or name its encoding, such as read = { encoding = "cp1252" } '
                "for Western European text from Excel on Windows. Other scripts need their own."
            )
        message = f"{name} is not {encoding} text. {advice} If it is binary, save it as CSV."
        raise Refused(message, code="unreadable", suggestion="read.encoding") from None


def _read_binary(
    name: str,
    file: IO[bytes],
    file_format: Format,
    target: str,
    read: ReadSpec,
    allowance: Allowance,
) -> RawTable:
    # Binary readers seek, which a compressed stream does slowly or not at all.
    if not isinstance(getattr(file, "raw", None), io.FileIO):
        file = io.BytesIO(file.read())
    try:
        allowance.spend(file_format.sizes(file), KEEP_LESS)
        file.seek(0)
        return file_format.reader(file, target, read)
    except Refused:
        raise
    except Exception as error:
        raise _other_format(
            f"{name} cannot be read: {describe_error(error)}. It may be damaged, or not be what "
            f"its suffix says. Correct its name, or save it as a CSV file with a header."
        ) from None


def _is_wide(codec: str) -> bool:
    return codecs.lookup(codec).name.startswith(("utf-16", "utf-32"))


def _is_binary(head: bytes, codec: str, separator: str | None) -> bool:
    """Whether a file begins with more control characters than text has.

    Decoding alone cannot tell: Latin-1 takes any bytes, and UTF-8 takes the zeros of UTF-16.
    """
    text = head.decode(codec, errors="replace")
    # A tenth of random bytes are controls. Valid UTF-8 is not random, so it may have more.
    is_utf8 = "\ufffd" not in head.decode(errors="replace").rstrip("\ufffd")
    most = len(text) / (4 if is_utf8 else 20)
    return _count_controls(text.replace(separator or ",", ",")) > most


def _count_controls(text: str) -> int:
    return len(_CONTROL.findall(text))


def _other_format(message: str) -> Refused:
    return OtherFormat(message, code="unreadable")
