"""Classes from the support for each pair of mentions: above zero for "same", below for "different"."""

import numpy as np
from numpy.typing import NDArray

from inference.coref.groups import square


def average_linkage(
    support: NDArray[np.float64], n_mentions: int, weights: NDArray[np.float64] | None = None
) -> NDArray[np.intp]:
    """(n_mentions,): the first mention of each mention's class. `support` and `weights` are (n_pairs,).

    Two classes join while the mean over all the pairs between them favours it, so one wrong link cannot
    fuse two chains. The mean, not the sum: a player who splits a chain has made one mistake, however
    many pairs it touches.
    """
    if n_mentions < 2:
        return np.arange(n_mentions)
    weights = np.ones(len(support)) if weights is None else weights
    total, mass = square(support * weights, n_mentions, -np.inf), square(weights, n_mentions, 1.0)
    mean = total / mass
    labels = list(range(n_mentions))
    while True:
        kept, joined = divmod(int(mean.argmax()), n_mentions)  # the first of a symmetric pair: kept < joined
        if mean[kept, joined] <= 0:
            break
        total[:, kept] = total[kept] = total[kept] + total[joined]
        mass[:, kept] = mass[kept] = mass[kept] + mass[joined]
        mean[:, kept] = mean[kept] = total[kept] / mass[kept]
        total[:, joined] = mean[:, joined] = mean[joined] = -np.inf
        labels[joined] = kept
    for mention in range(n_mentions):
        labels[mention] = labels[labels[mention]]
    return np.array(labels)
