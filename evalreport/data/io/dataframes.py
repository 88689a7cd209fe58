"""Reads the files in which data frames are saved with their types: Parquet, Feather and Stata."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evalreport.core.errors import Refused
from evalreport.data.io.table import RawTable, flattened, from_frame
from evalreport.data.io.unpacking import at_least
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import fold

_BATCH_CELLS = 1_000_000
# The bytes of one value, by Parquet type. Text takes at least its offset.
_BYTES = {"BOOLEAN": 1 / 8, "INT64": 8, "INT96": 8, "DOUBLE": 8}
_OTHER_BYTES = 4


def read_parquet(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    return from_frame(flattened(pd.read_parquet(file)))


def read_parquet_folder(folder: Path) -> RawTable:
    """A folder of Parquet parts, as Spark and Dask write it."""
    # Arrow takes its columns from the first part, and would drop any others without a word.
    first, *others = pq.ParquetDataset(folder).fragments
    for part in others:
        unshared = set(first.physical_schema.names) ^ set(part.physical_schema.names)
        unshared = {name for name in unshared if not name.startswith("__index_level_")}
        if unshared:
            names = " and ".join(str(Path(p.path).relative_to(folder)) for p in (first, part))
            raise Refused(f'only one of {names} has the column "{min(unshared)}".')
    return from_frame(flattened(pd.read_parquet(folder)))


def read_feather(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    return from_frame(flattened(pd.read_feather(file)))


def read_stata(file: IO[bytes], target: str, read: ReadSpec) -> RawTable:
    """A Stata file, with its value labels as categories."""
    frame = pd.read_stata(file, order_categoricals=False)
    labels_of_one = _label_of_one(file, frame, target)
    for name, cells in frame.select_dtypes("category").items():
        # A partly labelled column, such as an age with 99 as "refused", is not categorical.
        if not all(isinstance(label, str) for label in cells.cat.categories):
            frame[name] = cells.astype(object)
    return replace(from_frame(frame), labels_of_one=labels_of_one)


def _label_of_one(file: IO[bytes], labelled: pd.DataFrame, target: str) -> dict[str, str]:
    """{target column: the value label of code 1}, which suggests the positive class."""
    names = [name for name in labelled.select_dtypes("category") if fold(name) == fold(target)]
    if not names:
        return {}
    file.seek(0)
    codes = pd.read_stata(file, columns=names, convert_categoricals=False)
    return {n: str(label) for n in names for label in labelled[n][codes[n] == 1].head(1)}


def parquet_sizes(file: IO[bytes] | Path) -> Iterator[int]:
    """The sizes of the pieces that a Parquet file decodes to, a batch of rows at a time."""
    metadata = pq.read_metadata(file)
    columns = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(len(columns)))
    stated = sum(map(_stated_size, chunks))
    # As dictionaries, so that a long text which every row repeats is held once.
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    with pq.ParquetFile(file, metadata=metadata, read_dictionary=texts) as parquet:
        rows = _BATCH_CELLS // (len(columns) + 1) + 1
        # Arrow 17 cannot put the nested dictionaries of two row groups in one batch.
        batches = chain.from_iterable(
            parquet.iter_batches(rows, [group]) for group in range(metadata.num_row_groups)
        )
        yield from at_least(
            stated, (_size(column) for batch in batches for column in batch.columns)
        )


def _stated_size(chunk: pq.ColumnChunkMetaData) -> int:
    """A column chunk's decoded size, estimated from the footer's byte and value counts."""
    decoded = chunk.num_values * _BYTES.get(chunk.physical_type, _OTHER_BYTES)
    return int(max(chunk.total_uncompressed_size, decoded))


def feather_sizes(file: IO[bytes]) -> Iterator[int]:
    """The sizes of the pieces that a Feather file decodes to."""
    # The format's first version has no compression.
    if file.read(4) != b"FEA1":
        reader = pa.ipc.open_file(file)
        for index in range(reader.num_record_batches):
            yield from map(_size, reader.get_batch(index).columns)


def _size(array: pa.Array) -> int:
    """An array's bytes, with a dictionary's texts counted for each row that has them."""
    if isinstance(array, pa.StructArray):
        return sum(map(_size, array.flatten()))
    if isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return len(array) * _OTHER_BYTES + _size(array.values)
    texts = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    if isinstance(array, pa.DictionaryArray) and array.type.value_type in texts:
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        return int(array.indices.nbytes + (pc.sum(lengths).as_py() or 0))
    return int(array.nbytes)
