"""Review, audits, gold, the entry test and Prolific on passages, where an answer is more than a label."""

import pytest

from tests.crowd.core.prolific.test_participation import Visitor, codes_on, study_url
from tests.crowd.core.quality.test_audit import pending, start
from tests.crowd.core.quality.test_gold import put, scores
from tests.crowd.core.quality.test_review import cases
from tests.crowd.core.screening.test_entry_test import practise
from tests.game.sample_texts import start_game, story

RIGHT, WRONG = [[0, 2], [1, 3]], [[0, 3], [1, 2]]


def played(requester, *plays, **settings):
    """A passage for each list of groupings, played by that many simulated players."""
    texts = [
        story(n, plays=[{"worker": f"w{w}", "groups": groups} for w, groups in enumerate(groupings)])
        for n, groupings in enumerate(plays)
    ]
    return start_game(requester, *texts, min_answers=1, max_answers=2, **settings)


def with_gold_texts(requester, **settings):
    return start_game(requester, *(story(n, gold=RIGHT) for n in range(4)), story(4), story(5), **settings)


def test_a_disputed_passage_is_reviewed_with_each_play_and_decided_as_groups(requester):
    project = played(requester, [RIGHT, WRONG])
    [case] = cases(requester, project)
    assert sorted(vote["answer"]["details"]["groups"] for vote in case["votes"]) == [RIGHT, WRONG]
    item = project.items.get()
    assert put(requester, item, "decision", groups=[[0, 9]]) == 400
    assert put(requester, item, "decision", groups=[[2, 0]]) == 204
    assert (item.truth["groups"], cases(requester, project)) == ([[0, 2], [1], [3]], [])


def test_an_audit_of_passages_is_blind_and_counts_links(requester):
    project = played(requester, [RIGHT, RIGHT], [[[0, 1, 2]]] * 2, [])
    path = start(requester, project)
    for case in pending(requester, path):
        assert not {"groups", "disputes", "classes"} & {
            name for name, value in case["content"].items() if value
        }
        requester.api.put(f"/api/{path}checks/{case['item']}/", {"groups": RIGHT}, format="json")
    report = requester.get(path).data
    assert (report["precision"]["value"], report["recall"]["value"]) == pytest.approx((3 / 5, 3 / 6))


def test_an_audit_follows_a_correction_of_the_mentions(requester):
    project = played(requester, [RIGHT, RIGHT])
    path = start(requester, project)
    text = f"/api/projects/{project.pk}/texts/{project.texts.get().pk}/mentions/"
    assert requester.api.put(text, {"mentions": story(0)["mentions"][1:]}, format="json").status_code == 200
    [case] = pending(requester, path)
    requester.api.put(f"/api/{path}checks/{case['item']}/", {"groups": [[0, 2]]}, format="json")
    assert requester.get(path).data["precision"]["value"] == 1


def test_a_participant_fails_the_test_once_passes_plays_and_leaves(requester):
    project = with_gold_texts(requester, test_items=2)
    visitor = Visitor(study_url(requester, project, quota=2))
    lesson = practise(visitor, project, lambda _: {"groups": WRONG}, 2)["lesson"]
    assert (lesson["outcome"], lesson["truth"]["details"]["groups"]) == ("retry", RIGHT)
    assert practise(visitor, project, lambda _: {"groups": RIGHT}, 2)["lesson"]["outcome"] == "passed"
    assert len(visitor.work(project, {"groups": RIGHT})) == 2
    assert visitor.browser.get(f"/api/projects/{project.pk}/score/").data["score"]["plays"] == 2
    assert codes_on(visitor.leave()) == ["DONE1234"]


def test_correcting_a_gold_passage_repairs_scores(requester, worker):
    project = with_gold_texts(requester, test_items=2)
    practise(worker, project, lambda _: {"groups": WRONG}, 1)
    assert scores(project) == {(0, 1)}
    put(requester, project.assignments.get(correct=False).item, "gold", groups=WRONG)
    assert scores(project) == {(1, 1)}
