"""Prolific participants, each in a browser of their own."""

import pytest
from django.test import Client

from crowd.accounts.models import User
from crowd.accounts.users import create_user
from crowd.core.prolific.models import Participant
from tests.crowd.core.screening.test_entry_test import practise, with_gold
from tests.users import Person, contrary, honest, run_jobs

CODES = {
    "completed_code": "DONE1234",
    "stopped_code": "EARLY123",
    "screened_out_code": "SCREEN12",
    "no_consent_code": "REFUSED1",
}
PID = "5f2a9c0e7b1d4e3f8a6c2b90"


def study_url(requester, project, pid=PID, **settings):
    reply = requester.patch(
        f"projects/{project.pk}/study/", {"consent": "May we?", "quota": 3, **CODES, **settings}
    )
    assert reply.status_code == 200, reply.data
    url = reply.data["url"].removeprefix("http://testserver")
    for name, value in (("PROLIFIC_PID", pid), ("STUDY_ID", "study1"), ("SESSION_ID", "session1")):
        assert f"{name}={{{{%{name}%}}}}" in url
        url = url.replace(f"{{{{%{name}%}}}}", value)
    return url


class Visitor(Person):
    """Somebody with cookies and no token."""

    def __init__(self, url, consent="yes"):
        self.browser = Client()
        self.page = self.browser.post(url, {"consent": consent}, follow=True)

    def post(self, path, body=None):
        return self.browser.post(f"/api/{path}", body or {}, "application/json")

    def leave(self):
        return self.browser.post("/prolific/", follow=True)


def codes_on(page):
    return [code for code in CODES.values() if code in page.text]


def paid(requester, project, *names):
    return [tuple(row[name] for name in names) for row in requester.export(project, "participants.csv")]


@pytest.fixture
def project(requester):
    return with_gold(requester, gold=0, real=8, open=False)


def test_a_participant_consents_does_their_share_and_only_then_gets_the_code(requester, project):
    url = study_url(requester, project)
    consent = Client().get(url)
    assert "May we?" in consent.text
    assert not Participant.objects.exists()
    visitor = Visitor(url)
    visitor.answer(visitor.next(project), "skip")
    visitor.work(project, honest, limit=2)
    assert visitor.post(f"projects/{project.pk}/leave/").status_code == 409
    for page in (consent, visitor.page, visitor.leave(), visitor.browser.get("/prolific/", follow=True)):
        assert codes_on(page) == []
    last = visitor.next(project)
    assert visitor.next(project, holding=[last["assignment"]]) is None
    assert visitor.answer(last, "same").data["next"] is None
    page = visitor.leave()
    assert "https://app.prolific.com/submissions/complete?cc=DONE1234" in page.text
    assert codes_on(page) == codes_on(visitor.browser.get(url, follow=True)) == ["DONE1234"]
    assert visitor.undo(last).status_code == 409
    assert paid(requester, project, "participant_id", "submission_id", "outcome", "answers", "skips") == [
        (PID, "session1", "completed", "3", "1")
    ]


def test_without_consent_there_is_another_exit_and_no_record(requester, project):
    assert codes_on(Visitor(study_url(requester, project), "no").page) == ["REFUSED1"]
    page = Visitor(study_url(requester, project, no_consent_code=""), "no").page
    assert "return your submission" in page.text
    assert not User.objects.filter(guest=True).exists()


def test_a_check_failed_then_passed_admits_and_one_failed_twice_leads_to_an_exit_that_is_no_rejection(
    requester,
):
    project = with_gold(requester, test_items=2)
    learner, loser = (Visitor(study_url(requester, project, pid)) for pid in ("a1", "b2"))
    practise(learner, project, contrary, 2)
    practise(learner, project, honest, 2)
    assert len(learner.work(project, honest)) == 3
    assert codes_on(learner.leave()) == ["DONE1234"]
    practise(loser, project, contrary, 4)
    page = loser.leave()
    assert codes_on(page) == ["SCREEN12"]
    assert "not a rejection" in page.text
    assert paid(requester, project, "outcome", "answers", "practice_answers") == [
        ("completed", "3", "4"),
        ("screened_out", "0", "4"),
    ]


@pytest.mark.parametrize(
    ("settings", "quota", "outcome", "answers"),
    [({}, 50, "no_work", 8), ({"budget": 2}, 5, "no_work", 2), ({"paused": True}, 5, "no_work", 0)],
)
def test_when_work_or_budget_runs_out_there_is_a_way_out(
    requester, project, settings, quota, outcome, answers
):
    requester.change(project, **settings)
    visitor = Visitor(study_url(requester, project, quota=quota))
    visitor.work(project, honest)
    assert visitor.post(f"projects/{project.pk}/leave/").data["code"] == "EARLY123"
    requester.change(project, budget=None, paused=False)
    assert visitor.post(f"projects/{project.pk}/next/").status_code == 403
    assert paid(requester, project, "outcome", "answers") == [(outcome, str(answers))]


