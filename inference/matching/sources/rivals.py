"""Which pairs compete: a record's partners in one source are rivals, and those in different ones are not."""

import numpy as np

from inference.truth.problem import Floats, Ints
from inference.truth.structure import Graph


class Rivals(Graph):
    """Its nodes are not records, but each record's places for a partner: one for each source. T pairs."""

    def __init__(self, left: Ints, right: Ints, source: Ints) -> None:
        """`source` is (N,), ascending."""
        records, self._sizes = np.stack([left, right]), np.bincount(source)
        count = len(self._sizes)
        places, ends = np.unique(records * count + source[records[::-1]], return_inverse=True)
        super().__init__(*ends.reshape(2, -1))
        self._block = source[places // count] * count + places % count
        """For each place, a number for its record's source together with the partner's."""

    def partnered_share(self, chance: Floats) -> Floats:
        """(2, T) of the records of each end's source, the share with a partner in the other end's source."""
        partners = np.minimum(1, np.bincount(self.ends.ravel(), np.tile(chance, 2)))
        block = self._block[self.ends]
        return np.bincount(self._block, partners)[block] / self._sizes[block // len(self._sizes)]
