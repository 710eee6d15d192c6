"""Any number of people, from copies of a table that each have their own alphabet, and edits to their rows."""

import random
from string import ascii_lowercase, digits

FEW_VALUES = 0.1
"""A column with fewer distinct values than this share of the rows is a category, which all copies share."""


def copies_of(rows, count, rng):
    """`count` shuffled rows with ids of their own."""
    columns = [name for name in rows[0] if name != "id"]
    disguised = {name for name in columns if len({row[name] for row in rows}) > FEW_VALUES * len(rows)}
    people = []
    while len(people) < count:
        shuffled = rng.sample(ascii_lowercase, len(ascii_lowercase)) + rng.sample(digits, len(digits))
        alphabet = str.maketrans(ascii_lowercase + digits, "".join(shuffled))
        for row in rows[: count - len(people)]:
            values = {
                name: row[name].translate(alphabet) if name in disguised else row[name] for name in columns
            }
            people.append({"id": f"p{len(people)}", **values})
    return rng.sample(people, count)


def edited(row, rng: random.Random):
    """The row with one value mistyped, emptied or in another case."""
    name = rng.choice([name for name, value in row.items() if value and name != "id"])
    value, place = row[name], rng.randrange(len(row[name]))
    slip = value[:place] + rng.choice(ascii_lowercase.replace(value[place], "")) + value[place + 1 :]
    others = sum(map(bool, row.values())) > 2
    edits = [slip, value.swapcase(), "" if others else slip]
    return {**row, name: rng.choice([edit for edit in edits if edit != value])}
