"""Colleagues who agree close a pair, and a project is finished when nobody at hand has more to add."""

import pytest

from tests.users import contrary, crowd, honest, pair_files


def with_team(requester, pairs, size, **settings):
    project = requester.create(**settings)
    requester.upload(project, **pair_files(pairs))
    team = crowd(size)
    for person in team:
        person.next(project)
    return project, team


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_a_small_job_finishes_at_about_the_cost_shown(requester, size):
    project, team = with_team(requester, 43, size)
    shown = requester.progress(project)["to_finish"]
    for person in team * 2:
        person.work(project, honest)
    requester.infer(project)
    progress = requester.progress(project)
    assert (progress["done"], progress["finished"]) == (43, True)
    assert abs(shown - progress["spent"]) <= progress["spent"] / 3


@pytest.mark.parametrize("settings", [{}, {"min_answers": 2, "max_answers": 2}])
def test_only_disagreements_go_to_review(requester, settings):
    project, (first, second) = with_team(requester, 60, 2, **settings)
    first.work(project, honest)
    assert not requester.progress(project)["finished"]
    second.work(project, contrary, limit=4)
    for person in (second, first, second):
        person.work(project, honest)
    progress = requester.progress(project)
    assert (progress["done"], progress["review"], progress["finished"]) == (56, 4, True)


def test_a_newcomer_reopens_what_one_judge_closed(requester, colleague):
    project, [judge] = with_team(requester, 5, 1)
    judge.work(project, honest)
    assert requester.progress(project)["finished"]
    assert len(colleague.work(project, honest)) == 5


def test_imported_answers_do_not_use_up_the_team(requester, worker):
    project = requester.create()
    requester.upload(
        project, **pair_files(2), judgments="task,worker,label\nt0,a,1\nt0,b,0\nt1,a,0\nt1,b,1\n"
    )
    assert len(worker.work(project, honest)) == 2


def test_too_few_people_for_the_answers_wanted_is_not_finished(requester):
    project, team = with_team(requester, 3, 2, min_answers=3)
    for person in team:
        person.work(project, honest)
    progress = requester.progress(project)
    assert (progress["open"], progress["finished"]) == (3, False)
