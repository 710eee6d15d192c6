"""Which pairs of a text's mentions the pair-wise screen asks about."""

from collections.abc import Sequence

import numpy as np

from inference.coref.groups import mention_pairs
from inference.coref.resolver.features import pair_features
from inference.coref.resolver.pair_model import UNTRAINED
from inference.documents import Mention

MAX_PAIRS = 45


def pairs_to_ask(text: str, mentions: Sequence[Mention]) -> list[tuple[int, int]]:
    """At most `MAX_PAIRS` pairs, in reading order: all of them for ten mentions or fewer.

    Beyond that, each mention is paired with its likeliest earlier mention, then its second likeliest, and
    so on. One right link for each mention is enough to build a chain.
    """
    lower, higher = mention_pairs(len(mentions))
    starts = np.array([mention.start for mention in mentions], dtype=int)
    swapped = starts[lower] > starts[higher]
    earlier, later = np.where(swapped, higher, lower), np.where(swapped, lower, higher)
    log_odds = UNTRAINED.log_odds(pair_features(text, mentions))
    order = np.lexsort((starts[later] - starts[earlier], -log_odds, later))
    choice = np.arange(len(order)) - np.searchsorted(later[order], later[order])
    asked = order[np.lexsort((-log_odds[order], choice))][:MAX_PAIRS]
    asked = asked[np.lexsort((starts[earlier[asked]], starts[later[asked]]))]
    return list(zip(earlier[asked].tolist(), later[asked].tolist(), strict=True))
