"""Classes and entity links say what they rest on, and follow a decision before any run."""

import pytest

from crowd.core.quality import review
from crowd.formats.documents.files import read_documents
from crowd.formats.source import Source
from game.linking import decisions
from game.play.plays import truth_of
from game.texts import classes
from tests.game.linking.sample_projects import Game, played
from tests.game.sample_texts import exported, marked, start_game, story
from tests.inference.linking.sample_knowledge import EX


def read_back(owner, project, name):
    [(_, text)] = read_documents(Source.from_bytes(name, owner.download(project, name)))
    return text


@pytest.fixture
def game(requester):
    return Game(requester, played("[Mara Voss] is [Silver Bow].", "one"))


def test_each_class_has_its_basis(requester):
    plays = [{"worker": "ann", "groups": [[0, 2], [1, 3]]}]
    project = start_game(
        requester, story(0, plays=plays), story(1, gold=[[0, 2], [1, 3]]), story(2, plays=plays)
    )
    review.decide(project, project.items.order_by("pk").last(), truth_of([[0, 2], [1, 3]], 4), requester.user)
    bases = ["workers", "gold", "reviewer"]
    assert [text["basis"] for text in exported(requester, project)] == [[basis] * 2 for basis in bases]
    assert [row["basis"] for row in requester.export(project, "classes.csv")][::4] == bases
    assert [item["basis"] for item in requester.get(f"projects/{project.pk}/items/").data["results"]] == bases


def test_a_class_that_only_the_rules_joined_is_the_models_and_is_split_in_conllu(requester):
    markup = (
        "[Ana Ruiz] said [she] would.\n\n"
        + "Nothing else happened that day. " * 150
        + "\n\n[Ana Ruiz] said [she] had."
    )
    project = start_game(requester, marked(markup))
    assert project.items.count() == 2
    for item in project.items.all():
        review.decide(project, item, truth_of([[0, 1]], 2), requester.user)
    [text] = exported(requester, project)
    assert (text["groups"], text["basis"]) == ([[0, 1, 2, 3]], ["model"])
    assert read_back(requester, project, "documents.conllu").groups == ((0, 1), (2, 3))


def test_a_decision_prevails_where_passages_overlap():
    decided = classes.PassageResult([1, 2, 3], None, [[0], [1, 2]], False)
    assert classes.with_truths(((0, 1, 2), (3,)), 4, [decided]) == ((0, 1), (2, 3))


def test_a_doubtful_entity_is_only_in_formats_that_carry_its_doubt(game):
    [mention, _] = exported(game.owner, game.project)[0]["mentions"]
    assert mention["basis"] == "model" and mention["confidence"] < game.project.confidence
    assert (
        f'taConfidence "{mention["confidence"]}"'
        in game.owner.download(game.project, "documents.ttl").decode()
    )
    assert [m.entity for m in read_back(game.owner, game.project, "documents.conllu").mentions] == [
        None,
        None,
    ]


def test_a_corrected_link_and_its_withdrawal_hold_before_any_run(game):
    text = game.project.texts.get()
    decisions.correct_link(text, 0, 9, EX + "jon")
    mentions = exported(game.owner, game.project)[0]["mentions"]
    assert [(m["entity"], m["basis"]) for m in mentions] == [(EX + "jon", "reviewer")] * 2
    assert read_back(game.owner, game.project, "documents.conllu").mentions[0].entity == EX + "jon"
    game.tick()
    decisions.withdraw_correction(text, 0, 9)
    assert "entity" not in exported(game.owner, game.project)[0]["mentions"][0]


def test_the_page_and_the_api_show_a_correction_before_any_run(game, client):
    text = game.project.texts.get()
    path = f"projects/{game.project.pk}/links/{text.pk}/"
    client.force_login(game.owner.user, "django.contrib.auth.backends.ModelBackend")
    decisions.correct_link(text, 0, 9, EX + "jon")
    [link] = game.owner.get(path).data["links"]
    assert (link["entity"], link["label"], link["basis"]) == (EX + "jon", "Jon Voss", "reviewer")
    assert link["names"] == ["Mara Voss", "Silver Bow"]
    assert "You corrected this link." in client.get(f"/{path}").text
    game.tick()
    decisions.withdraw_correction(text, 0, 9)
    assert "You corrected this link." not in client.get(f"/{path}").text
