"""No board has more mentions than a person can play, or than an answer can merge while it holds a lock."""

import pytest

from game.models import Passage, Text
from game.play import verdicts
from game.texts import storage
from inference.coref.passages import MAX_ON_A_BOARD
from inference.coref.plays import points
from inference.documents import Play
from tests.game.sample_texts import documents_file, exported, marked, start_game
from tests.users import crowd

COUNT = 300


def chain(count, **fields):
    """Each mention overlaps the next."""
    mentions = [{"start": 5 * n, "end": 5 * n + 9} for n in range(count)]
    text = " ".join(f"W{n:03}" for n in range(count + 1))
    return {"id": "chain", "text": text, "mentions": mentions, **fields}


@pytest.fixture(params=["stored by 1.0", "came with a play"])
def project(request, requester, monkeypatch):
    if request.param == "came with a play":
        play = {"worker": "w", "groups": [[0, COUNT - 1]]}
        return start_game(requester, chain(COUNT, plays=[play]), min_answers=3)
    with monkeypatch.context() as old:
        old.setattr(storage, "refuse_long_overlaps", lambda document: None)
        return start_game(requester, chain(COUNT))


def test_a_text_that_cannot_be_cut_into_boards_is_refused(requester):
    project = requester.create(kind="game")
    job = requester.upload(project, **documents_file(marked("[a] [b]"), chain(1000)))
    assert "line 2" in job["error"]
    assert "1,000 mentions overlap" in job["error"]
    assert not Text.objects.exists()
    assert requester.upload(project, **documents_file(chain(MAX_ON_A_BOARD)))["state"] == "done"


@pytest.mark.parametrize("had", [0, 2])
def test_a_correction_cannot_overfill_a_board(requester, had):
    whole = chain(MAX_ON_A_BOARD + 1)
    project = start_game(requester, whole | {"mentions": whole["mentions"][:had]})
    path = f"/api/projects/{project.pk}/texts/{Text.objects.get().pk}/mentions/"
    reply = requester.api.put(path, {"mentions": whole["mentions"]}, format="json")
    assert (reply.status_code, f"at most {MAX_ON_A_BOARD}" in str(reply.data)) == (400, True)


def test_a_crowded_passage_is_played_a_board_at_a_time_and_merged_by_the_run(requester, project, monkeypatch):
    linked = []
    with monkeypatch.context() as in_requests:
        in_requests.delattr(verdicts, "aggregate")
        for player in crowd(2):
            question = player.next(project)
            words = [question["text"][m["start"] : m["end"]] for m in question["mentions"]]
            assert len(words) == MAX_ON_A_BOARD
            play = {"groups": [[1, 3]], "missed": [{"start": 0, "end": 4}]}
            assert [player.answer(question, play).status_code for _ in range(2)] == [200, 200]
            linked.append([int(words[n][1:4]) for n in (1, 3)])
            stored = project.members.get(user=player.user).assignments.get().details
            assert linked[-1] in stored["groups"]
            assert len(stored["unseen"]) == COUNT - MAX_ON_A_BOARD
            assert Passage.objects.get().content[slice(*stored["missed"][0])] == words[0][:4]
    assert linked[0] != linked[1]
    requester.infer(project)
    assert sum(map(len, exported(requester, project)[0]["groups"])) == COUNT


def test_a_passage_is_no_surer_than_the_share_of_it_that_players_saw(requester, worker, monkeypatch):
    monkeypatch.setattr(storage, "refuse_long_overlaps", lambda document: None)
    project = start_game(requester, chain(COUNT))
    worker.work(project, {"groups": []})
    requester.infer(project)
    assert Passage.objects.get().verdict["sure"] <= MAX_ON_A_BOARD / COUNT + 0.001


def test_scoring_a_board_does_not_pair_the_mentions_that_were_not_on_it(monkeypatch):
    sizes, cast = [], points.cast_votes
    monkeypatch.setattr(points, "cast_votes", lambda plays, count: sizes.append(count) or cast(plays, count))
    play = Play("w", ((0, 1), (2,)), unseen=tuple(range(3, COUNT)))
    assert (points.score_play(play, ((0, 1, COUNT - 1),), COUNT).agreement, sizes) == (1, [3])
