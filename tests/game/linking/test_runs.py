"""The scheduled run: classes give links and aliases, and aliases improve other texts."""

import pytest
from django.apps import apps

from crowd.jobs.models import Job
from game.linking.runs import dictionary_update
from tests.game.linking.sample_projects import Game, played
from tests.game.sample_texts import exported, marked
from tests.inference.linking.sample_knowledge import EX
from tests.users import run_jobs

NICKNAME = played("[Mara Voss] is known as [Silver Bow].", "nickname")
LATER = marked("Tonight [Silver Bow] plays in [Dallas].", "later")
APART = marked("[Egypt] is far from [France].", "apart")


def snapshot():
    models = [m for m in apps.get_app_config("linking").get_models() if m.__name__ != "Linking"]
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}


def test_unplayed_texts_use_the_machines_classes_and_teach_nothing(requester):
    game = Game(requester, marked("[Mara Voss] came. We met [Voss] and [Ms Voss].", "one"))
    assert game.entities() == {"one": ["mara"] * 3}
    assert game.aliases() == {} and not game.get("links/")["results"][0]["crowd"]


def test_the_three_cases(requester):
    game = Game(
        requester,
        played("[Voss] came late, as [Mara Voss] does.", "pooled"),
        NICKNAME,
        played("[Ida Quill] wrote it, said [Quill].", "new"),
        marked("We read [Ida Quill] and [Tom Quill].", "unplayed"),
    )
    ida = game.emerging()["Ida Quill"]["iri"]
    assert game.entities() == {
        "pooled": ["mara", "mara"],
        "nickname": ["mara", "mara"],
        "new": [ida, ida],
        "unplayed": [ida, None],
    }
    links = [game.get(f"links/{game.text_id(key)}/")["links"][0] for key in ("pooled", "nickname", "new")]
    assert [link["case"] for link in links] == [1, 2, 3]
    assert "With the knowledge base alone, “Silver Bow” would be left without a link." in links[1]["reasons"]


def test_only_the_texts_that_a_change_can_affect_are_linked_again(requester):
    game = Game(requester, LATER, APART)
    assert game.entities()["later"] == [None, "dallas"]
    assert game.add(NICKNAME).startswith("Linked 2 of 3 texts")
    assert game.entities()["later"] == ["mara", "dallas"]
    [alias] = game.get("aliases/")["results"]
    assert (alias["sources"], alias["players"]) == ([[game.text_id("nickname"), [0, 1]]], 2)

    game.send("put", f"texts/{game.text_id('apart')}/mentions/", mentions=[{"start": 0, "end": 5}])
    assert game.tick().startswith("Linked 1 of 3 texts")
    assert game.entities()["apart"] == ["egypt"]


def test_a_second_run_changes_nothing_and_none_is_scheduled(requester):
    game = Game(requester, NICKNAME, LATER, played("[Ida Quill] wrote it, said [Quill].", "new"))
    before = snapshot()
    assert game.tick() is None
    requester.infer(game.project)
    assert game.tick().startswith("Linked 0 of 3 texts")
    assert snapshot() == before and game.tick() is None


def test_an_alias_goes_when_a_player_behind_it_is_excluded_and_is_no_evidence_for_itself(requester):
    game = Game(requester, NICKNAME, played("[Silver Bow] bowed, and [she] left.", "echo", by=("cy", "di")))
    assert game.aliases() == {"Silver Bow": "mara"} and game.entities()["echo"] == ["mara", "mara"]
    bob = f"workers/{game.project.members.get(name='bob').pk}/"
    for status, kept in (("excluded", False), ("active", True)):
        game.send("patch", bob, status=status)
        requester.infer(game.project)
        game.tick()
        assert (game.aliases().get("Silver Bow") == "mara") == kept
        assert (game.entities()["echo"] == ["mara", "mara"]) == kept


def test_one_player_or_a_files_groups_add_no_alias_and_gold_does(requester):
    game = Game(
        requester,
        played("[Mara Voss] is known as [Silver Bow].", "one", by=("ann",)),
        marked("[Dallas] is known as [Big Dee].", "given", groups=[[0, 1]]),
        marked("[Egypt] is known as [Nile Land].", "gold", gold=[[0, 1]]),
    )
    requester.infer(game.project)
    game.tick()
    assert game.aliases() == {"Nile Land": "egypt"}
    assert game.entities()["given"] == ["dallas", "dallas"]


def test_players_who_only_followed_an_aliases_hint_do_not_keep_it_alive(requester):
    plays = [{"worker": name, "groups": [[0, 1]], "hints": [[0, 1]]} for name in ("cy", "di")]
    game = Game(
        requester, NICKNAME, marked("Hear [Silver Bow], as [Mara Voss] is back.", "echo", plays=plays)
    )
    [alias] = game.get("aliases/")["results"]
    assert (alias["texts"], alias["players"]) == (1, 2)
    game.send("patch", f"workers/{game.project.members.get(name='bob').pk}/", status="excluded")
    requester.infer(game.project)
    game.tick()
    assert game.aliases() == {}


def test_a_learned_alias_is_found_and_hinted_in_the_next_text(requester, worker):
    name = "Queen of all the Strings"
    waiting = marked(f"Hear [{name}], for [Mara Voss] is back.", "waiting")
    game = Game(requester, waiting)
    hints = game.project.passages.values_list("hints", flat=True)
    assert hints.get(text__key="waiting") == []
    game.send("post", "alias-decisions/", name=name, entity=EX + "mara", decision="accepted")
    requester.infer(game.project)
    assert hints.get(text__key="waiting") == [[0, 1]]

    game.add({"id": "bare", "text": f"We heard {name} in Dallas."})
    bare = exported(requester, game.project)[-1]
    assert (name, EX + "mara") in [
        (bare["text"][m["start"] : m["end"]], m["entity"]) for m in bare["mentions"]
    ]


def test_plays_on_one_passage_of_a_long_text_are_evidence(requester, worker, colleague):
    filler = "[Egypt] is far from [France], as everybody who has made the trip will tell you. " * 30
    game = Game(requester, marked(f"{filler}[Mara Voss] is known as [Silver Bow].", "long"))

    def decide(question):
        names = [
            question["text"][m["start"] : m["end"]].replace("Silver Bow", "Mara Voss")
            for m in question["mentions"]
        ]
        return {"groups": [[n for n, own in enumerate(names) if own == name] for name in set(names)]}

    assert min(len(player.work(game.project, decide)) for player in (worker, colleague)) > 1
    requester.infer(game.project)
    game.tick()
    assert game.aliases() == {"Silver Bow": "mara"}


@pytest.mark.parametrize("step", [1, 3])
def test_a_run_that_is_cut_off_is_made_good_by_the_next(requester, monkeypatch, step):
    game, apply, calls = Game(requester, LATER), dictionary_update.apply, []

    def dying(*args):
        apply(*args)
        calls.append(args)
        if len(calls) == step:
            raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(dictionary_update, "apply", dying)
        game.send("post", "alias-decisions/", name="Silver Bow", entity=EX + "mara", decision="accepted")
    run_jobs()
    assert Job.objects.filter(kind="link", state="failed").exists()
    game.tick()
    assert game.entities()["later"] == ["mara", "dallas"]
