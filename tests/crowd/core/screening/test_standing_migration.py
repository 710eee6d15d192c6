"""The data steps of the migration that gave pauses their codes, run on rows as the release wrote them."""

from importlib import import_module
from pathlib import Path

from django.apps import apps

from crowd.core import migrations
from crowd.core.models import Expertise
from tests.crowd.core.quality.test_gold import put, scores
from tests.crowd.core.screening.test_entry_test import with_gold
from tests.users import contrary, pair_files

[FILE] = Path(migrations.__file__).parent.glob("*_worker_standing.py")
steps = import_module(f"crowd.core.migrations.{FILE.stem}")


def test_a_pause_stored_as_its_message_gets_a_code_and_the_same_message(requester, worker):
    project = with_gold(requester, gold=0, real=2)
    worker.next(project)
    told = "You kept giving the same answer, also where it was wrong, so your work here is paused."
    conduct = {"hurried": 0, "label": 1, "run": 9, "checks": [[9, 0], [0, 4]], "suspicion": 8}
    project.members.update(status="paused", reason=told, conduct=conduct)
    steps.store_codes(apps, None)
    member = project.members.get()
    assert (member.reason, member.cleared, member.conduct["checks"][0]["wrong"]) == ("one_answer", None, 9)
    assert worker.post(f"projects/{project.pk}/next/").data["detail"] == told


def test_somebody_who_was_let_work_again_is_not_paused_for_the_old_answers(requester, worker, monkeypatch):
    monkeypatch.setattr("crowd.core.work.routing.wants_gold", lambda *_: True)
    project = with_gold(requester, gold=14, real=2)
    worker.work(project, contrary, limit=14)
    requester.change(project, auto_pause=True)
    project.members.update(conduct={})
    steps.store_codes(apps, None)
    put(requester, project.items.get(key="t0"), "gold")
    assert worker.next(project)


def test_misleading_scores_and_estimates_are_taken_back(requester):
    project = requester.create(replenish_gold=False)
    requester.upload(project, **pair_files(2), judgments="task,worker,label\nt0,ann,1\nt1,bob,0\n")
    put(requester, project.items.get(key="t0"), "decision", answer="same")
    requester.upload(project, gold="task,truth\nt0,1\n")
    project.members.filter(name="bob").update(status="excluded")
    assert (scores(project), Expertise.objects.count()) == ({(1, 1), (0, 0)}, 2)
    steps.ungrade_earlier_answers(apps, None)
    steps.drop_groundless_estimates(apps, None)
    assert (scores(project), Expertise.objects.get().member.name) == ({(0, 0)}, "ann")
