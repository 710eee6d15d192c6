"""A project's automatic coreference: the rules, until a trained classifier scores better."""

import zlib
from collections.abc import Sequence

from crowd.core.models import Project
from game.models import Passage
from game.play.plays import linked
from game.play.verdicts import featured
from game.texts.known_names import game_of, lexicon_of
from inference.coref.passages import MAX_ON_A_BOARD
from inference.coref.resolver.classifier import machine_groups, machine_groups_of_each
from inference.coref.resolver.pair_model import PairModel
from inference.documents import Document, Groups


class Resolver:
    def __init__(self, project: Project) -> None:
        learning = game_of(project).learning
        self.lexicon = lexicon_of(project)
        self.model = PairModel.from_json(learning["model"]) if learning.get("takes_over") else None
        self.version = zlib.crc32(f"{self.lexicon.version} {self.model and learning['examples']}".encode())

    def groups(self, document: Document) -> Groups:
        return machine_groups(document.text, document.mentions or (), self.model, self.lexicon.entities_of)

    def give_hints(self, passages: Sequence[Passage]) -> None:
        """The caller stores them. A crowded passage is shown in parts, without hints."""
        for passage in passages:
            passage.hints, passage.hints_version = [], self.version
        passages = [passage for passage in passages if len(passage.spans) <= MAX_ON_A_BOARD]
        documents = [featured(passage) for passage in passages]
        found = machine_groups_of_each(documents, self.model, self.lexicon.entities_of)
        for passage, groups in zip(passages, found, strict=True):
            passage.hints = linked(groups)
