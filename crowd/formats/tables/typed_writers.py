"""Tables for programs: Parquet and JSON Lines, in which text is unchanged and numbers are numbers."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import length_hint
from typing import Any

import orjson

from crowd.batches import by_size

Numbers = Mapping[str, type[int] | type[float]]
"""The type of each column that holds numbers. All others hold text, so a schema never depends on the rows."""

BATCH_ROWS = 10_000
"""Also the most rows in a Parquet row group. As Python objects, this many take a few megabytes."""


def json_lines_chunks(
    header: Sequence[str], rows: Iterable[Sequence[Any]], numbers: Numbers
) -> Iterator[bytes]:
    for columns in _typed_batches(header, rows, numbers):
        objects = (dict(zip(header, row, strict=True)) for row in zip(*columns, strict=True))
        yield b"\n".join(map(orjson.dumps, objects)) + b"\n"


def parquet_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]], numbers: Numbers) -> Iterator[bytes]:
    """Each batch is sent as soon as it is a row group."""
    # Imported here because it takes tens of megabytes, which most web processes never need.
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    types = {int: pyarrow.int64(), float: pyarrow.float64(), None: pyarrow.string()}
    schema, sink = pyarrow.schema([(name, types[numbers.get(name)]) for name in header]), _Sink()
    with ParquetWriter(sink, schema) as writer:
        for columns in _typed_batches(header, rows, numbers):
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))
            yield sink.take()
    yield sink.take()


def _typed_batches(
    header: Sequence[str], rows: Iterable[Sequence[Any]], numbers: Numbers
) -> Iterator[list[list[Any]]]:
    """Batches of rows, each as a list of columns. An empty cell in a column of numbers becomes None."""
    for batch in by_size(rows, lambda row: len(row) + sum(map(length_hint, row)), BATCH_ROWS):
        yield [
            [None if cell is None or cell == "" else number(cell) for cell in column]
            if (number := numbers.get(name))
            else [None if cell is None else str(cell) for cell in column]
            for name, column in zip(header, zip(*batch, strict=True), strict=True)
        ]


class _Sink(io.RawIOBase):
    """A file that keeps what was written to it only until that is taken."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.parts.append(bytes(content))
        return len(content)

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)
