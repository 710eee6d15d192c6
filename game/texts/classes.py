"""A whole text's classes, from the verdicts and truths of its passages.

A class is a dictionary: its `mentions` (indexes in the text), the `confidence` that it is exactly right,
each mention's `membership`, how many `players` stand behind its weakest mention, whether it is `known` from
gold or a review, and its `basis`. Every mention is in one class. Those that no played passage holds have no
confidence.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from django.db.models.functions import Length

from crowd.batches import by_size
from crowd.core.models import Project
from crowd.db.streaming import stream
from game.models import Passage, Text
from game.play.plays import complete, frozen, moved
from game.play.verdicts import Verdict
from inference import correlation_clustering
from inference.basis import Basis, is_firm, known_basis
from inference.coref.groups import groups_of, labels_of
from inference.coref.passages import join_passages
from inference.documents import Document, Groups, Mention

Class = dict[str, Any]

TEXTS_A_PAGE = 100


class PassageResult(NamedTuple):
    """One passage of a text."""

    indexes: list[int]
    verdict: Verdict | None
    truth: list[list[int]] | None
    gold: bool


def text_pages(project: Project, ids: Sequence[int] | None = None) -> Iterator[list[Text]]:
    """All the project's texts or those with these ids, oldest first, in pages of limited bytes."""
    texts = project.texts.all() if ids is None else project.texts.filter(pk__in=ids)
    sizes = stream(texts, Length("content") + Length("markup"))
    for page in by_size(sizes, lambda row: 4 * row[1], TEXTS_A_PAGE):  # A character takes up to 4 bytes.
        yield list(project.texts.filter(pk__in=[pk for pk, _ in page]).order_by("pk"))


def parts_of(texts: Sequence[Text]) -> dict[int, list[PassageResult]]:
    """Each text's passages in reading order, by text id."""
    passages = Passage.objects.filter(text__in=texts).order_by("text", "start")
    rows = passages.values_list("text", "indexes", "verdict", "item__truth", "item__gold")
    found: dict[int, list[PassageResult]] = defaultdict(list)
    for text_id, indexes, verdict, truth, gold in rows:
        found[text_id].append(PassageResult(indexes, verdict, truth and truth["groups"], gold))
    return found


def with_results(parts: Iterable[PassageResult]) -> list[PassageResult]:
    return [part for part in parts if part.verdict or (part.truth and len(part.indexes) > 1)]


def follows_file(text: Text, parts: Sequence[PassageResult]) -> bool:
    """Whether each passage's truth is still the file's gold, which then also links across passages."""

    def follows(part: PassageResult) -> bool:
        place = {index: local for local, index in enumerate(part.indexes)}
        return part.truth == complete(moved(text.given or (), place), len(place))

    return text.given is not None and all(map(follows, parts))


def with_truths(groups: Groups, n_mentions: int, parts: Sequence[PassageResult]) -> Groups:
    """Where passages overlap, gold or a reviewer's decision prevails over the players of the other."""
    labels, unused = labels_of(groups, n_mentions), count(n_mentions)
    for part in parts:
        taken = set()
        for group in part.truth or ():
            members = [part.indexes[local] for local in group]
            free = Counter(labels[member] for member in members if labels[member] not in taken)
            label = max(free, key=free.__getitem__) if free else next(unused)
            taken.add(label)
            for member in members:
                labels[member] = label
    return groups_of(labels)


def whole_groups(text: Text, mentions: Sequence[Mention], parts: Sequence[PassageResult]) -> list[list[int]]:
    if follows_file(text, parts):
        return complete(text.given or (), len(mentions))
    decided = [(p.indexes, frozen(p.truth or (p.verdict or {})["groups"])) for p in parts]
    if len(text.cuts) == 1:
        return complete(moved(decided[0][1], dict(enumerate(decided[0][0]))), len(mentions))
    joined = join_passages(text.content, mentions, decided)
    return complete(with_truths(joined, len(mentions), parts), len(mentions))


def firm_pieces(
    text: Text, parts: Sequence[PassageResult], groups: Sequence[list[int]], confidence: float = math.inf
) -> list[tuple[int, int]]:
    """A label for each mention, shared within a class where people or a `confidence` this high linked them.

    Parts of a class that only the rules joined across passages get different labels.
    """
    parts, n_mentions = with_results(parts), sum(map(len, groups))
    tied = correlation_clustering.Groups(n_mentions)
    links: list[Sequence[int]] = list(groups) if follows_file(text, parts) else []
    for part in parts:
        verdict = part.verdict or {}
        firm = part.truth or [
            group
            for group, players, chance in zip(
                verdict["groups"], verdict["players"], verdict["confidence"], strict=True
            )
            if is_firm(Basis.WORKERS if players else Basis.MODEL, chance, confidence)
        ]
        links += ([part.indexes[local] for local in group] for group in firm)
    for first, *others in links:
        for other in others:
            tied.join(tied.find(first), other)
    return list(zip(labels_of(frozen(groups), n_mentions), tied.roots(), strict=True))


def classes_of(
    text: Text, parts: Sequence[PassageResult], document: Document | None = None
) -> list[Class] | None:
    """None while nobody has played the text and nothing is known of it. `document` saves parsing it again."""
    parts = with_results(parts)
    if not parts:
        return None
    # For each mention: (known, membership, class confidence, players), from its most confident passage.
    best_estimate: dict[int, tuple[float, ...]] = defaultdict(lambda: (False, 0.0, 0.0, 0))
    for part in parts:
        if part.truth:
            best_estimate.update(dict.fromkeys(part.indexes, (True, 1.0, 1.0, 0)))
        elif verdict := part.verdict:
            for group, *about in zip(
                verdict["groups"], verdict["confidence"], verdict["players"], strict=True
            ):
                for local in group:
                    index = part.indexes[local]
                    best_estimate[index] = max(
                        best_estimate[index], (False, verdict["membership"][local], *about)
                    )
    classes = []
    groups = whole_groups(text, (document or text.document()).mentions or (), parts)
    pieces = firm_pieces(text, parts, groups)
    in_gold = {index for part in parts if part.gold for index in part.indexes}
    for group in groups:
        known, membership, confidence, players = zip(
            *(best_estimate[mention] for mention in group), strict=True
        )
        fewest = min((n for n, is_known in zip(players, known, strict=True) if not is_known), default=0)
        if len({pieces[mention] for mention in group}) > 1:
            basis = Basis.MODEL
        elif all(known):
            basis = known_basis(not in_gold.isdisjoint(group))
        else:
            basis = Basis.WORKERS if fewest else Basis.MODEL
        classes.append(
            {
                "mentions": group,
                "confidence": min(confidence),
                "membership": list(membership),
                "players": fewest,
                "known": all(known),
                "basis": basis,
            }
        )
    return classes
