"""The records behind the tasks, split into tokens once. N records, C cells (one property of one record)."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from inference.matching.text import Tokens, sorted_terms
from inference.truth.problem import Ints, Pairs

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, the multiplier of Fibonacci hashing."""


@dataclass(frozen=True)
class Corpus:
    """Records are numbered in an order that follows from their content, so ids and rows leave no trace."""

    left: Ints
    """(T,) in [0, N)."""
    right: Ints
    """(T,)"""
    ids: list[str]
    properties: list[str]
    """The P property names, sorted."""
    cells: csr_array
    """(N, P) one more than the number of the cell, where a record has the property."""
    tokens: Tokens
    """Of the C cells."""
    owners: csr_array
    """(N, C) sums cells into records."""
    shuffled: Ints
    """(T,) the tasks in an order that levels random, and follows from their content. Samples are its head."""


def build_corpus(pairs: Pairs) -> Corpus:
    """Each record is read once and let go, since as Python objects they take ten times their text's size."""
    used, ends = np.unique(np.stack([pairs.left, pairs.right]), return_inverse=True)
    ids: list[str] = []
    numbers: dict[str, int] = {}
    checksums, columns, starts = array("Q"), array("i"), array("i", [0])

    def cell_texts() -> Iterator[str]:
        for record in map(pairs.records.__getitem__, used.tolist()):
            fields = sorted(record.fields)
            values: dict[str, list[str]] = {}
            for name, value in fields:
                values.setdefault(name, []).append(value)
            ids.append(record.id)
            checksums.append(crc32(repr(fields).encode()))
            columns.extend([numbers.setdefault(name, len(numbers)) for name in values])
            starts.append(len(columns))
            yield from map(" ".join, values.values())

    tokens = Tokens(cell_texts())
    digests = np.array(checksums)
    order = np.argsort(digests, kind="stable")
    left, right = np.argsort(order)[ends]
    properties, rank = sorted_terms(numbers)
    cell, rows = np.arange(len(columns), dtype=np.int32), np.array(starts)
    mixed = (digests[ends[0]] + digests[ends[1]]) * _GOLDEN_RATIO
    return Corpus(
        left=left,
        right=right,
        ids=[ids[index] for index in order.tolist()],
        properties=properties,
        cells=csr_array((cell + 1, rank[np.array(columns)], rows), (len(ids), len(properties)))[order],
        tokens=tokens,
        owners=csr_array((np.ones(len(cell), np.float32), cell, rows), (len(ids), len(cell)))[order],
        shuffled=np.lexsort((right, left, mixed)),
    )
