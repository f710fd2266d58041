"""Decodes Parquet files with pyarrow. C++ finds the files, reads their bytes and takes the rows."""

import io
from typing import Any

from headrace import _core
from headrace._errors import DataError, UsageError

_MiB = 1 << 20
_BATCH_BYTES = 8 * _MiB
# A value that repeats is stored once, so a file's sizes may say little about its decoded rows.
_MOST_ROWS = 16_384
_MOST_ROWS_OF_BYTES = 256
# Each column reads ahead through a buffer of its own.
_ALL_BUFFERS = 64 * _MiB


class _File(io.RawIOBase):
    def __init__(self, file: _core.ParquetFile) -> None:
        self._file = file
        self._size = file.size()
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> Any:
        left = max(self._size - self._position, 0)
        data = self._file.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return data.data


def decode(file: _core.ParquetFile) -> object:
    """A capsule with the stream of the file's rows. It holds neither the file nor a row group."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise UsageError(
            f"{file.path()}: it is Parquet, which needs pyarrow; run: pip install pyarrow"
        ) from error
    source = _File(file)
    try:
        metadata = pyarrow.parquet.read_metadata(source)
        buffer = min(max(_ALL_BUFFERS // max(metadata.num_columns, 1), _MiB // 16), 8 * _MiB)
        parquet = pyarrow.parquet.ParquetFile(
            source,
            metadata=metadata,
            buffer_size=buffer,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        schema = parquet.schema_arrow
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{file.path()}: it cannot be read as Parquet: {error}") from error
    wanted = set(file.columns())
    names = [name for name in schema.names if name in wanted] if wanted else None
    # pyarrow's own threads could still hold the file, and ask for the GIL, when Python exits.
    batches = parquet.iter_batches(_batch_rows(metadata), columns=names, use_threads=False)
    if names is not None:
        schema = pyarrow.schema([schema.field(name) for name in names], schema.metadata)
        # A name with a dot may also have picked a structure's member.
        batches = (batch.select(names) for batch in batches)
    return pyarrow.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()


def _batch_rows(metadata: Any) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max(
        (group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0
    )
    has_bytes = any(
        column.physical_type == "BYTE_ARRAY" and column.logical_type.type == "NONE"
        for column in metadata.schema
    )
    most = _MOST_ROWS_OF_BYTES if has_bytes else _MOST_ROWS
    return int(min(max(_BATCH_BYTES // max(row_bytes, 1), 1), most))
