"""Which reviewed items become gold, and which answers they then grade."""

import pytest

from tests.crowd.core.quality.test_gold import put, scores
from tests.game.sample_texts import documents_file, marked, start_game, story
from tests.users import pair_files

RIGHT = {"groups": [[0, 2], [1, 3]]}


def judged(*tasks, worker="early", label=1):
    return "".join(f"{task},{worker},{label}\n" for task in tasks)


def gold_keys(project):
    return set(project.items.filter(gold=True).values_list("key", flat=True))


@pytest.mark.parametrize("kind", ["pairs", "game"])
def test_it_grades_later_answers_and_not_those_that_it_was_chosen_for(requester, kind):
    def files(name):
        if kind == "game":
            return documents_file(story(0, plays=[{"worker": name, **RIGHT}]), story(1))
        return pair_files(2) | {"judgments": "task,worker,label\n" + judged("t0", worker=name)}

    project = requester.create(kind=kind)
    requester.upload(project, **files("early"))
    item = project.items.get(answers=1)
    put(requester, item, "decision", **(RIGHT if kind == "game" else {"answer": "same"}))
    requester.infer(project)
    assert (gold_keys(project), scores(project)) == ({item.key}, {(0, 0)})
    requester.upload(project, **files("late"))
    assert dict(project.members.values_list("name", "gold_right")) == {"early": 0, "late": 1}


def decided(requester, project, **answers):
    for key, answer in answers.items():
        put(requester, project.items.get(key=key), "decision", answer=answer)
    requester.infer(project)
    return gold_keys(project)


@pytest.fixture
def triangle(requester):
    project = requester.create()
    requester.upload(
        project,
        left="id,name\n" + "".join(f"{name},Thing {name}\n" for name in "abcd"),
        pairs="task,left_id,right_id\nab,a,b\nbc,b,c\nac,a,c\ncd,c,d\n",
        judgments="task,worker,label\n" + judged("ab", "bc") + judged("ac", "cd", label=0),
    )
    return project


def test_no_decision_in_a_contradiction_becomes_gold(requester, triangle):
    assert decided(requester, triangle, ab="same", bc="same", ac="different", cd="different") == {"cd"}
    assert decided(requester, triangle, ac="same") == {"ab", "bc", "cd"}


def test_it_stops_being_gold_when_a_later_decision_contradicts_it(requester, triangle):
    assert decided(requester, triangle, ab="same", bc="same") == {"ab", "bc"}
    requester.upload(triangle, judgments="task,worker,label\n" + judged("ab", worker="late"))
    assert scores(triangle) == {(0, 0), (1, 1)}
    assert decided(requester, triangle, ac="different") == set()
    assert (scores(triangle), triangle.items.get(key="ab").known) == ({(0, 0)}, 1)


def test_two_matches_of_one_record_become_no_gold_in_a_one_to_one_project(requester):
    project = requester.create(one_to_one=True)
    files = pair_files(3)
    files["pairs"] += "rival,l0,r1\n"
    requester.upload(project, **files, judgments="task,worker,label\n" + judged("t0", "rival", "t2"))
    assert decided(requester, project, t0="same", rival="same", t2="same") == {"t2"}


@pytest.mark.parametrize("agree", [True, False])
def test_overlapping_passages_become_gold_only_if_their_decisions_agree(requester, worker, agree):
    project = start_game(requester, marked("[Ana] saw [her] cat. " * 15), min_answers=1)
    first, second = (item.passage for item in project.items.order_by("pk"))
    truths = {len(first.spans): {"groups": [list(range(len(first.spans)))]}}
    truths[len(second.spans)] = {"groups": [list(range(len(second.spans))) if agree else [0, 1]]}
    worker.work(project, lambda question: truths[len(question["mentions"])])
    for passage in (first, second):
        put(requester, passage.item, "decision", **truths[len(passage.spans)])
    requester.infer(project)
    assert len(gold_keys(project)) == (2 if agree else 0)
