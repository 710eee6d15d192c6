import random
from dataclasses import replace

import pytest

from inference.documents import Play
from inference.linking.dictionary import Decisions, Dictionary, build_dictionary
from inference.linking.evidence import Observer
from inference.linking.knowledge import Alias
from inference.linking.results import Decider
from tests.inference.linking.sample_knowledge import EX, document, knowledge, link, names

TWO = ("ann", "bob")


def played(*spellings, id="text", players=TWO):
    """A text whose mentions all form one class."""
    return document(
        " and then ".join(f"[{name}]" for name in spellings), [range(len(spellings))], players, id
    )


def learn(*documents, decisions=None, before=None):
    before = before or Dictionary()
    observer = Observer(knowledge(*before.rows()))
    observations = [observation for one in documents for observation in observer.sightings(one)]
    return build_dictionary(observations, decisions, before.register)


def pairs(dictionary):
    return {(alias.name, alias.entity.removeprefix(EX)) for alias in dictionary.aliases}


def test_a_new_alias_records_its_class_and_links_the_next_text():
    dictionary = learn(played("Mara Voss", "the Silver Bow", "she"))
    [alias] = dictionary.aliases
    assert (alias.name, alias.entity, alias.new) == ("the Silver Bow", EX + "mara", True)
    assert (alias.sources, alias.players) == ((("text", (0, 1, 2)),), TWO)
    assert names(link("[Silver Bow] plays.", extra=dictionary.rows())) == ["mara"]


@pytest.mark.parametrize(
    "phrase",
    ["it", "She", "the company", "The company", "the Company", "the German firm", "this Robot Maker"]
    + ["its Berlin rival", "the young upstart", "Its", "a Texas startup", "the President", "The maker"]
    + ["the firm from Texas", "the president of France", "Acme's CEO", "the Foreign Minister", "Monday"]
    + ["THEY", "THE COMPANY", "The Parent Company", "the Defendant", "the Frenchman", "Its Berlin Office"]
    + ["the 45-year-old American", "the Berlin-based carmaker", "Both Companies", "the Board of Directors"],
)
def test_phrases_that_need_context_are_never_aliases(phrase):
    assert learn(*(played("Acme Robotics", phrase, id=str(number)) for number in range(5))).aliases == ()


@pytest.mark.parametrize(
    "phrase", ["the Windy City", "The Sun King", "the Bard", "Bank of Avon", "IT", "Union Bank", "the WHO"]
)
def test_a_name_made_of_ordinary_words_is_an_alias(phrase):
    assert pairs(learn(played("Acme Robotics", phrase))) == {(phrase, "acme")}


@pytest.mark.parametrize("phrase", ["the Bach virtuoso", "Mara"])
def test_a_description_or_a_first_name_takes_two_texts(phrase):
    first, second = (played("Mara Voss", phrase, id=name) for name in "ab")
    assert pairs(learn(first)) == set()
    assert pairs(learn(first, second)) == {(phrase, "mara")}


def test_a_word_with_a_capital_only_for_its_place_is_no_alias():
    text = document("[Acme Robotics] grew. [Management] is pleased.", [[0, 1]], TWO)
    assert learn(text).aliases == ()


def test_one_player_adds_nothing_however_often():
    texts = [played("Mara Voss", "Silver Bow", id=name, players=["ann"]) for name in "abc"]
    strangers = [played("Ida Quill", "Quill", id=name, players=["ann"]) for name in "def"]
    assert learn(*texts, *strangers) == Dictionary()


def test_two_players_of_different_texts_add_an_alias():
    texts = [played("Mara Voss", "Silver Bow", id=player, players=[player]) for player in TWO]
    assert pairs(learn(*texts)) == {("Silver Bow", "mara")}


