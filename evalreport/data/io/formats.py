"""Which reader a file gets, and what is the likely cause when it is not what its name says."""

import codecs
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from evalreport.core.errors import Refused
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
from evalreport.data.io.packing import unpacked
from evalreport.data.io.table import NoRows, OtherFormat, RawTable
from evalreport.data.io.unpacking import Allowance
from evalreport.data.io.workbook import read_workbook, workbook_sizes
from evalreport.study.schema.datasets import ReadSpec

SAVE_AS_CSV = "Save it as a CSV file with a header."
KEEP_LESS = "Save it again with only the rows and columns that are needed, or as a CSV file."
_HEAD_BYTES = 1024


@dataclass(frozen=True)
class Format:
    """A kind of file. Its `reader` takes the file, the target's name and the study's `read`.

    If it is compressed inside, `sizes` measures what it unpacks to.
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

_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
# How files begin, what they then are, and the formats that read them. No reader is chosen by these.
_SIGNATURES: list[tuple[bytes, str, tuple[Format, ...]]] = [
    (rb"PAR1[\x00-\x1f]", "a Parquet file", (PARQUET,)),
    (rb"(ARROW1|FEA1)\0", "a Feather file", (_FEATHER,)),
    (rb"<stata_dta>", "a Stata file", (_STATA,)),
    (rb"PK\x03\x04", "a workbook, or a zip archive without its .zip", (_WORKBOOK,)),
    (rb"\xd0\xcf\x11\xe0", "an old or password-protected workbook", (_WORKBOOK,)),
    (_TEXT_START + rb'(\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON", (_JSON, _JSON_LINES)),
    (_TEXT_START + rb"(%.*\n\s*)*(?i:@relation)\s", "an ARFF file", (_ARFF,)),
    (_TEXT_START + rb"<(?i:!doctype|html|head|body|meta|style|table|div)[\s>]", "a web page", ()),
    (_TEXT_START + rb"<\?xml", "XML", ()),
    (rb"SQLite format 3\0", "an SQLite database", ()),
    (rb"(?s:.{8})DUCK[\x00-\x7f]\0", "a DuckDB database", ()),
    (rb"\x89HDF", "an HDF5 file", ()),
    (rb"\x93NUMPY", "a NumPy array", ()),
    (rb"\x80[\x02-\x05]", "a Python pickle", ()),
    (rb"%PDF-", "a PDF document", ()),
    (rb"\$FL[23]@", "an SPSS file", ()),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", ()),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", ()),
    (rb"(RDX[23]\n)?X\n\0\0", "an R data file", ()),
    (rb"Obj\x01", "an Avro file", ()),
    (rb"\xff{4}[^\xff]", "an Arrow stream", ()),
    (rb"\x1f\x8b", "compressed, like an R data file or a .gz without its suffix", ()),
    (rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|\x28\xb5\x2f\xfd|BZh\d1AY", "packed in another way", ()),
]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def format_of(name: str) -> Format:
    """By the last known one of two suffixes, as in .csv.parquet or .parquet.snappy."""
    suffixes = [suffix.lower() for suffix in PurePath(name).suffixes[-2:]]
    return next((f for s in suffixes[::-1] for f in FORMATS if s in f.suffixes), _DELIMITED)


def read_one(path: Path, target: str, read: ReadSpec, allowance: Allowance) -> RawTable:
    with unpacked(path, allowance) as (name, packed):
        form, encoding = format_of(name), read.encoding or "utf-8"
        file: Any = packed
        head = file.peek(_HEAD_BYTES)[:_HEAD_BYTES]
        _check_content(name, head, form, encoding)
        if not form.is_text:
            file = _seekable(file)
            allowance.spend(form.sizes(file), KEEP_LESS)
            file.seek(0)
            return form.reader(file, target, read)
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        try:
            with io.TextIOWrapper(file, codec, newline="") as text:
                return form.reader(text, target, read)
        except UnicodeError as error:
            raise _wrong_encoding(name, head, encoding, getattr(error, "object", head)) from None


def _seekable(file: IO[bytes]) -> IO[bytes]:
    """Binary formats jump about, which a packed stream does slowly or not at all."""
    return file if isinstance(getattr(file, "raw", None), io.FileIO) else io.BytesIO(file.read())


def _check_content(name: str, head: bytes, form: Format, encoding: str) -> None:
    def refusal(message: str) -> Refused:
        return OtherFormat(f"{name} {message}", code="unreadable")

    if not head:
        raise NoRows("the file is empty.")
    if re.match(rb"version \S+git-lfs", head):
        raise Refused(f"{name} is only a Git LFS pointer. Run git lfs pull.", code="unreadable")
    for start, what, readers in _SIGNATURES:
        if not re.match(start, head):
            continue
        if form in readers:
            return
        fix = f"End its name in {readers[0].suffixes[0]}." if readers else SAVE_AS_CSV
        raise refusal(f"seems to be {what}. {fix}")
    if not form.is_text:
        if _is_wide(head) or not _CONTROL.search(head):
            raise refusal("seems to be plain text. End its name in .csv.")
    elif not re.match("utf-(16|32)", codecs.lookup(encoding).name):
        if _is_wide(head):
            raise _wrong_encoding(name, head, encoding, head)
        if len(_CONTROL.findall(head)) > len(head) / 20 and not _is_utf8(head):
            raise refusal(f"is not text, nor of a format that is read. {SAVE_AS_CSV}")


def _is_utf8(part: bytes) -> bool:
    """A part of a file may begin or end within a letter."""
    return "\ufffd" not in part.decode(errors="replace").strip("\ufffd")


def _is_wide(head: bytes) -> bool:
    """Whether it begins as UTF-16 does: with its mark, or with every other byte a zero."""
    return bool(re.match(rb"\xff\xfe|\xfe\xff|([^\0]\0){8}|(\0[^\0]){8}", head))


def _wrong_encoding(name: str, head: bytes, tried: str, failed: bytes) -> Refused:
    if not _is_wide(head):
        # UTF-8 is the default, and so was most likely tried first.
        likely = ["utf-8", "cp1252"] if _is_utf8(failed) else ["cp1252", "latin-1"]
    elif head.startswith(codecs.BOM_UTF32_LE):
        likely = ["utf-32"]
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        likely = ["utf-16"]
    else:
        likely = ["utf-16-le" if head[0] else "utf-16-be"]
    untried = [each for each in likely if codecs.lookup(each).name != codecs.lookup(tried).name]
    if not untried:
        return OtherFormat(
            f"{name} is damaged {tried} text. Save it again as UTF-8.", code="unreadable"
        )
    why = " for a file from Excel on Windows" if untried[0] == "cp1252" else ""
    return Refused(
        f"{name} is not {tried} text. Save it as UTF-8, or name its encoding, such as "
        f'read = {{ encoding = "{untried[0]}" }}{why}.',
        code="unreadable",
        suggestion="read.encoding",
    )
