"""How alike the two records of each task are: overall, field by field, and beside their rivals."""

import numpy as np
from scipy.sparse import csr_array

from inference.matching.text import paired_dots, tfidf
from inference.truth.corpus import Corpus
from inference.truth.problem import Floats, Ints
from inference.truth.structure import Graph

_OVERALL = 4
"""Words, trigrams, codes and the trigrams of codes."""
_STEPS, _ABSENT = 254, 255
"""A cosine is stored in one byte."""

# Judgements that bound time and memory.
_MOST_FIELDS, _FIELDS_TRIED = 14, 40
_SAMPLE = 2000
"""Fields are matched on so many tasks."""

# Judgements about records.
_LEAST_LIKENESS, _SAME_NAME_BONUS = 0.001, 2
"""Two fields are matched from this mean cosine, which counts so many times if they have the same name."""
_MARGIN_STEEPNESS, _MARGIN_HEIGHT = 10, 0.25
"""Shape a soft step for "beats its best rival", about as large as the other features."""
_AGREEMENT_EDGES = (0.35, 0.7, 0.95)
"""The cosines that part a field's levels of agreement: different, partly alike, a slip, and the same."""


def pair_scores(corpus: Corpus, words: csr_array) -> tuple[Ints, tuple[tuple[str, str], ...]]:
    """(S, T) cosines as bytes, and the left and right names of the matched fields.

    They come from the cells' (C, V) word counts: four overall, then one a matched field.
    """

    def overall(view: csr_array) -> Ints:
        return _cosines(tfidf(corpus.owners @ view, copy=False), corpus.left, corpus.right)

    # One view at a time, since each is several times the size of the text.
    of_codes = overall(corpus.tokens.codes()), overall(corpus.tokens.trigrams(codes_only=True))
    trigrams = corpus.tokens.trigrams()
    rows = [overall(words), overall(trigrams), *of_codes]
    cells = tfidf(trigrams, copy=False)
    matched = _matched_fields(corpus, cells)
    for left_field, right_field in matched:
        left, right = _cell_of(corpus, left_field)[corpus.left], _cell_of(corpus, right_field)[corpus.right]
        rows.append(_cosines(cells, left, right))
    return np.array(rows), tuple((corpus.properties[a], corpus.properties[b]) for a, b in matched)


def _cosines(vectors: csr_array, left: Ints, right: Ints) -> Ints:
    """(T,) bytes. A side that is empty, or has the index -1, is absent, which is not the same as unlike."""
    filled = np.append(np.diff(vectors.indptr) > 0, False)
    both = filled[left] & filled[right]
    scores = np.full(len(left), _ABSENT, np.uint8)
    scores[both] = np.rint(paired_dots(vectors, left[both], right[both]) * _STEPS)
    return scores


def _cell_of(corpus: Corpus, field: int) -> Ints:
    """(N,) each record's cell for the property, or -1."""
    return corpus.cells[:, [field]].toarray()[:, 0] - 1


def _matched_fields(corpus: Corpus, cells: csr_array) -> list[tuple[int, int]]:
    """The left and right properties whose values resemble each other most, whatever their names."""
    sample = corpus.shuffled[:_SAMPLE]
    sides = []
    for records in (corpus.left[sample], corpus.right[sample]):
        present = corpus.cells[records]
        uses = np.bincount(present.indices, minlength=present.shape[1])
        fields = np.argsort(-uses, kind="stable")[: min(_FIELDS_TRIED, np.count_nonzero(uses))]
        found = present[:, fields].tocoo()
        values = cells[found.data - 1].tocoo()
        # Each sampled task gets columns of its own, so one product sums the cosines within tasks.
        column = found.row[values.row].astype(np.int64) * cells.shape[1] + values.col
        sides.append((fields, values.data, found.col[values.row], column))
    columns = np.unique(np.concatenate([side[3] for side in sides]))
    left, right = (
        csr_array((data, (row, np.searchsorted(columns, column))), (len(fields), len(columns)))
        for fields, data, row, column in sides
    )
    likeness = (left @ right.T).toarray()
    likeness[sides[0][0][:, None] == sides[1][0]] *= _SAME_NAME_BONUS
    matched: list[tuple[int, int]] = []
    while len(matched) < _MOST_FIELDS and likeness.max(initial=0) > _LEAST_LIKENESS * len(sample):
        row, column = np.unravel_index(likeness.argmax(), likeness.shape)
        matched.append((int(sides[0][0][row]), int(sides[1][0][column])))
        likeness[row], likeness[:, column] = 0, 0
    return matched


def features(scores: Ints, graph: Graph) -> Floats:
    """(F, T) centred features from `pair_scores`. The first is the mean cosine of words and trigrams."""
    present = scores != _ABSENT
    cosines = np.where(present, scores, 0).astype(np.float32) / _STEPS
    overall = (cosines[0] + cosines[1]) / 2
    rows = [overall, *cosines, *np.sqrt(cosines[:_OVERALL]), *present[2:3], *present[_OVERALL:]]
    for score in (overall, cosines[3], *cosines[_OVERALL : _OVERALL + 1]):
        margins = score - graph.best_rival(score)
        if not graph.two_tables:
            margins.sort(axis=0)
        rows.extend([*margins, *np.tanh(_MARGIN_STEEPNESS * margins) * _MARGIN_HEIGHT])
    table = np.array(rows, np.float32)
    table -= table.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    return table


def features_of_field(field: int, n_fields: int) -> list[int]:
    """The rows of `features` that hold a matched field's cosine, and whether both records have the field."""
    cosine = 1 + _OVERALL + field
    return [cosine, cosine + n_fields + _OVERALL + 1]


def agreement_patterns(scores: Ints) -> Ints:
    """(T,) the same number for tasks whose fields all agree to the same level, or are absent alike."""
    edges = [*np.multiply(_AGREEMENT_EDGES, _STEPS), _ABSENT]
    level_of = np.digitize(np.arange(_ABSENT + 1), edges)
    code = np.zeros(scores.shape[1], np.int64)
    for field in scores[_OVERALL:]:
        code = code * (len(edges) + 1) + level_of[field]
    return np.unique(code, return_inverse=True)[1]
