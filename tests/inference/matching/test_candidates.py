import random
import string
import sys

import pytest

from crowd.formats.pairs.reader import read_pairs
from crowd.formats.source import Source
from crowd.site.cli import main
from inference.matching import neighbours
from inference.matching.candidates import propose
from inference.matching.fields import align_fields
from inference.records import Record


def people(count):
    """Two tables in which row i is one person. Every word is common; only whole records are distinct."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(120)]
    left, right = [], []
    for number in range(count):
        first, last, street, city = (rng.choice(words[i::4]) for i in range(4))
        year = str(rng.randrange(1950, 1990))
        left.append(
            Record(
                str(number), (("born", year), ("name", f"{first} {last}"), ("address", f"{street} {city}"))
            )
        )
        right.append(
            Record(
                str(number),
                (("who", f"{last.upper()}, {first[:-1]}"), ("where", f"{street}, {city}"), ("y", year)),
            )
        )
    return left, right


def pairs(found):
    return list(zip(found.left.tolist(), found.right.tolist(), strict=True))


def test_matches_are_found_while_most_records_are_never_looked_at(monkeypatch):
    monkeypatch.setattr(neighbours, "_VISITS", 200)
    found = propose(*people(2000), 2)
    assert len(found.left) <= 4000
    assert (found.left == found.right).sum() >= 0.98 * 2000
    assert found.score.min() > 0 and found.score.max() <= 1


def test_one_table_gives_each_pair_once_and_no_record_with_itself():
    left, _ = people(50)
    found = pairs(propose(left + left, None, 3))
    assert len({frozenset(pair) for pair in found if pair[0] != pair[1]}) == len(found)
    assert {(i, i + 50) for i in range(50)} <= set(found)


def test_records_added_later_bring_only_their_own_pairs():
    left, right = people(60)
    everything = pairs(propose(left, right, 2))
    assert pairs(propose(left, right, 2, old_left=50, old_right=60)) == [p for p in everything if p[0] >= 50]
    assert pairs(propose(left, right, 2, old_left=60, old_right=50)) == [p for p in everything if p[1] >= 50]
    assert pairs(propose(left, right, 2, old_left=60, old_right=60)) == []
    assert pairs(propose([*left, left[7]], None, 1, old_left=60)) == [(60, 7)]


@pytest.mark.parametrize("right", [None, [], [Record("x", ())], [Record("x", (("name", "zzz"),))]])
@pytest.mark.parametrize(
    "left", [[], [Record("a", ())], [Record("a", (("name", "Ann"),)), Record("b", (("name", "?"),))]]
)
def test_records_with_nothing_in_common_are_not_paired(left, right):
    assert pairs(propose(left, right, 5)) == []


def test_fields_align_by_their_values_with_the_name_first():
    assert align_fields(*people(200))[0] == ("name", "who")
    assert set(align_fields(*people(200))) == {("name", "who"), ("born", "y"), ("address", "where")}


def test_fields_align_by_their_names_and_unlike_ones_stand_alone():
    left = [Record("1", (("addr", "Via Roma"), ("Title", "Blue Door"), ("price", "12.50")))]
    right = [Record("2", (("street_address", "Elm Road"), ("title", "Red Lion"), ("owner", "Ann Lee")))]
    assert align_fields(left, right) == [
        ("Title", "title"),
        ("addr", "street_address"),
        ("price", None),
        (None, "owner"),
    ]


def test_the_command_writes_pairs_that_import(tmp_path, monkeypatch):
    (tmp_path / "l.csv").write_text("id;name\n007;Blue Door Cafe\n=8;Red Lion Inn\n")
    (tmp_path / "r.json").write_text(
        '[{"id": 1, "title": "The Red Lion"}, {"id": 2, "title": "blue door café"}]', "utf-8"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys, "argv", ["crowdlink", "candidates", "l.csv", "r.json", "--per-record", "1", "--out", "p.csv.gz"]
    )
    main()
    found = read_pairs(Source.from_path("p.csv.gz"))
    assert [(pair.task, pair.left_id, pair.right_id) for pair in found] == [
        ("007~2", "007", "2"),
        ("=8~1", "=8", "1"),
    ]


def test_knots_of_near_copies_get_more_than_one_pair_between_them():
    spellings = ["Blue Door Cafe Rome", "Blue Door Cafe Roma"]
    records = [Record(str(i), (("name", spellings[i % 2]),)) for i in range(8)] + people(40)[0]
    found = pairs(propose(records, None, 3))
    assert len(found) <= 3 * len(records)
    assert sum(a % 2 != b % 2 for a, b in found if max(a, b) < 8) > 1
