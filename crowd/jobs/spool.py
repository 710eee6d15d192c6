"""Checked rows wait on disk until the whole upload is known to be good, so memory stays flat."""

import marshal
import tempfile
from collections.abc import Iterator
from typing import Any

from crowd.db.transactions import BATCH_ROWS


class Spool:
    """A list of plain tuples in a temporary file. Append them all first, and then iterate."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (it goes when the spool does)
        self.sizes: list[int] = []
        self.pending: list[tuple[Any, ...]] = []

    def append(self, row: tuple[Any, ...]) -> None:
        self.pending.append(row)
        if len(self.pending) == BATCH_ROWS:
            self.sizes.append(self.file.write(marshal.dumps(self.pending)))
            self.pending = []

    def __len__(self) -> int:
        return len(self.sizes) * BATCH_ROWS + len(self.pending)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self.file.seek(0)
        for size in self.sizes:
            yield from marshal.loads(self.file.read(size))
        yield from self.pending

    def __del__(self) -> None:
        self.file.close()
