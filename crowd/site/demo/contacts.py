"""The sample project that one person can finish: two lists of invented people, and nothing else."""

import io
from datetime import date
from random import Random
from typing import NamedTuple

from crowd.accounts.models import User
from crowd.core.projects import create_project, start_import
from crowd.formats.tables.csv_writer import csv_chunks
from crowd.jobs.stored_files import store_file

NAME = "Start here: match two contact lists"
INSTRUCTIONS = """\
A shop's customers are matched with its newsletter's readers. Decide whether the two records are **the same \
person**. People move, shorten their names and make typing mistakes. Relatives share an address, but have \
other initials and birthdays.
"""
PEOPLE, ON_BOTH_LISTS, WITH_A_RELATIVE = 240, 0.6, 0.6
FIRST_NAMES = """Elizabeth/Liz Robert/Rob Katherine/Kate William/Will Margaret/Maggie Thomas/Tom Amara Priya
Daniel/Dan Jennifer/Jenny Michael/Mike Samuel/Sam Rebecca/Becky Joseph/Joe Mohammed Sofia Chloe Yusuf Ingrid
Alexander/Alex Victoria/Vicky Benjamin/Ben Nicholas/Nick Mateo Hannah Oliver/Ollie Mei Fatima Lucas Grace"""
LAST_NAMES = """Okafor Smith Patel Nguyen Kowalski Garcia Murphy Johansson Chen Taylor Haddad Rossi Campbell
Wright Ahmed Novak Fischer Silva Evans Tanaka Dubois Walker Mensah Petrov Hughes Kaur Brennan Costa Reid"""
STREETS = "Mill Church Station Orchard Harbour Willow Bridge Meadow Castle Quarry Chapel Market Beacon Elm"
STREET_KINDS = {"Road": "Rd", "Street": "St", "Lane": "Ln", "Avenue": "Ave"}
TOWNS = ("Leeds", "Bristol", "York", "Cardiff", "Norwich", "Dundee", "Exeter", "Derby")
HEADERS = {
    "left": ["id", "name", "born", "address", "town", "phone"],
    "right": ["id", "full name", "birthday", "street", "city", "telephone"],
}


class Contact(NamedTuple):
    first_names: list[str]
    """In full, and then shortened."""
    last_name: str
    born: str
    address: str
    town: str
    phone: str

    @property
    def initials(self) -> set[str]:
        return {name[0] for name in self.first_names}


def invented(rng: Random, number: int = 0) -> Contact:
    return Contact(
        rng.choice(FIRST_NAMES.split()).split("/"),
        rng.choice(LAST_NAMES.split()),
        f"{rng.randint(1950, 2004)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        f"{rng.randint(1, 120)} {rng.choice(STREETS.split())} {rng.choice(list(STREET_KINDS))}",
        rng.choice(TOWNS),
        f"07700 900{number:03}",  # A range that is reserved for fiction.
    )


def customer_row(person: Contact) -> list[str]:
    return [f"{person.first_names[0]} {person.last_name}", *person[2:]]


def reader_row(person: Contact, rng: Random) -> list[str]:
    """As a careless form would have it. The chances leave a few dozen pairs in doubt."""
    first_name, last_name = rng.choice(person.first_names), person.last_name
    if rng.random() < 0.25:
        first_name = f"{person.first_names[0][0]}."
    if rng.random() < 0.35:
        place = rng.randrange(1, len(last_name))
        last_name = last_name[:place] + last_name[place + 1 :]
    has_moved, born = rng.random() < 0.3, date.fromisoformat(person.born)
    home = invented(rng) if has_moved else person
    street, kind = home.address.rsplit(" ", 1)
    # Whoever has moved gives their birthday, so that a judge can always tell.
    birthdays = [person.born, f"{born.day} {born:%b %Y}", *([] if has_moved else [""])]
    return [
        f"{first_name} {last_name}",
        rng.choice(birthdays),
        f"{street} {rng.choice((kind, STREET_KINDS[kind]))}",
        home.town,
        person.phone if rng.random() < 0.4 else "",
    ]


def tables() -> tuple[dict[str, list[list[str]]], set[tuple[str, str]]]:
    """The rows of each table, and the ids of the true matches, which only tests read."""
    rng = Random(1)
    people = [invented(rng, number) for number in rng.sample(range(1000), PEOPLE)]
    for at in range(1, PEOPLE):
        relative = people[at - 1]
        if at % 2 and rng.random() < WITH_A_RELATIVE and relative.initials.isdisjoint(people[at].initials):
            people[at] = people[at]._replace(
                last_name=relative.last_name, address=relative.address, town=relative.town
            )
    rows: dict[str, list[list[str]]] = {"left": [], "right": []}
    matches = set()
    for at, (person, reader) in enumerate(zip(people, rng.sample(range(PEOPLE), PEOPLE), strict=True)):
        ids = f"C{at:03}", f"N{reader:03}"
        sides = list(rows) if rng.random() < ON_BOTH_LISTS else [rng.choice(list(rows))]
        if "left" in sides:
            rows["left"].append([ids[0], *customer_row(person)])
        if "right" in sides:
            rows["right"].append([ids[1], *reader_row(person, rng)])
        if len(sides) == 2:
            matches.add(ids)
    return {side: sorted(table) for side, table in rows.items()}, matches


def create(owner: User) -> None:
    settings = {"name": NAME, "instructions": INSTRUCTIONS, "open": True, "auto_pause": False}
    stored = {
        side: store_file(f"{side}.csv", io.BytesIO(b"".join(csv_chunks(HEADERS[side], rows))))
        for side, rows in tables()[0].items()
    }
    start_import(create_project(owner, "pairs", settings), owner, stored)
