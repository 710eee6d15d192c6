import tracemalloc

from inference.matching.fields import align_fields
from inference.records import Record

BYTES_A_CELL = 100
"""Room for a reference to each value. A set of its words takes several times that."""


def test_aligning_wide_tables_splits_only_the_columns_that_it_compares(monkeypatch):
    monkeypatch.setattr("inference.matching.fields._MOST_PROPERTIES", 5)
    rows, columns = 40, 500
    records = [
        Record(str(row), tuple((f"c{column}", f"word{row} term{column}") for column in range(columns)))
        for row in range(rows)
    ]
    tracemalloc.start()
    aligned = align_fields(records, records)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sorted(aligned) == sorted((name, name) for name, _ in records[0].fields)
    assert peak < 2 * rows * columns * BYTES_A_CELL
