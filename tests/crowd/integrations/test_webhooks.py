"""Events, their signatures and their retries. The specification's own library verifies each message."""

from datetime import datetime, timedelta

import pytest
import standardwebhooks
from django.utils import timezone

from crowd.integrations import deliveries, events, webhooks
from crowd.integrations.models import Delivery, Event, Webhook
from crowd.integrations.tasks import forget_old_deliveries, notify_webhooks
from crowd.jobs.models import Job
from crowd.jobs.runner import claim, drain
from tests.crowd.core.task_types import KINDS
from tests.crowd.integrations.conftest import URL
from tests.users import pair_files, run_jobs


class Hook:
    def __init__(self, requester, receiver, project, **given):
        self.requester, self.receiver, self.project = requester, receiver, project
        added = requester.post(f"projects/{project.pk}/webhooks/", {"url": URL, **given}).data
        self.secret, self.path = added["secret"], f"projects/{project.pk}/webhooks/{added['id']}/"

    def messages(self):
        """Look for events, send what is due, and return what arrived."""
        notify_webhooks()
        drain("webhooks")
        arrived, self.receiver.received = self.receiver.received, []
        return [standardwebhooks.Webhook(self.secret).verify(body, headers) for _, headers, body in arrived]

    def types(self):
        return [message["type"] for message in self.messages()]

    def test(self):
        return self.requester.post(self.path + "deliveries/")

    def log(self):
        return self.requester.get(self.path + "deliveries/").json()["results"]


@pytest.fixture
def hook(requester, receiver):
    return Hook(requester, receiver, requester.create())


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_each_event_of_a_projects_life_is_sent_once(requester, worker, receiver, kind):
    project = requester.create(kind=kind.name, budget=1, min_answers=1, max_answers=1)
    hook = Hook(requester, receiver, project, events=[e for e in Event.values if e != "results.updated"])
    job = requester.upload(project, **kind.files(2, 0))
    [message] = hook.messages()
    assert message["type"] == "import.finished"
    assert message["data"] == {"project": project.pk, "job": job["id"], "state": "done"}
    worker.work(project, kind.yes)
    assert [hook.types(), hook.types()] == [["budget.spent"], []]
    requester.change(project, budget=None)
    worker.work(project, kind.yes)
    assert hook.types() == []  # The results do not hold the last answers yet.
    requester.infer(project)
    assert [hook.types(), hook.types()] == [["project.finished"], []]
    assert Hook(requester, receiver, project, url=URL + "2").types() == []
    requester.api.delete(f"/api/projects/{project.pk}/")
    run_jobs()
    assert not Webhook.objects.exists()


def test_a_refused_import_is_announced_without_its_contents(hook, requester):
    job = requester.upload(hook.project, pairs="left_id,right_id\nsecret,b\n")
    assert [m["data"] for m in hook.messages()] == [
        {"project": hook.project.pk, "job": job["id"], "state": "failed"}
    ]


def test_many_runs_give_one_message_now_and_one_later(requester, receiver):
    project = requester.create()
    requester.upload(project, **pair_files(2))
    hook = Hook(requester, receiver, project, events=["results.updated"])
    for expected in (["results.updated"], [], []):
        requester.infer(project)
        assert hook.types() == expected
    for expected in (["results.updated"], []):
        Delivery.objects.update(created=timezone.now() - events.RESULTS_INTERVAL)
        assert hook.types() == expected


def test_two_processes_that_see_one_change_record_one_event(hook, requester):
    requester.change(hook.project, budget=0)
    for webhook in [Webhook.objects.get(), Webhook.objects.get()]:
        events.record_events(webhook)
    assert hook.types() == ["budget.spent"]


def test_a_failing_delivery_backs_off_gives_up_and_can_be_sent_again(hook, receiver, requester):
    receiver.reply = 500, {}
    hook.test()
    [first] = hook.messages()
    for delay in deliveries.DELAYS:
        delivery = Delivery.objects.get()
        waited = delivery.due - datetime.fromisoformat(delivery.attempts[-1]["at"])
        assert delay <= waited < 1.2 * delay + timedelta(minutes=1)
        Delivery.objects.update(due=timezone.now())
        assert hook.messages() == [first]
    [logged] = hook.log()
    assert (logged["state"], logged["due"], hook.types()) == ("failed", None, [])
    assert [(each["outcome"], each["status"]) for each in logged["attempts"]] == [("rejected", 500)] * 10
    receiver.reply = 200, {}
    requester.post(f"{hook.path}deliveries/{logged['id']}/resend/")
    drain("webhooks")
    assert receiver.received[0][1]["webhook-id"] == logged["message_id"]
    assert hook.log()[0]["state"] == "delivered"
    Delivery.objects.update(created=timezone.now() - timedelta(days=36))
    forget_old_deliveries()
    assert hook.log() == []


@pytest.mark.parametrize(
    ("header", "hours"), [("7200", 2), ("9" * 30, 24), ("Fri, 01 Jan 2100 00:00:00 GMT", 24), ("x", 0)]
)
def test_retry_after_is_followed_up_to_a_day(hook, receiver, header, hours):
    receiver.reply = 429, {"Retry-After": header}
    hook.test()
    hook.messages()
    assert round((Delivery.objects.get().due - timezone.now()) / timedelta(hours=1)) == hours


def test_gone_turns_the_webhook_off_and_what_it_missed_is_not_sent_later(hook, receiver, requester):
    receiver.reply = 410, {}
    hook.test()
    assert hook.types() == ["webhook.test"]
    assert hook.test().data["code"] == "webhook_off"
    requester.change(hook.project, budget=0)
    assert requester.patch(hook.path, {"active": True}).data["active"]
    assert hook.types() == []


def test_a_delivery_under_way_holds_up_neither_imports_nor_inference(hook, requester):
    hook.test()
    sending = claim("webhooks")
    assert requester.upload(hook.project, **pair_files(2))["state"] == "done"
    requester.infer(hook.project)
    notify_webhooks()
    assert list(Job.objects.filter(kind="deliver")) == [sending]


def test_the_secret_is_useless_without_the_sites_key(hook, requester, settings):
    assert hook.secret.removeprefix("whsec_") not in str(Webhook.objects.values().get())
    settings.SECRET_KEY = "another"
    hook.test()
    assert (hook.types(), requester.get(hook.path).data["secret"]) == ([], None)
    assert hook.log()[0]["attempts"][0]["outcome"] == "secret_lost"


def test_bad_and_surplus_webhooks_are_refused(hook, requester, monkeypatch):
    path = f"projects/{hook.project.pk}/webhooks/"
    for body in ({}, {"url": URL}, {"url": "http://10.0.0.1/"}, {"url": URL + "2", "events": ["no"]}):
        assert requester.post(path, body).status_code == 400
    assert requester.patch(hook.path, {"url": "http://10.0.0.1/"}).status_code == 400
    monkeypatch.setattr(webhooks, "MOST_WEBHOOKS", 1)
    assert "Delete one" in requester.post(path, {"url": URL + "2"}).data["detail"]
