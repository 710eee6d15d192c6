"""The one way in to truth inference. SciPy is imported only once TEST runs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inference.truth.baselines import dawid_skene, majority
from inference.truth.choices import METHODS, PARTS
from inference.truth.problem import Problem, Truths

_HOLD_PRIORS_WITHIN = 0.05
"""A change of this share in the answers would move every pair a little, and none usefully."""


def infer(
    problem: Problem,
    method: str = "test",
    previous: bytes | None = None,
    on_round: Callable[[], object] = lambda: None,
) -> Truths:
    """Infer truths and expertise.

    `previous` is the `state` of an earlier run, for a warm start. Since then tasks, workers and records may
    have been appended, and votes and known truths changed. A state that does not fit is ignored.
    """
    if method not in METHODS or not problem.without <= set(PARTS):
        raise ValueError(f"unknown method or part among {method!r} and {sorted(problem.without)}")
    if method == "majority" or problem.votes.n_tasks == 0:
        return majority(problem)
    return dawid_skene(problem) if method == "dawid-skene" else _test(problem, previous, on_round)


def _test(problem: Problem, previous: bytes | None, on_round: Callable[[], object]) -> Truths:
    from inference.truth.layout import lay_out
    from inference.truth.model import Model
    from inference.truth.reading import read_pairs
    from inference.truth.state import State, count_known, pack, unpack
    from inference.truth.summary import summarise

    if problem.prior is not None:
        problem = replace(problem, without=problem.without | {"similarity", "structure"}, one_to_one=False)
    votes = problem.votes
    saved = unpack(previous, problem)
    reading = saved.reading if saved else None
    if problem.pairs and not (saved and saved.n_tasks == votes.n_tasks):
        reading = read_pairs(problem.pairs, problem.without, reading, problem.n_topics, problem.n_groups)
    mixtures = reading.mixtures if reading else np.ones((votes.n_tasks, 1), np.float32)

    model = Model(lay_out(problem, reading, mixtures), on_round)
    if saved and saved.can_resume(problem):
        model.resume(saved.parameters, abs(len(votes.task) / saved.answers - 1) < _HOLD_PRIORS_WITHIN)
        answers, known = saved.answers, saved.known
    else:
        model.fit()
        answers, known = 0 if model.tiny else len(votes.task), count_known(problem)
    state = State(reading, model.parameters(), votes.n_tasks, answers, known, problem.one_to_one)
    truths = summarise(model, problem, mixtures, reading.topic_words if reading else ((),))
    return replace(truths, state=pack(state, problem))
