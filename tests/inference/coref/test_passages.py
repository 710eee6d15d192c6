from dataclasses import replace
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from inference.coref.passages import cut_passages, join_passages
from inference.documents import Document, Mention, Play
from tests.inference.coref.texts import linked, marked, story, surfaces


def test_a_short_text_is_its_own_passage():
    document = marked("[Ana] left.")
    assert [passage.document for passage in cut_passages(document)] == [document]


def test_passages_are_bounded_overlap_and_join_into_the_whole_texts_classes():
    document = story(0, Random(3), sentences=120)
    document = replace(document, plays=(Play("w", document.gold),))
    passages = cut_passages(document, max_characters=600, max_mentions=30)
    for passage, following in zip(passages, passages[1:], strict=False):
        assert len(passage.document.text) <= 600
        assert len(passage.mentions) <= 30
        assert passage.document.text.endswith(". ")
        assert set(passage.mentions) & set(following.mentions)
        assert set(passage.document.plays[0].groups) == set(passage.document.gold)
    parts = [(passage.mentions, passage.document.gold) for passage in passages]
    assert join_passages(document.text, document.mentions, parts) == document.gold


def test_a_wrong_link_in_an_overlap_does_not_fuse_two_chains():
    document = marked("[a] [b] [c] [d] [e] [f]")
    parts = [((0, 1, 2, 3, 4), ((0, 2, 4), (1, 3))), ((2, 3, 4, 5), ((0, 1, 2, 3),))]
    assert linked(join_passages(document.text, document.mentions, parts)) == [{0, 2, 4, 5}, {1, 3}]


def test_a_name_joins_distant_passages_unless_players_kept_it_apart():
    document = marked("[Ana Ruiz] [Paris] [Paris] [the firm]. [Ruiz] [the firm]")
    parts = [((0, 1, 2, 3), ()), ((4, 5), ())]
    assert linked(join_passages(document.text, document.mentions, parts)) == [{0, 4}]


@settings(max_examples=200, deadline=None)
@given(st.text("Aa. \n🎻", min_size=1, max_size=80), st.data(), st.integers(1, 30), st.integers(1, 6))
def test_no_character_or_mention_is_lost_or_cut(text, data, characters, most):
    spans = data.draw(st.lists(st.tuples(st.integers(0, len(text) - 1), st.integers(1, 6)), max_size=12))
    mentions = tuple(Mention(start, min(start + length, len(text))) for start, length in spans)
    passages = cut_passages(Document("d", text, mentions), characters, most)
    assert {i for p in passages for i in range(p.start, p.start + len(p.document.text))} == set(
        range(len(text))
    )
    assert {index for passage in passages for index in passage.mentions} == set(range(len(mentions)))
    for passage in passages:
        whole = surfaces(text, [mentions[index] for index in passage.mentions])
        assert surfaces(passage.document.text, passage.document.mentions) == whole
        assert mentions or len(passage.document.text) <= characters
