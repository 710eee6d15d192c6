"""The Celery tasks that run jobs and look after them."""

from datetime import timedelta

from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from crowd.db.transactions import writing
from crowd.jobs import runner
from crowd.jobs.models import Job, StoredFile
from crowd.jobs.queue import KINDS, wake


@shared_task
def run_jobs(queue: str) -> None:
    runner.drain(queue)


@shared_task
def revive_jobs() -> None:
    runner.requeue_lapsed()
    for queue in set(Job.objects.filter(state=Job.State.QUEUED).values_list("queue", flat=True)):
        wake(queue)


@shared_task
def tidy() -> None:
    """Drop abandoned uploads, ended sessions, and the records of scheduled runs that went well."""
    yesterday = timezone.now() - timedelta(days=1)
    runner.discard(StoredFile.objects.filter(created__lt=yesterday).exclude(job__state__in=Job.PENDING))
    with writing():
        unowned = Job.objects.filter(state=Job.State.DONE, owner=None, finished__lt=yesterday)
        unowned.exclude(kind__in=[name for name, kind in KINDS.items() if kind.lasting]).delete()
        call_command("clearsessions")