def test_a_name_that_one_player_pulled_into_a_class_is_no_alias():
    text = played("Mara Voss", "Silver Bow", "Zorblatt", players=["ann"])
    text = replace(text, plays=(*text.plays, Play("bob", ((0, 1),))))
    assert pairs(learn(text)) == {("Silver Bow", "mara")}


def test_answers_on_pairs_count_as_plays():
    plays = tuple(Play(player, (), answers=((0, 1, True), (0, 2, False))) for player in TWO)
    text = replace(played("Mara Voss", "Silver Bow", "Zorblatt"), plays=plays)
    assert pairs(learn(text)) == {("Silver Bow", "mara")}


def test_players_who_never_saw_a_mention_do_not_count_against_it():
    text = played("Mara Voss", "Silver Bow")
    text = replace(text, plays=(*text.plays, *(Play(name, (), unseen=(1,)) for name in "xyz")))
    assert pairs(learn(text)) == {("Silver Bow", "mara")}


def test_classes_without_players_teach_only_if_a_requester_vouches():
    text, observer = played("Mara Voss", "Silver Bow", players=()), Observer(knowledge())
    assert observer.sightings(text) == ()
    assert pairs(build_dictionary(observer.sightings(text, vouched=True))) == {("Silver Bow", "mara")}


def test_a_correction_teaches_its_name():
    observations = Observer(knowledge()).sightings(document("In [Big D] today."), {0: EX + "dallas"})
    assert pairs(build_dictionary(observations)) == {("Big D", "dallas")}


def test_an_alias_goes_with_its_evidence_however_much_it_was_used():
    uses = [played("Silver Bow", "she", id=name) for name in "bcd"]
    before = learn(played("Mara Voss", "Silver Bow", id="a"), *uses)
    assert pairs(before) == {("Silver Bow", "mara")}
    assert ("Silver Bow", "mara") not in pairs(learn(*uses, before=before))


def hinted(text):
    """Its players were shown its class as a hint."""
    return replace(text, plays=tuple(replace(play, hints=text.groups) for play in text.plays))


@pytest.mark.parametrize("name", ["Mara Voss", "Ida Quill"])
def test_following_a_hint_that_an_alias_gave_is_no_evidence_for_it(name):
    taught = played(name, "Silver Bow", id="a")
    followed = [hinted(played(name, "Silver Bow", "she", id=id, players=["cy", "di"])) for id in "bc"]
    before = learn(taught, *followed)
    assert before == learn(taught) != Dictionary()
    after = learn(*followed, before=before)
    assert after.aliases == after.emerging == ()


def test_following_a_hint_that_needs_no_dictionary_is_evidence():
    text = played("Ida Quill", "Quill", "she")
    assert learn(hinted(text)) == learn(text) != Dictionary()


def test_order_and_repetition_change_nothing():
    texts = [
        played("Mara Voss", "Silver Bow", id="a"),
        played("Ida Quill", "Quill", id="b"),
        played("Tom Quill", "Quill", id="c"),
        played("Ida Quill", "Inkwell Ida", id="d"),
        played("Quill", "she", id="e"),
        played("Silver Bow", "La Argenta", id="f"),
    ]
    first = learn(*texts)
    for seed in range(5):
        random.Random(seed).shuffle(texts)
        assert learn(*texts) == learn(*texts, *texts, before=first) == first


def test_requesters_decisions_outlast_the_evidence():
    decisions = Decisions(accepted=[("triple winner", EX + "jon")], rejected=[("silver bow", EX + "mara")])
    assert pairs(learn(played("Mara Voss", "Silver Bow"), decisions=decisions)) == {("triple winner", "jon")}


def test_later_texts_join_an_emerging_entity_which_keeps_its_id():
    first = played("Ida Quill", "Quill", id="b")
    before = learn(first)
    [entity] = before.emerging
    assert entity.label == "Ida Quill"
    [found] = link("[Ida Quill] wrote.", extra=before.rows())
    assert (found.entity, found.decider) == (entity.iri, Decider.EMERGING)
    later = played("Adelaide Ida Quill", "Ida Quill", id="a")
    after = learn(first, later, before=before)
    assert [(one.iri, len(one.sources)) for one in after.emerging] == [(entity.iri, 2)]
    assert [one.iri for one in learn(later, before=learn(before=after)).emerging] == [entity.iri]


