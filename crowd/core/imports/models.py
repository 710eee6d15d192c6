"""The history of a project's data."""

from django.db import models

from crowd.core.models import Project
from crowd.jobs.models import Job, StoredFile


class Change(models.Model):
    """What one job did to a project's data. The job says who started it, and when."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="change")
    project = models.ForeignKey(Project, models.CASCADE, related_name="changes")
    files = models.JSONField(help_text="The name of the file in each role.")
    added = models.JSONField(help_text="How many of each thing, by its name in the plural.")
    removed = models.JSONField(help_text="Likewise. These were set aside, and not deleted.")
    replaces = models.BooleanField(help_text="It took earlier data out, which its undo would put back.")
    journal = models.ForeignKey(StoredFile, models.CASCADE, related_name="+")
    undone_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
