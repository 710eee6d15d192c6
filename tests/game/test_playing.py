"""Plays, and the classes that come of them."""

from itertools import cycle

import pytest

from crowd.core.models import Assignment
from crowd.core.work import routing
from game.models import Passage, Text
from game.task_type import GameTask
from tests.game.sample_texts import documents_file, exported, marked, start_game, story
from tests.users import crowd

RIGHT = {"groups": [[0, 2], [1, 3]]}


def test_a_dissenter_lowers_the_confidence_in_one_mention(requester):
    project = start_game(requester, marked("[Ana] met us. [The pilot] smiled and [she] left."), min_answers=3)
    for worker, groups in zip(crowd(3), ([[0, 1, 2]], [[0, 1, 2]], [[0, 1], [2]]), strict=True):
        worker.work(project, {"groups": groups})
    requester.infer(project)
    [found] = project.texts.get().classes
    assert (found["mentions"], found["players"]) == ([0, 1, 2], 2)
    assert found["membership"][2] < min(found["membership"][:2])
    item = requester.get(f"projects/{project.pk}/items/{project.items.get().pk}/").data
    assert [(d["same"], d["different"], d["kept"]) for d in item["content"]["disputes"]] == [(2, 1, True)]


def test_confidence_follows_each_play_and_undo_between_runs(requester, worker, colleague):
    project = start_game(requester, story(0), min_answers=3)
    worker.work(project, RIGHT)
    one = project.items.get().log_odds
    [question] = colleague.work(project, RIGHT)
    assert 0 < one < project.items.get().log_odds
    assert exported(requester, project)[0]["groups"] == RIGHT["groups"]
    colleague.undo(question)
    assert project.items.get().log_odds == one


def test_texts_close_early_once_players_agree(requester):
    plays = [{"worker": name, **RIGHT} for name in "abc"]
    project = start_game(requester, *(story(n, plays=plays) for n in range(30)), story(99))
    for worker in crowd(5):
        worker.work(project, RIGHT)
    item = project.items.get(key="story99")
    assert item.state == "done" and item.answers < project.max_answers


def test_a_run_that_finds_nothing_new_leaves_every_revision(requester, worker):
    plays = [{"worker": name, **RIGHT} for name in "ab"]
    project = start_game(requester, story(0, plays=plays), story(1), min_answers=1, max_answers=2)
    before = dict(project.texts.values_list("key", "revision"))
    requester.infer(project)
    assert dict(project.texts.values_list("key", "revision")) == before
    worker.work(project, RIGHT)
    requester.infer(project)
    assert project.texts.get(key="story1").revision > before["story1"]


@pytest.mark.parametrize(
    ("groups", "passes"),
    [
        ([[0, 1, 2], [3, 4, 5]], True),
        ([[0, 1], [3, 4, 5]], True),
        ([[0, 1, 2, 6], [3, 4, 5]], True),
        ([list(range(7))], False),
        ([], False),
    ],
)
def test_gold_forgives_a_slip_but_not_linking_all_or_nothing(requester, worker, monkeypatch, groups, passes):
    gold = marked("[a] [b] [c] [d] [e] [f] [g]", gold=[[0, 1, 2], [3, 4, 5]])
    project = start_game(requester, gold, story(0))
    monkeypatch.setattr(routing, "wants_gold", lambda *_: True)
    worker.work(project, {"groups": groups}, limit=1)
    assert Assignment.objects.get(item__gold=True).correct is passes


def test_linking_everything_is_paused_even_without_gold(requester, worker, colleague):
    plays = [{"worker": name, **RIGHT} for name in "abc"]
    project = start_game(
        requester, *(story(n, plays=plays) for n in range(19)), min_answers=5, auto_pause=True
    )
    colleague.work(project, RIGHT)
    worker.work(project, {"groups": [[0, 1, 2, 3]]})
    statuses = project.members.exclude(user=None).values_list("name", "status")
    assert dict(statuses) == {"colleague": "active", "worker": "paused"}


def test_a_bad_play_stores_nothing(requester, worker):
    project = start_game(requester, story(0))
    question = worker.next(project)
    for body in (
        {"groups": [[0, 1], [1, 2]]},
        {"groups": [[0, True]]},
        {"groups": "01"},
        {"groups": [[0, 1]], "sure": [[2, 3]]},
        {"groups": [], "flagged": [4]},
        {"groups": [], "missed": [{"start": 0, "end": 999}]},
        {"groups": [], "missed": "x"},
        {"answers": []},
        {"answers": [[0, 0, True]]},
    ):
        assert worker.answer(question, body).status_code == 400, body
    assert project.assignments.get().state == "leased"


