import pytest

from tests.game.sample_texts import marked, start_game, story

PEOPLE = 'id,first,last\na1,Émile,Roux\na2,Anna,"O""Neil"\na3,Anna,Roux 50%\n'
PAIRS = "task,left_id,right_id\nt1,a1,a2\nt2,a2,a3\n"


def found(requester, project, listing, words):
    reply = requester.api.get(f"/api/projects/{project.pk}/{listing}/", {"q": words})
    return [row["key"] for row in reply.json()["results"]]


@pytest.mark.parametrize(
    ("words", "keys"),
    [
        ("roux émile", ["t1"]),
        ("ANNA", ["t1", "t2"]),
        ('o"neil', ["t1", "t2"]),
        ("%", ["t2"]),
        (" t2 ", ["t2"]),
        ("a1", ["t1"]),
        ("Émile Smith", []),
        ("first", []),
    ],
)
def test_pairs_are_found_by_all_the_words_or_by_an_id(requester, words, keys):
    project = requester.create()
    requester.upload(project, left=PEOPLE, pairs=PAIRS)
    assert found(requester, project, "items", words) == keys


@pytest.mark.parametrize("listing", ["items", "texts"])
def test_texts_and_passages_are_found_by_words_in_the_api_and_on_the_page(requester, client, listing):
    texts = marked("[Ana] left, and [she] sang.", "one"), marked("[Bo] left, and [he] wept.", "two")
    project = start_game(requester, *texts)
    assert found(requester, project, listing, "Wept left") == ["two"]
    client.force_login(requester.user)
    page = client.get(f"/projects/{project.pk}/{listing}/", {"q": "wept"}).text
    assert "Bo left" in page
    assert "Ana left" not in page


def test_played_texts_can_be_listed_alone(requester):
    project = start_game(requester, story(0), story(1, plays=[{"worker": "w", "groups": [[0, 2]]}]))
    requester.infer(project)
    listed = requester.get(f"projects/{project.pk}/texts/?played=1").data["results"]
    assert [text["key"] for text in listed] == ["story1"]
