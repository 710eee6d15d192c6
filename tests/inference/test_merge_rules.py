"""Choosing a merged value by date or by source."""

import pytest

from inference.matching.merge import Keep, Rule, choose
from inference.records import Record


def chosen(rule, *dates):
    records = [
        Record("", (("city", "x" * (9 - n)), *[("day", date)] * bool(date))) for n, date in enumerate(dates)
    ]
    choice = choose(records, {"city": rule}, ["crm", "shop", "shop"])["city"]
    return choice.record, choice.doubt


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024-01-05T10:00+02:00", "2024-01-05 09:00"], (1, None)),
        (["5 Jan 2024", "February 3, 2024", "2023"], (1, None)),
        (["13.01.2024", "01/14/2024 3:00 PM"], (1, None)),
        (["03/04/2023", "03/04/2024"], (1, None)),
        (["03/04/2024", "04/03/2024"], (0, "ambiguous_date")),
        (["3/4/25", "2020-01-01"], (1, "unreadable_date")),
        (["", "2020-01-01"], (1, None)),
        (["", ""], (0, "no_date")),
    ],
)
def test_the_newest_is_taken_only_if_every_reading_of_the_dates_agrees(dates, expected):
    assert chosen(Rule(Keep.NEWEST, "day"), *dates) == expected


def test_a_preferred_source_wins_where_it_has_a_value():
    assert chosen(Rule(Keep.SOURCE, source="shop"), "", "") == (1, None)
    assert chosen(Rule(Keep.SOURCE, source="erp"), "", "") == (0, "not_in_source")
