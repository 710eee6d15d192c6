"""Precision and recall from a stratified random sample of verdicts.

A link says that two things are the same. A pair has at most one, a passage many. Each checked item gives
three counts: its correct links, its wrong links, and the true links that it missed.

The bounds come from a Bayesian bootstrap, which draws each stratum's unchecked items from its checked ones
plus one pseudo-observation: a wrong item for the lower bound, a correct one for the upper. So a sample with
no errors still gets a lower bound below 100%. For pairs in one stratum, this is the exact hypergeometric
interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LEVEL = 0.95
DRAWS = 4000


@dataclass(frozen=True)
class Stratum:
    size: int
    linked: bool
    """Whether its verdicts claim any links. If not, its only possible errors are missed links."""
    checked: Array  # (n, 3): right, wrong, missed
    unsure: int = 0
    """Items that the reviewer could not judge: wrong for the lower bound, and correct for the upper."""


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float
    high: float


def ratios(totals: Array, empty: float) -> Array:
    """(..., 3) counts as (..., 2) precision and recall."""
    right = totals[..., :1]
    whole = right + totals[..., 1:]
    return np.divide(right, whole, out=np.full(whole.shape, empty, float), where=whole > 0)


def drawn_totals(stratum: Stratum, pseudo_item: Array, rng: np.random.Generator) -> Array:
    """(DRAWS, 3) totals of the whole stratum."""
    seen = np.vstack([stratum.checked, np.tile(pseudo_item, (stratum.unsure, 1))])
    kinds, counts = np.unique(np.vstack([seen, pseudo_item]), axis=0, return_counts=True)
    unchecked = rng.multinomial(stratum.size - len(seen), rng.dirichlet(counts, DRAWS))
    return seen.sum(axis=0) + unchecked @ kinds


def estimate(strata: Sequence[Stratum], known_links: int = 0, seed: int = 0) -> tuple[Estimate, Estimate]:
    """Precision and recall over the strata, and over `known_links` more that are right for certain."""
    rng, known = np.random.default_rng(seed), np.array([known_links, 0.0, 0.0])
    # A few long passages can hold most of the errors, so the pseudo-observation has the size-weighted mean
    # number of links, which is larger than the plain mean.
    links = np.concatenate([stratum.checked.sum(axis=1) for stratum in strata])
    size = float(links @ links / links.sum()) if links.any() else 1.0
    # A pair that was called the same cannot also be a miss. A passage can have both faults.
    worst = {True: [0.0, size, size if size > 1 else 0.0], False: [0.0, 0.0, size]}
    best = {True: [size, 0.0, 0.0], False: [0.0, 0.0, 0.0]}

    def bound(pseudo_item: Mapping[bool, Sequence[float]], side: int) -> Array:
        totals = known + sum(drawn_totals(s, np.array(pseudo_item[s.linked], float), rng) for s in strata)
        return np.quantile(ratios(totals, side), 0.5 + (side - 0.5) * LEVEL, axis=0)

    low, high = bound(worst, 0), bound(best, 1)
    values = np.full(2, np.nan)
    if all(len(stratum.checked) for stratum in strata if stratum.size):
        values = ratios(known + sum(s.size * s.checked.mean(axis=0) for s in strata if s.size), np.nan)
    precision, recall = (
        Estimate(None if np.isnan(value) else float(value), float(lower), float(upper))
        for value, lower, upper in zip(values, np.fmin(low, values), np.fmax(high, values), strict=True)
    )
    return precision, recall