def test_somebody_paused_midway_gets_a_code_but_not_the_one_for_finishing(requester):
    project = with_gold(requester, gold=0, real=40, auto_pause=True)
    visitor = Visitor(study_url(requester, project, quota=40))
    done = len(visitor.work(project, honest))  # Far faster than anybody reads.
    assert codes_on(visitor.leave()) == ["EARLY123"]
    assert paid(requester, project, "outcome", "answers") == [("paused", str(done))]


def test_the_same_browser_carries_on_even_after_another_study(requester, project):
    url = study_url(requester, project)
    visitor = Visitor(url)
    visitor.work(project, honest, limit=1)
    assert visitor.browser.get(url).url == f"/projects/{project.pk}/work/"
    other = with_gold(requester, gold=0)
    visitor.browser.post(study_url(requester, other), {"consent": "yes"})
    assert visitor.post(f"projects/{project.pk}/next/").status_code == 404
    assert "Welcome back" in visitor.browser.get(url).text
    visitor.browser.post(url)
    assert len(visitor.work(project, honest)) == 2


def test_the_parameters_open_no_existing_account(requester, project):
    namesake = create_user(PID, "admin")
    url = study_url(requester, project)
    first = Visitor(url)
    assert Participant.objects.get().member.user != namesake
    first.work(project, honest)
    first.leave()
    for attempt in (url, url.replace(PID, PID.upper())):
        stranger = Visitor(attempt)
        assert (stranger.page.status_code, codes_on(stranger.page)) == (409, [])
        assert stranger.post(f"projects/{project.pk}/next/").status_code in (401, 403)


def test_the_requester_can_let_somebody_back_in_once(requester, project):
    Visitor(study_url(requester, project))
    User.objects.update(last_login=None)  # Django's links only notice a sign-in in a later second.
    [participant] = requester.get(f"projects/{project.pk}/participants/").data["results"]
    link = requester.post(f"projects/{project.pk}/participants/{participant['id']}/link/").data["url"]
    assert len(Visitor(link).work(project, honest)) == 3
    assert Visitor(link).page.status_code == 404


def test_a_participant_reaches_nothing_but_their_study(requester, project):
    public = with_gold(requester, gold=0)
    invitation = requester.post(f"projects/{public.pk}/invitations/").data["code"]
    visitor = Visitor(study_url(requester, project))
    assert visitor.post(f"projects/{public.pk}/next/").status_code == 404
    assert visitor.browser.get(f"/projects/{public.pk}/work/").status_code == 404
    assert visitor.post(f"join/{invitation}/").status_code == 403
    assert visitor.browser.get(f"/api/projects/{project.pk}/study/").status_code == 403
    for path in ("/", "/account/", f"/join/{invitation}/"):
        assert visitor.browser.post(path, {"action": "token"}).url == "/prolific/"
    user = User.objects.get(guest=True)
    assert (user.tokens.count(), user.memberships.count(), user.has_usable_password()) == (0, 1, False)


@pytest.mark.parametrize("pid", ["", "{{%PROLIFIC_PID%}}", "=1+1", "a" * 65, "é"])
def test_an_unusable_id_gets_an_explanation_and_no_account(requester, project, pid):
    page = Visitor(study_url(requester, project, pid)).page
    assert (page.status_code, Participant.objects.count()) == (400, 0)
    assert "Prolific ID is missing" in page.text


def test_closing_a_study_or_raising_its_quota_leaves_those_who_started_alone(requester, project):
    visitor = Visitor(study_url(requester, project))
    assert "closed" in Visitor(study_url(requester, project, "late1", accepting=False, quota=7)).page.text
    assert len(visitor.work(project, honest)) == 3


@pytest.mark.parametrize(
    "bad", [{"no_consent_code": "done1234"}, {"stopped_code": ""}, {"completed_code": "x&y=1"}, {"quota": 0}]
)
def test_a_study_with_shared_missing_or_malformed_codes_is_refused(requester, project, bad):
    reply = requester.patch(f"projects/{project.pk}/study/", {"consent": "May we?", **CODES, **bad})
    assert (reply.status_code, list(reply.data["fields"])) == (400, list(bad))


def test_one_address_cannot_make_accounts_without_end(requester, project, monkeypatch):
    monkeypatch.setattr("frontend.views.prolific.participants.ENROLMENTS", 2)
    pages = [Visitor(study_url(requester, project, f"id{n}")).page for n in range(3)]
    assert [page.status_code for page in pages] == [200, 200, 429]


def test_deleting_a_project_deletes_its_participants_accounts_and_no_others(requester, worker):
    doomed, other = requester.create(), requester.create()
    for project in (doomed, other):
        Visitor(study_url(requester, project))
    worker.next(doomed)
    before = set(User.objects.values_list("pk", flat=True))
    guest = doomed.members.get(user__guest=True).user_id
    requester.api.delete(f"/api/projects/{doomed.pk}/")
    run_jobs()
    assert before - set(User.objects.values_list("pk", flat=True)) == {guest}
