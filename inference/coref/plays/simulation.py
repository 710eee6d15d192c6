"""Simulated players, for the demo and the benchmarks.

At a carelessness of 1 they have the pair-wise precision and recall of ezCoref's players on its passages.
Unlike people they err independently of each other, so a crowd of them does better than a real one.
"""

from collections.abc import Iterable
from random import Random

from inference.coref.groups import groups_of, labels_of
from inference.documents import Groups, Play

_OVERLOOKED = 0.065
_SPLIT = 0.19
_CONFUSED = 0.07
_TRUSTED_HINT = 0.3
_SURE = 0.2


def simulate_play(
    worker: str, truth: Groups, n_mentions: int, rng: Random, carelessness: float = 1.0, hints: Groups = ()
) -> Play:
    """An honest player, who overlooks mentions, splits chains, confuses classes and trusts some hints."""
    true_labels = labels_of(truth, n_mentions)
    pieces: list[list[int]] = []
    for chain in groups_of(true_labels):
        cut = rng.randrange(1, len(chain)) if len(chain) > 1 and rng.random() < _SPLIT * carelessness else 0
        for part in (chain[:cut], chain[cut:]):
            overlooked = {mention for mention in part if rng.random() < _OVERLOOKED * carelessness}
            pieces += [[mention] for mention in sorted(overlooked)]
            pieces.append([mention for mention in part if mention not in overlooked])
    labels = labels_of(tuple(map(tuple, pieces)), n_mentions)
    for piece in filter(None, pieces):
        if rng.random() < _CONFUSED * carelessness:
            mistaken = labels[rng.randrange(n_mentions)]
            for mention in piece:
                labels[mention] = mistaken
    for hint in hints:
        for mention in hint[1:]:
            if true_labels[mention] == true_labels[hint[0]] or rng.random() < _TRUSTED_HINT * carelessness:
                labels[mention] = labels[hint[0]]
    groups = groups_of(labels)
    sure = tuple(
        group
        for group in groups
        if len(group) > 1
        and rng.random() < (_SURE if len({true_labels[m] for m in group}) == 1 else _SURE / 4)
    )
    return Play(worker, groups, sure, hints=hints)


def simulate_answers(
    worker: str,
    truth: Groups,
    n_mentions: int,
    pairs: Iterable[tuple[int, int]],
    rng: Random,
    carelessness: float = 1.0,
) -> Play:
    """The same player on the pair-wise screen."""
    believed = labels_of(simulate_play(worker, truth, n_mentions, rng, carelessness).groups, n_mentions)
    return Play(
        worker, (), answers=tuple((one, other, believed[one] == believed[other]) for one, other in pairs)
    )
