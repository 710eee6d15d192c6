import pytest

from inference.coref.resolver.rules import rule_groups
from tests.inference.coref.texts import linked, marked


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[Ana Ruiz] won. [Ruiz] smiled at [Ana's] fans and [President Ruiz] left.", [{0, 1, 2, 3}]),
        ("[Ana Smith] and [Bob Smith] met. [Smith] left, then [Smith] did.", []),
        ("[Mr Smith] and [Mrs Smith] met [Alex Smith].", []),
        ("[George W. Bush] is the son of [George H. W. Bush].", []),
        ("[Sam Cole Jr.] is the son of [Sam Cole].", []),
        ("[Germany] took in [East Germany]. [Germany] grew.", [{0, 2}]),
        ("[Texas] funds the [University of Texas].", []),
        ("The [World Health Organization] ([WHO]) and the [U.S.], the [United States]", [{0, 1}, {2, 3}]),
        ("[Müller] or [MULLER]; [Schwarzenegger] or [Schwarzeneger]", [{0, 1}, {2, 3}]),
        ("[Louis XIV] and [Louis XV]; [Austria] and [Australia]; [Alexander] and [Alexandra]", []),
        ("[Ice Cube], also known as [O'Shea Jackson], raps.", [{0, 1}]),
        ("[Ice Cube]'s real name really is [O'Shea Jackson]", [{0, 1}]),
        ("[Bombay], called [Mumbai] today", [{0, 1}]),
        ("[Ana] called [Tom] twice.", []),
        ("[He] saw [a man], and [he] saw [a man].", []),
    ],
)
def test_rules_link_only_what_cannot_be_somebody_else(markup, expected):
    document = marked(markup)
    assert linked(rule_groups(document.text, document.mentions)) == expected


def test_aliases_of_one_entity_are_linked_and_ambiguous_ones_are_not():
    entities = {
        "Golden State": ["ca"],
        "California": ["ca", "md"],
        "Paris": ["fr", "tx"],
        "Lutetia": ["fr", "rock"],
    }
    document = marked("[California], [Paris], [Lutetia] and the [Golden State]")
    assert linked(rule_groups(document.text, document.mentions, lambda name: entities.get(name, ()))) == [
        {0, 3}
    ]


def test_the_dictionary_keeps_a_city_apart_from_a_person_named_after_it():
    entities = {"Paris": ["city"], "Paris Hilton": ["person"]}
    document = marked("[Paris Hilton] flew to [Paris].")
    assert linked(rule_groups(document.text, document.mentions, entities.get)) == []
