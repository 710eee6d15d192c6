"""The scheduled Celery task that keeps links up to date."""

from celery import shared_task

from crowd.jobs.queue import enqueue
from game.linking.models import Linking
from game.linking.runs.linking_run import is_due


@shared_task
def link_changed_projects() -> None:
    for linking in Linking.objects.filter(base__version__isnull=False).select_related("base"):
        if is_due(linking):
            enqueue("link", linking.pk)
