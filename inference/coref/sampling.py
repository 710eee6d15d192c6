"""A sample of a stream of texts that fits in memory and does not depend on their order."""

import heapq
import zlib
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

MAX_TEXTS = 1_500
MAX_PAIRS = 300_000


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Text = TypeVar("_Text", bound=_HasText)


def sample_texts(
    texts: Iterable[_Text], pairs: Callable[[_Text], int], rank: Callable[[_Text], float] = lambda _: 1.0
) -> tuple[list[_Text], bool]:
    """Returns the sample, and whether it holds every text. Halving a text's `rank` doubles its chance."""

    def size(text: _Text) -> int:
        return pairs(text) + len(text.text) // 100  # a long text with few mentions takes memory too

    heap: list[tuple[float, int, _Text]] = []
    held, cut_off = 0, float("inf")
    for arrival, text in enumerate(texts):
        draw = zlib.crc32(text.text.encode()) * rank(text)
        if draw >= cut_off:
            continue
        heapq.heappush(heap, (-draw, arrival, text))
        held += size(text)
        while len(heap) > MAX_TEXTS or (held > MAX_PAIRS and len(heap) > 1):
            dropped = heapq.heappop(heap)
            held, cut_off = held - size(dropped[2]), -dropped[0]
    return [text for _, _, text in sorted(heap)], cut_off == float("inf")
