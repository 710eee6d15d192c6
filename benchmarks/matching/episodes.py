"""Synthetic TV episodes from two sources, with sparse and differently named columns."""

import random
from itertools import accumulate
from typing import NamedTuple

from inference.records import Record

MONTHS = "January February March April May June July August September October November December"
VOCABULARY, PEOPLE, CREW = 6000, 400, 6


class Sources(NamedTuple):
    """Shares of the records, except the last two."""

    untitled: float = 0.05
    stock_titles: float = 0.15
    """Such as "Pilot" and "Episode 3", which repeat across series."""
    filled: float = 0.6
    """The chance that a source has each of the lesser columns."""
    abstracts: float = 0.0
    title_elsewhere: float = 0.0
    """The right source has the title in a second column."""
    links: bool = False
    """The left source gives series, people and neighbouring episodes as IRIs."""
    housekeeping: int = 0
    """How many columns of ids and counts each source has that the other lacks."""


KINDS = {
    "sparse": Sources(filled=0.4, housekeeping=4),
    "stock titles": Sources(stock_titles=0.6, filled=0.7),
    "often untitled": Sources(untitled=0.35, filled=0.7, abstracts=0.5),
    "titles in two columns": Sources(title_elsewhere=0.6, housekeeping=2),
    "abstracts and IRIs": Sources(abstracts=0.8, links=True, housekeeping=6),
}
HELD_OUT = {"mixed": Sources(0.15, 0.35, 0.5, 0.4, 0.25, links=True, housekeeping=3)}


class _Language:
    """Made-up words, whose frequencies follow Zipf's law."""

    def __init__(self, rng):
        self.rng = rng
        syllables = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "", *"nrstl")]
        self.vocabulary = ["".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(VOCABULARY)]
        self.frequencies = list(accumulate(1 / (rank + 3) for rank in range(VOCABULARY)))

    def words(self, count):
        return self.rng.choices(self.vocabulary, cum_weights=self.frequencies, k=count)

    def name(self, count):
        return " ".join(self.words(count)).title()


def _facts(count, sources, language):
    rng = language.rng
    people = [language.name(2) for _ in range(PEOPLE)]
    while True:
        series, crew, year = language.name(2), rng.sample(people, CREW), rng.randrange(1985, 2015)
        network, previous, length = rng.choice(language.vocabulary[-8:]), "", rng.randint(6, 22)
        for place in range(length * rng.randint(1, 6)):
            season, number = place // length + 1, place % length + 1
            title = language.name(rng.randint(1, 4))
            if rng.random() < sources.stock_titles:
                title = f"Episode {number}" if place else "Pilot"
            yield {
                "title": title,
                "series": series,
                "season": str(season),
                "number": str(number),
                "date": (year + season, 1 + number // 4, 1 + number % 4 * 7 + season),
                "director": rng.choice(crew),
                "writer": rng.choice(crew),
                "guest": rng.choice(people),
                "network": network,
                "code": f"{season}{series[:2].upper()}{number:02}",
                "previous": previous,
                "plot": language.words(50),
            }
            previous, count = title, count - 1
            if not count:
                return


def _record(number, facts, is_left, sources, language):
    rng = language.rng

    def thing(name):
        linked = name and is_left and sources.links
        return f"http://example.org/resource/{name.replace(' ', '_')}" if linked else name

    year, month, day = facts["date"]
    title = facts["title"] if rng.random() >= sources.untitled else ""
    if title and is_left and rng.random() < 0.3:
        title += f" ({facts['series']})"
    moved = not is_left and rng.random() < sources.title_elsewhere
    plot = [word if rng.random() < 0.5 else language.words(1)[0] for word in facts["plot"]]
    opening = f"{facts['title']} is episode {facts['number']} of {facts['series']}." if is_left else ""
    date = f"{year}-{month:02}-{day:02}" if is_left else f"{MONTHS.split()[month - 1]} {day}, {year}"
    cells = [  # The column on the left, the column on the right, the value, and the chance that it is there.
        ("label", "aka" if moved else "heading", title, 1),
        ("abstract", "summary", f"{opening} {' '.join(plot)}".strip(), sources.abstracts),
        ("series", "show", thing(facts["series"]), 0.9),
        ("seasonNumber", "s", facts["season"], sources.filled),
        ("episodeNumber", "ep", facts["number"], sources.filled),
        ("releaseDate", "aired", date, sources.filled),
        ("director", "directed_by", thing(facts["director"]), sources.filled),
        ("author", "teleplay", thing(facts["writer"]), sources.filled),
        ("guest", "starring", thing(facts["guest"]), sources.filled),
        ("network", "channel", thing(facts["network"]), sources.filled),
        ("productionCode", "prod", facts["code"], sources.filled / 2),
        ("previousWork", "follows", thing(facts["previous"]), sources.filled if is_left else 0),
    ]
    for column in range(sources.housekeeping):
        value = str(rng.randrange(10 ** (3 + column)))
        cells.append((f"wiki{column}", f"stat{column}", thing(value) if column % 2 else value, 0.8))
    fields = [
        (a if is_left else b, value) for a, b, value, chance in cells if value and rng.random() < chance
    ]
    return Record(str(number), tuple(fields))


def episodes(sources, count=2000, seed=0):
    """The two tables, shuffled. Records with the same id match."""
    language = _Language(random.Random(f"{sources}{seed}"))
    facts = list(_facts(count, sources, language))
    tables = [
        [_record(number, row, is_left, sources, language) for number, row in enumerate(facts)]
        for is_left in (True, False)
    ]
    return [language.rng.sample(table, count) for table in tables]
