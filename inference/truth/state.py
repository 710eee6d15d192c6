"""What a run hands to the next: named arrays in a compressed archive, with no pickle."""

import io
import json
import zlib
from dataclasses import dataclass, fields

import numpy as np

from inference.truth.model import Parameters
from inference.truth.problem import Problem
from inference.truth.record_features import RecordFeatures

_VERSION = 3
"""Raise it when the meaning of any stored array changes: older states are then ignored."""
_REFIT_AFTER, _ANSWERS_A_NEW_KNOWN = 1.25, 500
"""Judgements: fit afresh when answers or known truths change by this factor, plus a truth in so many."""
_REFIT_UNDER = 300
"""A judgement: with fewer answers, a fresh fit is as quick, and owes nothing to an early guess."""


@dataclass(frozen=True)
class State:
    extracted: RecordFeatures | None
    parameters: Parameters
    n_tasks: int
    answers: int
    """At the last fit from scratch; 0 if they were too few to build on."""
    known: int
    """Likewise."""
    one_to_one: bool

    def can_resume(self, problem: Problem) -> bool:
        """Whether the problem is still near the one that was last fitted from scratch."""
        votes = problem.votes
        return (
            votes.n_tasks == self.n_tasks
            and votes.n_workers >= len(self.parameters.skill)
            and problem.one_to_one == self.one_to_one
            and max(_REFIT_UNDER, self.answers / _REFIT_AFTER)
            <= len(votes.task)
            <= self.answers * _REFIT_AFTER
            and count_known(problem) <= self.known * _REFIT_AFTER + self.answers / _ANSWERS_A_NEW_KNOWN
        )


def count_known(problem: Problem) -> int:
    return 0 if problem.known is None else int(np.count_nonzero(problem.known >= 0))


def pack(state: State, problem: Problem) -> bytes:
    header = {
        "fits": _fingerprint(problem, state.n_tasks),
        "state": [state.n_tasks, state.answers, state.known, state.one_to_one],
    }
    arrays = [getattr(state.parameters, field.name) for field in fields(Parameters)]
    if state.extracted:
        header["extracted"] = [
            state.extracted.topic_words,
            state.extracted.fitted_tasks,
            state.extracted.fields,
        ]
        arrays += [state.extracted.scores, state.extracted.shares, state.extracted.centres]
    buffer = io.BytesIO()
    buffer.write(json.dumps(header, default=int).encode() + b"\n")
    for array in arrays:
        np.save(buffer, array, allow_pickle=False)
    return zlib.compress(buffer.getvalue(), 1)


def unpack(packed: bytes | None, problem: Problem) -> State | None:
    """None unless the bytes are the state of this problem, of its first tasks, or of its `earlier_place`s."""
    try:
        buffer = io.BytesIO(zlib.decompress(packed or b""))
        header = json.loads(buffer.readline())
        fits = _fingerprint(problem, header["state"][0])
        if problem.earlier_place is not None:
            fits[1:3] = header["fits"][1:3]
        if header["fits"] != fits:
            return None
    except (zlib.error, ValueError, LookupError, TypeError):
        return None
    parameters = Parameters(*(np.load(buffer) for _ in fields(Parameters)))
    extracted = None
    if "extracted" in header:
        words, fitted_tasks, names = header["extracted"]
        scores, shares, centres = (np.load(buffer) for _ in range(3))
        extracted = RecordFeatures(
            scores, shares, centres, tuple(map(tuple, words)), fitted_tasks, tuple(map(tuple, names))
        )
    return State(extracted, parameters, *header["state"])


def _fingerprint(problem: Problem, n_tasks: int) -> list[object]:
    """Equal for two problems whose first `n_tasks` tasks pair the same records, read in the same way."""
    pairs = problem.pairs
    ends = pairs and zlib.crc32(np.array([pairs.left[:n_tasks], pairs.right[:n_tasks]], np.int64).tobytes())
    return [_VERSION, min(n_tasks, problem.votes.n_tasks), ends, sorted(problem.without)]
