"""Records as vectors for finding candidates. Rows are made on demand, so only one table's are ever held."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, starmap

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from inference.matching.fields import name_columns
from inference.matching.neighbours import largest_in_rows, places_in_row
from inference.matching.text import Tokens, count_terms, rarity, tfidf
from inference.records import Record

_BLOCK = 5000  # records turned into vectors at a time
# Only so much of a value and of a record is read, which bounds the time and memory that a record takes.
_VALUE_CHARACTERS = 200
_RECORD_CHARACTERS = 400
_PAIRED_WORDS = 5  # how many of a record's rarest words are also looked up in pairs


class _View:
    """TF-IDF over one kind of term. counts: (N, T) tokens in records; terms: (T, V) terms in tokens."""

    def __init__(self, counts: csr_array, terms: csr_array | None = None) -> None:
        self._counts, self._terms = counts, terms
        blocks = (self._term_counts(start, start + _BLOCK) for start in range(0, counts.shape[0], _BLOCK))
        records_with = sum(np.bincount(block.indices, minlength=block.shape[1]) for block in blocks)
        self._idf = np.log((counts.shape[0] + 1) / (records_with + 0.5)).astype(np.float32)

    def rows(self, start: int, stop: int) -> csr_array:
        return tfidf(self._term_counts(start, stop), self._idf)

    def _term_counts(self, start: int, stop: int) -> csr_array:
        return self._counts[start:stop] if self._terms is None else self._counts[start:stop] @ self._terms


class Space:
    """A record's TF-IDF views, concatenated so that a dot product is the weighted mean of their cosines."""

    def __init__(self, *views: tuple[_View, float]) -> None:
        self._views, self._weights = [view for view, _ in views], np.array([weight for _, weight in views])

    def rows(self, start: int, stop: int) -> csr_array:
        """(stop - start, V) rows of length 1, or 0 for an empty record."""
        return vstack([self._block(i, min(i + _BLOCK, stop)) for i in range(start, stop, _BLOCK)], "csr")

    def _block(self, start: int, stop: int) -> csr_array:
        parts = [view.rows(start, stop) for view in self._views]
        sizes = np.stack([np.diff(part.indptr) for part in parts], axis=1)
        shares = self._weights * (sizes > 0)  # a view that a record lacks passes its weight to the others
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
        joined = hstack(parts, "csr")
        joined.data *= np.repeat(np.sqrt(shares).astype(np.float32), sizes.ravel())
        return joined


def record_spaces(left: Sequence[Record], right: Sequence[Record] | None) -> tuple[Space, Space]:
    """Keys to look records up by, and vectors to compare them by. The right records follow the left.

    Columns are not paired up between the tables. Among many sparse ones a wrong pairing is likely, and it
    would compare one table's titles with the other's authors.
    """
    tables = [(records, name_columns(records)) for records in (left, right or ())]

    def names_and_other_values() -> Iterator[tuple[str, list[str]]]:
        for records, columns in tables:
            for record in records:
                name = " ".join([value for column, value in record.fields if column in columns])
                others = [
                    value[:_VALUE_CHARACTERS] for column, value in record.fields if column not in columns
                ]
                yield name[:_VALUE_CHARACTERS], others

    counts, tokens = _split(name for name, _ in names_and_other_values())
    names = _View(counts, tokens.trigrams())
    counts, tokens = _split(starmap(_bounded_text, names_and_other_values()))
    text, codes = _View(counts, tokens.trigrams()), _View(counts, tokens.trigrams(codes_only=True))
    words = counts @ tokens.words()[0]
    del tokens
    # The weights were chosen on the tuning sets of benchmarks.matching.candidates.
    keys = Space((_View(words), 1), (_View(_word_pairs(words)), 0.3), (codes, 0.5), (names, 1))
    return keys, Space((text, 0.75), (names, 0.18), (codes, 0.07))


def _split(texts: Iterable[str]) -> tuple[csr_array, Tokens]:
    """(N, T) counts, and the T distinct tokens, each as a text of its own."""
    counts, tokens = count_terms(map(str.split, texts))
    return counts, Tokens(tokens)


def _bounded_text(name: str, others: list[str]) -> str:
    """A record's text, cut to a fixed length: its name first, then its values from the shortest up."""
    if len(name) + sum(map(len, others)) + len(others) > _RECORD_CHARACTERS:
        others = sorted(others, key=lambda value: (len(value), value))
    return " ".join([name, *others])[:_RECORD_CHARACTERS]


def _word_pairs(words: csr_array) -> csr_array:
    """(N, K) pairs of each record's rarest words. `john` and `smith` are common, but seldom together."""
    shared = np.bincount(words.indices, minlength=words.shape[1]) > 1
    weights = csr_array(((rarity(words) * shared)[words.indices], words.indices, words.indptr), words.shape)
    rarest = largest_in_rows(weights, _PAIRED_WORDS).sorted_indices()
    table = np.full((words.shape[0], _PAIRED_WORDS), -1, np.int64)
    table[np.repeat(np.arange(len(table)), np.diff(rarest.indptr)), places_in_row(rarest)] = rarest.indices
    first, second = np.array(list(combinations(range(_PAIRED_WORDS), 2))).T
    rows, places = np.nonzero(table[:, second] >= 0)
    keys = table[rows, first[places]] * words.shape[1] + table[rows, second[places]]
    distinct, columns = np.unique(keys, return_inverse=True)
    entries = np.ones(len(rows), np.float32), (rows.astype(np.int32), columns.astype(np.int32))
    return csr_array(entries, (len(table), len(distinct)))
