"""Task groups, each task's most similar tasks within its group, and the topics that it borrows from them."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from inference.matching.text import count_terms, tfidf
from inference.truth.corpus import Corpus
from inference.truth.problem import Floats, Ints

# The form of the similarity is the TEST paper's. The values here were not tuned: similar tasks earn nothing
# measurable on the sets of docs/benchmarks/truth.md.
PROPERTY_WEIGHT, DOMAIN_WEIGHT, VALUE_WEIGHT = 0.65, 0.1, 0.25
THRESHOLD = 0.8
"""Tasks that are less similar borrow nothing from each other."""
_BORROWED_WORDS = 10.0
"""The similar tasks together count as much as so many words of the task's own."""
_GROUPS_A_TOPIC = 2
_SMOOTHING, _TINY = 0.01, 1e-12

# Judgements that bound time and memory.
NEIGHBOURS, _WINDOW = 16, 5
"""A task keeps so many similar ones, out of those within this window on each side in two sorted orders."""
_SKETCH = (24, 8, 48)
"""The dimensions that properties, domains and values are projected to."""
_PROPERTY_BITS, _VALUE_BITS = 8, 24
"""Of a record's locality-sensitive hash."""
_K_MEANS_ROUNDS, _TASKS_A_BLOCK = 5, 8192


def group_centres(sample: Floats, n_groups: int | None = None) -> Floats:
    """(G, K) k-means over (S, K) mixtures, started from the pure topics and their commonest blends."""
    n_topics = sample.shape[1]
    first, second = np.triu_indices(n_topics, 1)
    common = np.argsort(-(sample.T @ sample)[first, second], kind="stable")
    pure = np.eye(n_topics, dtype=np.float32)
    centres = np.concatenate([pure, (pure[first[common]] + pure[second[common]]) / 2])
    centres = centres[: n_groups or _GROUPS_A_TOPIC * n_topics]
    for _ in range(_K_MEANS_ROUNDS):
        member = np.eye(len(centres), dtype=np.float32)[nearest_group(sample, centres)]
        centres = (member.T @ sample + centres) / (member.sum(axis=0)[:, None] + 1)
    return centres


def nearest_group(mixtures: Floats, centres: Floats) -> Ints:
    """(T,)"""
    return (mixtures @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


def similar_tasks(corpus: Corpus, words: csr_array, group: Ints) -> csr_array:
    """(T, T) the prior similarity β, with at most NEIGHBOURS entries a row, from (N, V) word counts.

    Records get a locality-sensitive hash. Tasks are sorted by group and by the hash of one record, and each
    is compared with the few beside it; then again by the other record.
    """
    random = np.random.default_rng(0)
    parts = (corpus.cells.sign(), count_terms([domain] for domain in _domains(corpus.ids))[0], words)
    rare = (np.ones(parts[0].shape[1], np.float32), np.ones(parts[1].shape[1], np.float32), None)
    sketches = [
        tfidf(part, idf) @ _projection(part.shape[1], size, random)
        for part, idf, size in zip(parts, rare, _SKETCH, strict=True)
    ]
    signs = np.hstack([sketches[0][:, :_PROPERTY_BITS], sketches[2][:, :_VALUE_BITS]]) > 0
    rank = np.argsort(np.argsort(signs @ (1 << np.arange(signs.shape[1])[::-1]), kind="stable"))
    left, right = rank[corpus.left], rank[corpus.right]
    count = len(group)
    found = np.zeros((count, 4 * _WINDOW), np.int32)
    likeness = np.zeros(found.shape, np.float32)
    for side, order in enumerate((np.lexsort((right, left, group)), np.lexsort((left, right, group)))):
        near, alike = _compare_adjacent(corpus, sketches, group, order)
        columns = slice(2 * _WINDOW * side, 2 * _WINDOW * (side + 1))
        found[order, columns], likeness[order, columns] = near.T, alike.T
    for column in range(2 * _WINDOW):
        likeness[:, 2 * _WINDOW :][found[:, 2 * _WINDOW :] == found[:, [column]]] = 0
    likeness[likeness < THRESHOLD] = 0
    np.put_along_axis(likeness, np.argsort(likeness, axis=1)[:, :-NEIGHBOURS], 0, axis=1)
    starts = np.arange(count + 1) * found.shape[1]
    prior = csr_array((likeness.ravel(), found.ravel(), starts), (count, count))
    prior.eliminate_zeros()
    return prior


def borrow_topics(counts: Floats, prior: csr_array) -> Floats:
    """(T, K) topic counts with those of similar tasks added. λ is β, reweighted by how well topics agree."""
    own = counts + np.float32(_SMOOTHING)
    own /= own.sum(axis=1, keepdims=True)
    borrowed = np.empty_like(counts)
    for start in range(0, len(counts), _TASKS_A_BLOCK):
        rows = slice(start, start + _TASKS_A_BLOCK)
        block = prior[rows]
        mine = np.repeat(own[rows], np.diff(block.indptr), axis=0)
        block.data = block.data * np.einsum("nk,nk->n", mine, own.take(block.indices, axis=0))
        borrowed[rows] = block @ own
    return counts + _BORROWED_WORDS * borrowed / (borrowed.sum(axis=1, keepdims=True) + 1)


def _compare_adjacent(
    corpus: Corpus, sketches: list[Floats], group: Ints, order: Ints
) -> tuple[Ints, Floats]:
    """(2 * _WINDOW, T) each: for each place in `order`, the tasks beside it and their similarity."""
    near = np.tile(order.astype(np.int32), (2 * _WINDOW, 1))
    alike = np.zeros(near.shape, np.float32)
    weights = np.sqrt(np.array([PROPERTY_WEIGHT, DOMAIN_WEIGHT, VALUE_WEIGHT], np.float32))
    for start in range(0, len(order), _TASKS_A_BLOCK):
        tasks = order[start : start + _TASKS_A_BLOCK + _WINDOW]
        parts = []
        for sketch, weight in zip(sketches, weights, strict=True):
            both = sketch[corpus.left[tasks]] + sketch[corpus.right[tasks]]
            parts.append(both * (weight / np.sqrt(np.einsum("td,td->t", both, both) + _TINY))[:, None])
        vectors = np.hstack(parts)
        for step in range(1, min(_WINDOW + 1, len(tasks))):
            cosine = np.einsum("td,td->t", vectors[:-step], vectors[step:])
            cosine *= group[tasks[:-step]] == group[tasks[step:]]
            earlier, later = slice(start, start + len(cosine)), slice(start + step, start + len(tasks))
            near[step - 1, earlier], alike[step - 1, earlier] = tasks[step:], cosine
            near[-step, later], alike[-step, later] = tasks[:-step], cosine
    return near, alike


def _projection(terms: int, size: int, random: np.random.Generator) -> Floats:
    """(terms, size) keeps cosines: exactly if the terms fit, and roughly if not."""
    if terms <= size:
        return np.eye(terms, size, dtype=np.float32)
    return random.standard_normal((terms, size), np.float32)


def _domains(ids: list[str]) -> list[str]:
    """The pay-level domain of each IRI. Other ids all get the same, empty one."""
    if not any("://" in name for name in ids):
        return [""] * len(ids)
    from tldextract import TLDExtract  # slow to import, and tables never need it

    extract = TLDExtract(suffix_list_urls=(), cache_dir=None)
    domain = cache(lambda host: extract(host).top_domain_under_public_suffix or host)
    return [domain(name.split("/")[2]) if "://" in name else "" for name in ids]
