"""A problem as the model reads it: tasks sorted by main topic, and the switched-off parts taken out."""

from dataclasses import dataclass, replace

import numpy as np

from inference.truth.problem import Floats, Ints, Problem, Votes
from inference.truth.reading import Reading
from inference.truth.similar_tasks import nearest_group
from inference.truth.similarity import features
from inference.truth.structure import Graph


@dataclass(frozen=True)
class Layout:
    place: Ints
    """(T,) where each of the problem's tasks stands here."""
    votes: Votes
    known: Ints
    """(T,)"""
    topic: Ints
    """(T,) ascending."""
    n_topics: int
    group: Ints
    """(T,)"""
    centres: Floats
    """(G, K) each group's topic mixture; (1, 1) if expertise does not vary by topic."""
    features: Floats
    """(F, T) F may be 0."""
    graph: Graph | None
    """None if structure has nothing to say."""
    one_to_one: bool
    prior: Floats | None
    """(T,) the caller's prior log-odds."""


def lay_out(problem: Problem, reading: Reading | None, mixtures: Floats) -> Layout:
    """`mixtures` is (T, K)."""
    count = problem.votes.n_tasks
    topic = mixtures.argmax(axis=1).astype(np.uint8)
    order = np.argsort(topic, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(count)

    group: Ints = np.zeros(count, np.int32)
    centres: Floats = np.ones((1, 1))
    table: Floats = np.zeros((0, count), np.float32)
    graph = None
    if reading and problem.pairs:
        graph = Graph(problem.pairs.left[order], problem.pairs.right[order])
        if "topic-expertise" not in problem.without:
            group, centres = nearest_group(mixtures[order], reading.centres), reading.centres
        if len(reading.scores):
            table = features(reading.scores[:, order], graph)
        if "structure" in problem.without or not graph.shares_records:
            graph = None
    return Layout(
        place=place,
        votes=replace(problem.votes, task=place[problem.votes.task]),
        known=np.full(count, -1, np.int8) if problem.known is None else problem.known[order],
        topic=topic[order],
        n_topics=mixtures.shape[1],
        group=group,
        centres=centres,
        features=table,
        graph=graph,
        one_to_one=problem.one_to_one,
        prior=None if problem.prior is None else problem.prior[order].astype(np.float32),
    )
