"""Two reviewers at work on one project, in the queue and in an audit."""

from datetime import timedelta

import pytest
from django.db.models import F

from crowd.core.quality.models import Claim
from tests.crowd.core.test_contract import at_once
from tests.users import run_jobs


@pytest.fixture
def project(start, requester):
    """Four open items, and an audit of them."""
    project = start(items=4)
    requester.post(f"projects/{project.pk}/audits/")
    run_jobs()
    return project


class Desk:
    def __init__(self, project, person, place):
        self.person, self.base = person, f"/api/projects/{project.pk}/"
        audit = f"audits/{project.audits.get().pk}/"
        self.queue, self.path, self.options = {
            "review": ("review/", "items/{}/decision/", {"with_open": True}),
            "audit": (audit + "next/", audit + "checks/{}/", {}),
        }[place]

    def items(self, **body):
        reply = self.person.api.post(self.base + self.queue, self.options | body, format="json")
        return [case["item"] for case in reply.data["cases"]]

    def decide(self, item, body):
        return self.person.api.put(self.base + self.path.format(item), body, format="json")

    def undo(self, item, **body):
        return self.person.api.delete(self.base + self.path.format(item), body, format="json")


@pytest.fixture(params=["review", "audit"])
def desks(request, project, requester, admin):
    return [Desk(project, person, request.param) for person in (requester, admin)]


def test_an_item_is_on_one_desk_until_it_is_passed_given_back_or_left_too_long(desks):
    first, second = desks
    held = first.items(size=3)
    assert first.items(size=3) == held
    [other] = second.items()
    assert other not in held
    assert first.items(holding=held[1:], passed=held[:1]) == []
    assert second.items(holding=[other]) == held[:1]
    second.items(size=0)
    assert set(first.items(holding=held[1:])) == {held[0], other}
    Claim.objects.update(until=F("until") - timedelta(hours=1))
    assert len(second.items()) == 4


def test_nobody_overwrites_or_undoes_a_colleague_unawares(desks, project, kind):
    first, second = desks
    [item] = first.items(size=1)
    first.decide(item, kind.yes)
    assert second.decide(item, kind.yes).status_code == 204
    for reply in (second.decide(item, kind.no), second.undo(item)):
        assert (reply.status_code, "by requester" in reply.data["detail"]) == (409, True)
    assert project.items.get(pk=item).known == 1
    assert second.undo(item, replaces="requester").status_code == 204
    assert project.items.get(pk=item).known is None


@pytest.mark.django_db(transaction=True)
def test_at_the_same_moment_reviewers_get_other_items_and_one_decision_wins(desks, project, kind):
    mine, theirs = at_once(desks, lambda desk: desk.items(size=2))
    assert len({*mine, *theirs}) == 4
    opposed = list(zip(desks, (kind.no, kind.yes), strict=True))
    for item in mine + theirs:
        statuses = at_once(opposed, lambda pair, item=item: pair[0].decide(item, pair[1]).status_code)
        assert sorted(statuses) == [204, 409]
        assert project.items.get(pk=item).known == statuses.index(204)


def test_an_items_page_overrules_only_the_decision_that_it_showed(project, kind, requester, admin, client):
    item = project.items.first()
    Desk(project, requester, "review").decide(item.pk, kind.yes)
    client.force_login(admin.user)
    page, no = f"/projects/{project.pk}/items/{item.pk}/", {name: str(v) for name, v in kind.no.items()}
    for action in ("decide", "gold", "undo"):
        reply = client.post(page + "truth/", {"action": action, "replaces": "", **no}, follow=True)
        assert "by requester, and that stands" in reply.text
    assert 'name="replaces" value="requester"' in reply.text
    client.post(page + "truth/", {"action": "decide", "replaces": "requester", **no})
    assert (project.items.first().known, project.decisions.get().reviewer) == (0, admin.user)


def test_a_slip_in_an_audit_is_corrected_from_its_list_or_its_item(project, kind, requester, client):
    desk, audit = Desk(project, requester, "audit"), project.audits.get()
    slip, *rest = desk.items()
    for item in (slip, *rest):
        desk.decide(item, kind.yes)
    Desk(project, requester, "review").decide(slip, kind.no)
    assert audit.checks.get(item=slip).truth[0] == 0
    client.force_login(requester.user)
    page = f"/projects/{project.pk}/audits/{audit.pk}/"
    for _ in range(2):
        assert client.post(page, {"item": slip, "replaces": "requester"}).url == page + "check/"
    assert (desk.items(), project.items.get(pk=slip).known) == ([slip], None)
