import json
import random
from dataclasses import asdict

import numpy as np
import pytest

from inference.linking import coherence
from inference.linking.knowledge import Alias, Entity, KnowledgeBase, Link, fetch_slice, select_slice
from inference.linking.linker import Linker, confident_groups, lookup_keys
from inference.linking.names import lookup_key
from inference.linking.picture import picture
from inference.linking.results import Decider
from tests.inference.linking.sample_knowledge import EX, document, knowledge, link, names


@pytest.mark.parametrize(
    ("one", "other"),
    [("the U.S.", "US"), ("Al-Qaeda", "al qaeda"), ("Hoeneß", "HOENESS"), ("Zu\u0308rich", "Zürich")],
)
def test_spellings_of_a_name_share_a_key(one, other):
    assert lookup_key(one) == lookup_key(other)


@pytest.mark.parametrize(("one", "other"), [("C++", "C"), ("?", "!"), ("काम", "कम")])
def test_different_names_keep_different_keys(one, other):
    assert lookup_key(one) != lookup_key(other)


def test_a_name_alone_takes_its_commonest_sense():
    assert names(link("[Paris]")) == ["paris"]


def test_an_unambiguous_name_passes_the_prior_test():
    [found] = link("[Mara Voss] came.")
    assert (found.entity, found.decider) == (EX + "mara", Decider.PRIOR)
    assert found.confidence > 0.9


def test_context_overrules_the_prior_and_names_its_words():
    [found] = link("The thermometer leaked toxic [Mercury], a liquid metal.")
    assert found.entity == EX + "quicksilver"
    assert "thermometer" in found.words
    assert found.candidates[0].context > found.candidates[1].context


def test_coherence_overrules_the_prior():
    links = link("From [Dallas] she drove on to [Paris].")
    assert names(links) == ["dallas", "paris-tx"]
    assert links[1].decider == Decider.COHERENCE


def test_unknown_names_and_pronouns_have_no_entity():
    assert names(link("[Zorblatt] won. [It] was close.")) == [None, None]


def test_an_adjective_finds_its_name():
    assert names(link("Two [Egyptians] came.")) == ["egypt"]


def test_case_1_keeps_one_entity_for_the_class():
    assert names(link("[Voss] came.")) == ["jon"]
    links = link(
        "[Voss] came, and so did [Maestra Mara].", [[0, 1]], extra=[Alias("Maestra Mara", EX + "mara")]
    )
    assert names(links) == ["mara", "mara"]
    assert {one.case for one in links} == {1}


@pytest.mark.parametrize("other", ["the triple winner", "President Voss", "NSA agent Voss", "he"])
def test_case_2_gives_the_class_entity_to_mentions_without_candidates(other):
    links = link(f"[Voss] came, and [{other}] spoke.", [[0, 1]])
    assert names(links) == ["jon", "jon"]
    assert {one.case for one in links} == {2}


def test_case_3_has_no_entity():
    links = link("[Ida Quill] came, and [she] spoke.", [[0, 1]])
    assert [(one.entity, one.case) for one in links] == [(None, 3)] * 2


def test_a_stranger_is_not_taken_for_a_known_namesake():
    links = link("[Petra Voss] came, and [Voss] spoke.", [[0, 1]])
    assert [(one.entity, one.decider) for one in links] == [(None, Decider.POOR_FIT)] * 2


def test_a_correction_holds_for_its_class_and_sways_its_neighbours():
    links = link("[Paris] and [Big D], or [it].", [[1, 2]], {1: EX + "dallas"})
    assert names(links) == ["paris-tx", "dallas", "dallas"]
    assert (links[1].decider, links[1].confidence) == (Decider.CORRECTION, 1)


def test_corrections_that_disagree_each_hold():
    links = link("[Voss], [Voss], [Voss]", [[0, 1, 2]], {0: EX + "paris", 1: None})
    assert names(links) == ["paris", None, "jon"]


def test_a_text_without_mentions_has_no_links():
    assert link("Nothing here.") == ()


def random_world(seed, size=300):
    rng = random.Random(seed)
    words = [f"word{letter}" for letter in "abcdefghijklmnop"]
    rows = [Entity(f"e{i}", f"Thing{i}", " ".join(rng.sample(words, 4))) for i in range(size)]
    rows += [Alias(f"Name{rng.randrange(60)}", f"e{i}", rng.random()) for i in range(size) for _ in range(2)]
    rows += [Link(f"e{rng.randrange(size)}", f"e{rng.randrange(40)}") for _ in range(3 * size)]
    return rng, rows, words


