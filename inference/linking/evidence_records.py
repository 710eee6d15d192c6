"""The evidence behind the dictionary, as plain data that a database can keep for each text."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    """One name in a class."""

    name: str
    players: tuple[str, ...] = ()
    """Who tied it to the mentions that identify the class."""
    vouched: bool = False
    """A requester did."""
    prior: float = 0.0
    """What the loaded knowledge base gives the class's entity under this name. 0 makes it a new alias."""
    needs_texts: bool = False
    """It may work in this text alone, or rest on a doubtful link, so it takes a second text."""


@dataclass(frozen=True, slots=True)
class Observation:
    """One class of one text, with its known entity or None."""

    text: str
    mentions: tuple[int, ...]
    entity: str | None
    usages: tuple[Usage, ...]
