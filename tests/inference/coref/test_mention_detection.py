import os

import pytest

from inference.coref.mention_detection import MentionFinder
from tests.inference.coref.texts import surfaces


@pytest.fixture(scope="module", params=["blank", "model"])
def finder(request):
    model = "" if request.param == "blank" else os.environ.get("CROWDLINK_SPACY_MODEL")
    if model is None:
        pytest.skip("set CROWDLINK_SPACY_MODEL to the name or folder of spaCy's English model")
    finder = MentionFinder(model, ["iPhone", "Spain", "It", "Obama"], pronouns=True)
    assert finder.is_blank == (request.param == "blank")
    return finder


def found(finder, text):
    return surfaces(text, next(finder.find([text])))


def test_offsets_are_code_points(finder):
    emoji, crlf = finder.find(["🎻 Ana said she left.", "Tom ran.\r\nHe fell."])
    assert [(mention.start, mention.end) for mention in emoji] == [(2, 5), (11, 14)]
    assert [(mention.start, mention.end) for mention in crlf] == [(0, 3), (10, 12)]


def test_names_known_names_and_descriptions_are_found(finder):
    text = "On Monday the First Lady showed Michelle Obama an iPhone. The young singer left with two bags."
    assert found(finder, text) == ["the First Lady", "Michelle Obama", "iPhone", "The young singer"]


def test_mentions_nest(finder):
    text = "Obama's wife met the King of Spain and her sister."
    assert found(finder, text) == ["Obama's wife", "Obama", "the King of Spain", "Spain", "her sister", "her"]


def test_a_name_leaves_out_its_article_and_an_opening_adverb(finder):
    assert found(finder, "Suddenly NATO called the Bank of England.") == [
        "NATO",
        "Bank of England",
        "England",
    ]


def test_a_batch_keeps_empty_and_long_texts_in_place(finder):
    long = "Then the mayor left for Spain. " * 400
    empty, mentions, short = finder.find(["", long, "We met in Spain."])
    assert (empty, len(short)) == ((), 2)
    assert surfaces(long, mentions) == ["the mayor", "Spain"] * 400


def test_a_missing_model_falls_back_and_says_how_to_get_it():
    finder = MentionFinder("no_such_model")
    assert finder.is_blank
    assert "no_such_model" in finder.description
    assert "spacy download" in finder.description
    assert found(finder, "Ana said she left.") == ["Ana"]