def test_a_split_project_compares_both_screens_with_the_rules(requester, monkeypatch):
    project = start_game(requester, story(0, gold=RIGHT["groups"]), story(1), screen="split")
    monkeypatch.setattr(routing, "wants_gold", lambda *_: True)

    def play(question):
        if question["screen"] == "board":
            return RIGHT
        return {"answers": [[*pair, list(pair) == [0, 2]] for pair in question["pairs"]]}

    assert {worker.work(project, play)[0]["screen"] for worker in crowd(2)} == {"board", "pairs"}
    requester.infer(project)
    table = {
        row["way"]: row for row in requester.get(f"projects/{project.pk}/game/").data["comparison"]["rows"]
    }
    assert [table[way]["recall"] for way in ("board", "pairs", "rules")] == [1, 0.5, 0]
    assert table["board"]["seconds"] is not None and table["rules"]["seconds"] is None


def test_the_classifier_takes_over_the_hints_once_it_beats_the_rules(requester, worker):
    played = story(97, plays=[{"worker": "a", **RIGHT}])
    project = start_game(requester, story(99), story(98, gold=RIGHT["groups"]), played)
    early = list(Passage.objects.all())
    assert [passage.hints for passage in early] == [[]] * 3
    plays = [{"worker": name, **RIGHT} for name in "abcde"]
    requester.upload(project, **documents_file(*(story(n, plays=plays) for n in range(40))))
    assert requester.get(f"projects/{project.pk}/game/").data["learning"]["takes_over"]
    assert worker.next(project)["hints"] == RIGHT["groups"]
    # Gold must not stand out by its hints.
    assert [Passage.objects.get(pk=passage.pk).hints for passage in early] == [RIGHT["groups"]] * 3


def test_the_comparison_scores_each_type_of_mention_and_single_plays(requester):
    plays = [{"worker": name, "groups": [[0, 2]]} for name in "ab"] + [{"worker": "c", "groups": []}]
    document = story(0, gold=RIGHT["groups"], plays=plays)
    document["mentions"][0]["type"], document["mentions"][1]["type"] = "PER", "GPE"
    project = start_game(requester, document)
    board, _ = requester.get(f"projects/{project.pk}/game/").data["comparison"]["rows"]
    assert {part["type"]: part["recall"] for part in board["types"]} == {"person": 1, "location": 0}
    assert (board["recall"], board["one_play"]["recall"]) == (0.5, 0.3333)


def test_hard_texts_pause_no_player_who_gets_a_third_of_them(requester, worker, monkeypatch):
    gold = (story(n, gold=RIGHT["groups"]) for n in range(36))
    project = start_game(requester, *gold, story(99), auto_pause=True)
    monkeypatch.setattr(routing, "wants_gold", lambda *_: True)
    monkeypatch.setattr(GameTask, "reading_seconds", 0)
    plays = cycle([{"groups": [[0, 1]]}, RIGHT, {"groups": [[2, 3]]}])
    assert len(worker.work(project, lambda _: next(plays))) == 37


def test_a_reviewers_groups_become_the_classes(requester, worker):
    project = start_game(requester, story(0))
    worker.work(project, {"groups": [[0, 1]]})
    path = f"/api/projects/{project.pk}/items/{project.items.get().pk}/decision/"
    assert requester.api.put(path, RIGHT, format="json").status_code == 204
    requester.infer(project)
    assert [(c["mentions"], c["known"]) for c in Text.objects.get().classes] == [
        ([0, 2], True),
        ([1, 3], True),
    ]


def test_players_are_rated_by_the_topics_of_the_texts(requester):
    subjects = ("goal striker match league", "violin concert opera melody")
    documents = [
        marked(f"[Ana] [Rome] {subjects[n % 2]} [she] [it]", f"t{n}", gold=RIGHT["groups"])
        | {"plays": [{"worker": "fan", "groups": [[0, 1]] if n % 2 else RIGHT["groups"]}]}
        for n in range(40)
    ]
    project = start_game(requester, *documents)
    accuracy = project.members.get().expertise.accuracy
    sport, music = (project.items.get(key=key).topic for key in ("t0", "t1"))
    assert "striker" in project.topics[sport]["words"] and accuracy[sport] > accuracy[music] + 0.1


def test_a_bad_missed_span_is_blamed_on_its_own_field(requester, worker):
    reply = worker.answer(worker.next(start_game(requester, story(0))), {**RIGHT, "missed": [{"start": 0}]})
    assert (reply.status_code, list(reply.data["fields"])) == (400, ["missed"])
