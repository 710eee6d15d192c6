"""Each Prolific submission is paid for its own work, takes a place, and stays with its own person."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from threading import Barrier

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils import timezone

from crowd.accounts.models import User
from crowd.core import migrations
from crowd.core.people.personal_data import erase
from crowd.core.prolific import participation
from crowd.core.prolific.models import DEFAULT_PLACES, Participant
from tests.crowd.core.prolific.test_participation import PID, Visitor, codes_on, paid, study_url
from tests.crowd.core.screening.test_entry_test import practise, with_gold
from tests.users import contrary, honest, run_jobs

YES = {"consent": "yes"}


@pytest.fixture
def project(requester):
    return with_gold(requester, gold=0, real=8, open=False)


def finished(project, url):
    visitor = Visitor(url)
    visitor.work(project, honest)
    assert codes_on(visitor.leave()) == ["DONE1234"]
    return visitor


@pytest.mark.parametrize("changed", ["session", "study"])
def test_a_second_submission_earns_its_code_by_new_work_and_has_its_own_row(requester, project, changed):
    url = study_url(requester, project)
    visitor, again = finished(project, url), url.replace(f"={changed}1", f"={changed}2")
    assert codes_on(visitor.browser.get(again, follow=True)) == []
    visitor.browser.post(again, YES)
    assert codes_on(visitor.leave()) == []
    assert len(visitor.work(project, honest)) == 3
    assert codes_on(visitor.leave()) == codes_on(visitor.browser.get(url, follow=True)) == ["DONE1234"]
    column = {"session": "submission_id", "study": "study_id"}[changed]
    assert paid(requester, project, column, "outcome", "answers") == [
        (f"{changed}1", "completed", "3"),
        (f"{changed}2", "completed", "3"),
    ]
    assert project.members.get().assignments.filter(state="answered").values("item").distinct().count() == 6
    erase(User.objects.get(guest=True))
    assert PID not in requester.download(project, "participants.csv").decode()


def test_an_unfinished_submission_keeps_its_answers_and_lends_none_to_the_next(requester, project):
    url = study_url(requester, project)
    visitor = Visitor(url)
    visitor.work(project, honest, limit=2)
    visitor.browser.post(url.replace("session1", "session2"), YES)
    assert len(visitor.work(project, honest)) == 3
    assert codes_on(visitor.browser.get(url, follow=True)) == []
    assert paid(requester, project, "outcome", "answers") == [("abandoned", "2"), ("completed", "3")]


def test_a_second_submission_without_work_gets_no_code(requester):
    project = with_gold(requester, test_items=1)
    url = study_url(requester, project)
    visitor = Visitor(url)
    practise(visitor, project, contrary, 2)
    visitor.browser.post(url.replace("session1", "session2"), YES)
    assert codes_on(visitor.leave()) == []
    assert paid(requester, project, "outcome", "completion_code") == [
        ("screened_out", "SCREEN12"),
        ("repeat", ""),
    ]


@pytest.mark.parametrize(("answers", "codes"), [(0, []), (1, []), (6, ["EARLY123"])])
def test_skipping_most_questions_earns_no_code(requester, project, answers, codes):
    visitor = Visitor(study_url(requester, project, quota=8))
    visitor.work(project, honest, limit=answers)
    visitor.work(project, "skip")
    page = visitor.leave()
    assert codes_on(page) == codes
    assert "no fault of yours" not in page.text
    assert paid(requester, project, "outcome") == [("no_work" if codes else "skipped",)]


def test_a_study_has_places_even_if_none_were_asked_for(requester, project):
    study_url(requester, project)
    assert requester.get(f"projects/{project.pk}/study/").data["places"] == DEFAULT_PLACES
    first, late = (Visitor(study_url(requester, project, pid, places=1)) for pid in ("a1", "b2"))
    assert (late.page.status_code, "study is full" in late.page.text) == (409, True)
    assert len(first.work(project, honest)) == 3


def test_an_upgraded_study_has_the_default_places_beyond_those_taken(requester, project):
    Visitor(study_url(requester, project))
    [file] = Path(migrations.__path__[0]).glob("*_places_and_submissions.py")
    import_module(f"{migrations.__name__}.{file.stem}").add_places_already_taken(apps, None)
    study = requester.get(f"projects/{project.pk}/study/").data
    assert study["places"] - study["places_taken"] == DEFAULT_PLACES


def at_once(posts):
    barrier = Barrier(len(posts))

    def send(post):
        barrier.wait()
        try:
            return post[0].post(*post[1:])
        finally:
            connection.close()

    with ThreadPoolExecutor(len(posts)) as pool:
        return list(pool.map(send, posts))


@pytest.mark.django_db(transaction=True)
def test_people_who_consent_at_once_do_not_share_the_last_place(requester, project):
    at_once([(Client(), study_url(requester, project, f"id{n}", places=2), YES) for n in range(6)])
    assert Participant.objects.count() == User.objects.filter(guest=True).count() == 2


@pytest.mark.django_db(transaction=True)
def test_two_posts_at_once_both_lead_in_and_both_lead_out(requester, project):
    url = study_url(requester, project, places=1)
    visitor, twin = Visitor(url, consent=""), Client()
    twin.cookies = deepcopy(visitor.browser.cookies)
    replies = at_once([(browser, url, YES) for browser in (visitor.browser, twin)])
    assert {reply.url for reply in replies} == {f"/projects/{project.pk}/work/"}
    visitor.work(project, honest)
    replies = at_once(
        [(browser, "/prolific/", {}, "application/json", True) for browser in (visitor.browser, twin)]
    )
    assert [codes_on(reply) for reply in replies] == [["DONE1234"]] * 2
    assert paid(requester, project, "answers") == [("3",)]


def test_a_consent_whose_reply_was_lost_leaves_a_way_in_by_back_or_reload(requester, project):
    url = study_url(requester, project)
    visitor, lost = Visitor(url, consent=""), Client()
    lost.cookies = deepcopy(visitor.browser.cookies)
    lost.post(url, YES)
    assert "Welcome back" in visitor.browser.get(url).text
    visitor.browser.post(url)
    assert len(visitor.work(project, honest)) == 3


def test_a_form_drawn_before_the_consent_can_still_be_sent_after_it(requester, project):
    url, browser = study_url(requester, project), Client(enforce_csrf_checks=True)
    form = {**YES, "csrfmiddlewaretoken": str(browser.get(url).context["csrf_token"])}
    assert [browser.post(url, form).status_code for _ in range(2)] == [302, 302]


def test_somebody_let_back_in_can_return_after_that_sign_in_ends(requester, project):
    url = study_url(requester, project)
    Visitor(url)
    link = requester.post(f"projects/{project.pk}/participants/{Participant.objects.get().pk}/link/")
    visitor = Visitor(link.data["url"])
    Session.objects.all().delete()
    visitor.browser.post(url)
    assert len(visitor.work(project, honest)) == 3


@pytest.mark.parametrize("route", ["/sign-out/", "{study}sign-out/"])
def test_signing_out_leaves_the_next_person_nothing(requester, project, route):
    url = study_url(requester, project)
    browser, bare = finished(project, url).browser, url.partition("?")[0]
    assert "signed out" in browser.post(route.format(study=bare), follow=True).text
    for path in ("/", "/prolific/", bare, url):
        assert codes_on(browser.get(path, follow=True)) == codes_on(browser.post(path, follow=True)) == []


def test_one_who_walks_away_does_not_show_the_next_person_their_code(requester, project):
    url = study_url(requester, project)
    browser = finished(project, url).browser
    assert Session.objects.get().expire_date < timezone.now() + timedelta(minutes=11)
    browser.get(url.replace(PID, "somebodyelse"))
    for path in ("/prolific/", url.partition("?")[0]):
        assert codes_on(browser.post(path, follow=True)) == []
    assert codes_on(browser.post(url, follow=True)) == ["DONE1234"]


def test_one_who_has_left_is_not_shown_as_at_work_or_offered_more(requester, project, client):
    visitor = Visitor(study_url(requester, project))
    path = f"projects/{project.pk}/workers/{project.members.get().pk}/"
    requester.patch(path, {"status": "paused"})
    visitor.leave()
    client.force_login(requester.user)
    page = client.get(f"/{path}").text
    assert ("left the study" in page, "Let them work again" in page) == (True, False)
    assert requester.patch(path, {"status": "active"}).data["code"] == "left"
    requester.patch(path, {"status": "excluded"})
    assert requester.patch(path, {"status": "active"}).data["left"] is True
    assert client.get(f"/projects/{project.pk}/workers/?status=active").context["rows"] == []


@pytest.mark.parametrize("purged", [False, True])
def test_nobody_enrols_in_a_project_that_is_being_deleted(requester, project, purged, monkeypatch):
    url = study_url(requester, project)

    def after_deletion(*args, enrol=participation.enrol):
        requester.api.delete(f"/api/projects/{project.pk}/")
        if purged:
            run_jobs()
        return enrol(*args)

    monkeypatch.setattr(participation, "enrol", after_deletion)
    page = Client().post(url, YES)
    assert page.status_code == 404
    assert not User.objects.filter(guest=True).exists()