@pytest.mark.parametrize("seed", range(5))
def test_a_slice_in_any_row_order_links_as_the_whole_does(seed):
    rng, rows, words = random_world(seed)
    text = document(" ".join(f"[Name{rng.randrange(70)}] {rng.choice(words)}" for _ in range(12)), [[0, 5]])
    whole = Linker(KnowledgeBase(rows)).link(text.text, text.mentions, text.groups)
    rng.shuffle(rows)
    keys = lookup_keys(text.text, text.mentions)
    for part in (fetch_slice(KnowledgeBase(rows), keys), select_slice(rows, keys)):
        assert Linker(part).link(text.text, text.mentions, text.groups) == whole


def test_degrees_equal_the_sums_over_explicit_edges():
    rng, rows, _ = random_world(1, size=50)
    index = coherence.LinkIndex(KnowledgeBase(rows))
    candidates = [index[f"e{i}"] for _ in range(6) for i in rng.sample(range(50), 5)]
    owner, belief = np.repeat(np.arange(6), 5), np.array([rng.random() / 5 for _ in candidates])
    expected = []
    for mine, one in enumerate(candidates):
        others = [(other, belief[i]) for i, other in enumerate(candidates) if owner[i] != owner[mine]]

        def meant(number, others=others):
            return min(1, sum(weight for other, weight in others if other.number == number))

        direct = sum(value * meant(target) for target, value in zip(one.targets, one.vector, strict=True))
        shared = sum(
            weight * one.vector[i] * one.rarity[i] * other.vector[j]
            for other, weight in others
            if other.number != one.number
            for i, j in np.argwhere(one.targets[:, None] == other.targets)
        )
        expected.append(
            coherence.SAME_ENTITY * meant(one.number)
            + coherence.DIRECT * np.log1p(coherence.DIRECT_SCALE * direct)
            + coherence.SHARED * np.log1p(coherence.SHARED_SCALE * shared)
        )
    graph = coherence.Coherence(candidates, owner)
    assert graph.degrees(belief) - graph.degrees(0 * belief) == pytest.approx(expected)


def test_a_thousand_mentions_each_get_one_of_their_candidates():
    rng, rows, _ = random_world(2)
    text = document(" ".join(f"[Name{rng.randrange(60)}]" for _ in range(1000)))
    linker = Linker(KnowledgeBase(rows))
    links = linker.link(text.text, text.mentions, ())
    for mention, one in zip(text.mentions, links, strict=True):
        assert one.candidates[0].entity in linker.senses(text.text[mention.start : mention.end])


def test_the_picture_shows_what_the_classes_changed():
    text = document("[Voss] met [the champion] in [Dallas], near [Paris].")
    drawn = picture(Linker(knowledge()), text.text, text.mentions, ((0, 1),))
    assert drawn.classes == ((0, 1),)
    assert [sum(edge[0] == 0 for edge in graph.candidates) for graph in (drawn.before, drawn.after)] == [2, 1]
    assert [sum(edge[0] == 1 for edge in graph.candidates) for graph in (drawn.before, drawn.after)] == [0, 1]
    related = [{drawn.after.entities[end][0] for end in edge[:2]} for edge in drawn.after.coherence]
    assert related == [{EX + "dallas", EX + "paris-tx"}]
    assert json.loads(json.dumps(asdict(drawn)))["left_out"] == 0


def test_a_short_name_that_no_class_took_in_borrows_the_longer_names_entity():
    links = link("[Acme Robotics] grew. [Acme] hires.", [])
    assert names(links) == ["acme", "acme"]


def test_mentions_that_the_crowd_is_unsure_of_leave_their_class():
    assert confident_groups(((0, 1, 2), (3, 4)), (0.9, 0.2, 0.8, 0.9, 0.4)) == ((0, 2),)


def test_a_phrase_that_describes_a_class_tells_it_from_its_namesake():
    text = "[Mercury] is no [Mercury]. In any case [the liquid metal] is not [the planet]."
    assert names(link(text, [[0, 2], [1, 3]])) == ["quicksilver", "mercury", "quicksilver", "mercury"]
