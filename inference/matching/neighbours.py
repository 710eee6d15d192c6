"""A shortlist of similar rows for each row, at a cost that does not grow with the table searched."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_VISITS = 3000  # rows of the table looked at for one query
_LONGEST_POSTING = 1000  # rows listed for one term: those in which it weighs most


def places_in_row(matrix: csr_array) -> NDArray[np.intp]:
    """(nnz,) 0, 1, 2... along each row."""
    return np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], np.diff(matrix.indptr))


def largest_in_rows(matrix: csr_array, most: int) -> csr_array:
    """The same matrix with only the `most` largest entries of each row."""
    sizes = np.diff(matrix.indptr)
    keep = np.repeat(sizes <= most, sizes)
    for row in np.flatnonzero(sizes > most).tolist():
        start, end = matrix.indptr[row : row + 2]
        keep[start + np.argpartition(matrix.data[start:end], -most)[-most:]] = True
    ends = np.concatenate([[0], np.cumsum(np.minimum(sizes, most))]).astype(matrix.indptr.dtype)
    return csr_array((matrix.data[keep], matrix.indices[keep], ends), matrix.shape)


class Index:
    """An inverted index. A query looks up its rarest, heaviest terms until it has seen `_VISITS` rows."""

    def __init__(self, vectors: csr_array) -> None:
        """vectors: (N, V) the rows to be found."""
        self._postings = largest_in_rows(vectors.T.tocsr(), _LONGEST_POSTING)
        self._costs = np.diff(self._postings.indptr)

    def shortlist(self, queries: csr_array, most: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """(S,) query and (S,) row: up to `most` rows for each of the (Q, V) queries, which it overwrites."""
        sizes = np.diff(queries.indptr)
        costs = self._costs[queries.indices]
        order = np.lexsort((costs / np.maximum(queries.data, 1e-9), np.repeat(np.arange(len(sizes)), sizes)))
        spent = np.concatenate([[0], np.cumsum(costs[order], dtype=np.int64)])
        over = spent[1:] - np.repeat(spent[queries.indptr[:-1]], sizes) > _VISITS
        queries.data[order[over]] = 0
        queries.eliminate_zeros()
        found = largest_in_rows(queries @ self._postings, most)
        return np.repeat(np.arange(len(sizes)), np.diff(found.indptr)), found.indices.astype(np.intp)
