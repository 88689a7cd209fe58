"""Measures Parquet and Feather files, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evalreport.data.io.unpacking import at_least

_BATCH_CELLS = 1_000_000
# For a value of each type. Text takes at least its offset.
_BYTES = {"BOOLEAN": 1 / 8, "INT64": 8, "INT96": 8, "DOUBLE": 8}
_OTHER_BYTES = 4


def parquet_sizes(file: IO[bytes] | Path) -> Iterator[int]:
    metadata = pq.read_metadata(file)
    columns = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(len(columns)))
    stated = sum(map(_stated_size, chunks))
    # As dictionaries, so that a long text which every row repeats is held once.
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    with pq.ParquetFile(file, metadata=metadata, read_dictionary=texts) as parquet:
        rows = _BATCH_CELLS // (len(columns) + 1) + 1
        # Arrow 17 cannot put the nested dictionaries of two row groups in one batch.
        batches = chain.from_iterable(
            parquet.iter_batches(rows, [group]) for group in range(metadata.num_row_groups)
        )
        yield from at_least(stated, (_size(column) for b in batches for column in b.columns))


def _stated_size(chunk: pq.ColumnChunkMetaData) -> int:
    """By its values too, since the footer's bytes are encoded ones, where repeats take no room."""
    decoded = chunk.num_values * _BYTES.get(chunk.physical_type, _OTHER_BYTES)
    return int(max(chunk.total_uncompressed_size, decoded))


def feather_sizes(file: IO[bytes]) -> Iterator[int]:
    # The format's first version has no compression.
    if file.read(4) != b"FEA1":
        reader = pa.ipc.open_file(file)
        for at in range(reader.num_record_batches):
            yield from map(_size, reader.get_batch(at).columns)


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
