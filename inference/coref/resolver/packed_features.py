"""A text's pair features, packed to be kept: finding them takes longer than merging its plays does."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from inference.coref.resolver.features import FEATURES, features_of_each, pair_features
from inference.documents import Document, Mention

MOST_MENTIONS = 100
"""Pairs grow with the square of the mentions, so a longer text's features are found afresh."""
_CACHE_BYTES = 100_000_000
_LAYOUT = zlib.crc32(repr(FEATURES).encode()).to_bytes(4)
"""A checksum of the feature layout, so that features stored under another layout are ignored."""


@dataclass(frozen=True, slots=True)
class FeaturedDocument(Document):
    packed: bytes | None = None
    """From `pack_features`, for this very text and these mentions."""


def pack_features(texts: Sequence[tuple[str, Sequence[Mention]]]) -> list[bytes | None]:
    """For each text with its mentions."""
    kept = [place for place, (_, mentions) in enumerate(texts) if 1 < len(mentions) <= MOST_MENTIONS]
    packed: list[bytes | None] = [None] * len(texts)
    for place, features in zip(kept, features_of_each(texts[place] for place in kept), strict=True):
        packed[place] = _LAYOUT + zlib.compress(features.astype("<i2").tobytes(), 1)
    return packed


def unpack_features(packed: bytes | None) -> NDArray[np.int16] | None:
    if not (packed and packed.startswith(_LAYOUT)):
        return None
    return np.frombuffer(zlib.decompress(packed[len(_LAYOUT) :]), "<i2").reshape(len(FEATURES), -1)


def features_of(document: Document) -> NDArray[np.int16]:
    """(n_features, n_pairs)"""
    kept = unpack_features(document.packed) if isinstance(document, FeaturedDocument) else None
    return pair_features(document.text, document.mentions or ()) if kept is None else kept


class FeatureCache:
    """For several passes over the same documents in the same order. Past a limit it keeps no more."""

    def __init__(self) -> None:
        self._packed: list[bytes | None] = []
        self._size = 0

    def added_to(self, documents: Iterable[Document]) -> Iterator[Document]:
        names = [field.name for field in fields(Document)]
        for number, document in enumerate(documents):
            if number == len(self._packed) and self._size < _CACHE_BYTES:
                self._packed += pack_features([(document.text, document.plays and document.mentions or ())])
                self._size += len(self._packed[-1] or b"") + 50  # with Python's own share
            packed = self._packed[number] if number < len(self._packed) else None
            yield FeaturedDocument(**{name: getattr(document, name) for name in names}, packed=packed)