@pytest.mark.parametrize("people", [("Ida Quill", "Tom Quill"), ("actress Quill", "CEO Quill")])
def test_two_people_with_one_surname_stay_apart(people):
    dictionary = learn(*(played(name, "Quill", id=name) for name in people), played("Quill", "she"))
    assert sorted(one.label for one in dictionary.emerging) == sorted(people)
    assert names(link("[Quill] wrote.", extra=dictionary.rows())) == [None]


def test_a_namesake_does_not_join_an_emerging_entity():
    rows = list(learn(played("Ida Quill", "Quill")).rows())
    assert names(link("[Tom Quill], or [Quill]", [[0, 1]], extra=rows)) == [None, None]
    assert names(link("[Quill]", extra=rows)) == [rows[0].iri]


def test_an_emerging_entity_merges_into_a_known_one_while_a_class_ties_them():
    unknown = played("Silver Bow", "La Argenta", id="a")
    before = learn(unknown)
    after = learn(unknown, played("Mara Voss", "Silver Bow", id="b"), before=before)
    assert (after.emerging, after.merged) == ((), {before.emerging[0].iri: EX + "mara"})
    assert pairs(after) == {("Silver Bow", "mara"), ("La Argenta", "mara")}
    assert learn(unknown, before=after) == before


def test_a_shared_surname_or_one_player_does_not_merge_into_a_known_entity():
    unknown = played("Ida Quill", "Quill", id="a")
    ties = played("Mara Voss", "Quill", id="b"), played("Jon Voss", "Ida Quill", id="c", players=["eve"])
    dictionary = learn(unknown, *ties)
    assert ([one.label for one in dictionary.emerging], dictionary.merged) == (["Ida Quill"], {})


def test_one_player_does_not_join_two_emerging_entities():
    texts = played("Ida Quill", "she", id="a"), played("Tom Reed", "he", id="b")
    assert len(learn(*texts, played("Ida Quill", "Tom Reed", players=["eve"])).emerging) == 2


def test_emerging_entities_that_join_and_part_get_their_ids_back():
    texts = played("Ida Quill", "she", id="a"), played("Lady Inkwell Grey", "she", id="b")
    apart = learn(*texts)
    joined = learn(*texts, played("Ida Quill", "Lady Inkwell Grey"), before=apart)
    assert {*joined.merged, *joined.merged.values()} == {one.iri for one in apart.emerging}
    assert learn(*texts, before=joined) == apart


def test_requesters_name_merge_and_resolve_emerging_entities():
    texts = played("Ida Quill", "she", id="a"), played("Tom Reed", "he", id="b")
    ida, tom = (one.iri for one in sorted(learn(*texts).emerging, key=lambda one: one.label))
    merged = learn(*texts, decisions=Decisions(labels={ida: "I. Quill"}, merges={ida: tom, tom: ida}))
    assert [(one.label, len(one.sources)) for one in merged.emerging] == [("I. Quill", 2)]
    resolved = learn(*texts, decisions=Decisions(merges={ida: tom, tom: EX + "jon"}))
    assert pairs(resolved) == {("Ida Quill", "jon"), ("Tom Reed", "jon")}


def test_a_class_that_never_gives_its_entitys_own_name_takes_two_texts():
    observer = Observer(knowledge(Alias("Maestra Argenta", EX + "mara")))
    first, second = (observer.sightings(played("Maestra Argenta", "Silver Bow", id=name)) for name in "ab")
    assert first
    assert pairs(build_dictionary(first)) == set()
    assert pairs(build_dictionary(first + second)) == {("Silver Bow", "mara")}
