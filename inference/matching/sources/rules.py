"""What is declared about the sources, and so where pairs may lie. S sources."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np

from inference.truth.problem import Flags, Ints

FEWEST_PER_SOURCE = 2
"""By judgement: a record's best candidate in a source, and a rival to compare that with."""


class Sources(NamedTuple):
    within: tuple[bool, ...]
    """(S,) whether a source is searched within itself, and two of its records in a cluster are a link."""
    duplicate_free: tuple[bool, ...]
    """(S,) whether a cluster may hold only one of a source's records."""
    one_to_one: bool = False
    """No record has more than one partner in all."""

    @classmethod
    def declared(cls, within: Sequence[bool], duplicate_free: Sequence[bool], one_to_one: bool) -> Self:
        """Among several sources, `one_to_one` says that each is free of duplicates."""
        count = len(within)
        free = tuple(own or (one_to_one and count > 1) for own in duplicate_free)
        searched = tuple(wanted and not own for wanted, own in zip(within, free, strict=True))
        return cls(searched, free, one_to_one if count == 1 else count == 2 and all(free))

    @classmethod
    def of_tables(cls, count: int, one_to_one: bool = False) -> Self:
        """One table is searched for duplicates. Two are matched against each other."""
        return cls.declared([count == 1] * count, [False] * count, one_to_one)

    @property
    def undeclared(self) -> Self:
        """The same blocks, with any number of partners. A search must not drop a beaten rival too soon."""
        return self._replace(duplicate_free=(False,) * len(self.within), one_to_one=False)

    def blocks(self, sizes: Sequence[int]) -> list[tuple[int, int]]:
        """Each two sources whose records can be pairs, the lower first. A source may go with itself."""
        filled = [source for source, size in enumerate(sizes) if size]
        return [(a, b) for a, b in combinations_with_replacement(filled, 2) if a != b or self.within[a]]

    def searches(
        self, tables: Sequence[Sequence[object]], progress: Callable[[float], object]
    ) -> Iterator[tuple[int, int, Callable[[float], object]]]:
        """Each of `blocks`, with a function that reports its progress as a share of all."""
        blocks = self.blocks([len(table) for table in tables])
        for done, block in enumerate(blocks):
            yield *block, partial(lambda before, share: progress((before + share) / len(blocks)), done)

    def per_source(self, per_record: int) -> int:
        """The candidates that a record gets in each source, so that many sources do not multiply the
        pairs."""
        others = max(1, len(self.within) - 1)
        return max(min(per_record, FEWEST_PER_SOURCE), -(-per_record // others))

    def rule_out(self, left_source: Ints, right_source: Ints) -> Flags:
        """Which pairs lie within a source that is free of duplicates. They may predate that declaration."""
        return (left_source == right_source) & np.array(self.duplicate_free)[left_source]


def source_numbers(tables: Sequence[Sequence[object]]) -> Ints:
    """(N,) each record's source. Records are numbered through all the tables in turn."""
    return np.repeat(np.arange(len(tables)), [len(table) for table in tables])


def table_starts(tables: Sequence[Sequence[object]]) -> list[int]:
    """(S,) the number of each table's first record."""
    return np.cumsum([0, *map(len, tables[:-1])]).tolist()
