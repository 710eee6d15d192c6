"""A partition of a text's mentions as groups or as labels, and how two partitions compare."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.documents import Groups


def labels_of(groups: Groups, n_mentions: int) -> list[int]:
    """For each mention, the first mention of its group."""
    labels = list(range(n_mentions))
    for group in groups:
        if len(group) > 1:
            first = min(group)
            for mention in group:
                labels[mention] = first
    return labels


def groups_of(labels: Iterable[Hashable]) -> Groups:
    """Every mention in one group, lone ones too, in order of first mention."""
    members: dict[Hashable, list[int]] = {}
    for mention, label in enumerate(labels):
        members.setdefault(label, []).append(mention)
    return tuple(map(tuple, members.values()))


def mention_pairs(n_mentions: int) -> tuple[NDArray[np.intp], ...]:
    """The lower and the higher index of every pair, each (n_pairs,). All pair arrays follow this order."""
    return _few_pairs(n_mentions) if n_mentions <= 100 else np.triu_indices(n_mentions, 1)


@cache
def _few_pairs(n_mentions: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(n_mentions, 1)


def square(values: NDArray[np.float64], n_mentions: int, diagonal: float) -> NDArray[np.float64]:
    """`values` (n_pairs,) as a symmetric (n_mentions, n_mentions)."""
    lower, higher = mention_pairs(n_mentions)
    matrix = np.full((n_mentions, n_mentions), diagonal, dtype=float)
    matrix[lower, higher] = matrix[higher, lower] = values
    return matrix


def rightly_placed(proposed: Groups, true: Groups, n_mentions: int) -> list[bool]:
    """For each mention, whether the rest of its proposed class has precision and recall of at least a half.

    A mention that is proposed alone is rightly placed only if it truly stands alone.
    """
    given, actual = labels_of(proposed, n_mentions), labels_of(true, n_mentions)
    both = list(zip(given, actual, strict=True))
    given_size, actual_size, shared = Counter(given), Counter(actual), Counter(both)
    return [
        2 * (shared[one, other] - 1) >= max(given_size[one], actual_size[other]) - 1 for one, other in both
    ]


@dataclass(frozen=True, slots=True)
class PairCounts:
    """Linked pairs of mentions. Add the counts of several texts to pool them."""

    right: int = 0
    proposed: int = 0
    true: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(self.right + other.right, self.proposed + other.proposed, self.true + other.true)

    @property
    def precision(self) -> float:
        return self.right / self.proposed if self.proposed else 1.0

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.proposed + self.true) if self.proposed + self.true else 1.0


def count_pairs(proposed: Groups, true: Groups) -> PairCounts:
    """Takes time in proportion to the mentions, not to the pairs."""
    true_group = {mention: number for number, group in enumerate(true) for mention in group}
    overlaps = Counter(
        (number, true_group[mention])
        for number, group in enumerate(proposed)
        for mention in group
        if mention in true_group
    )
    return PairCounts(_pairs(overlaps.values()), _pairs(map(len, proposed)), _pairs(map(len, true)))


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)
