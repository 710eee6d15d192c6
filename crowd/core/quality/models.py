"""What reviewers have decided, and the audits that they work through."""

from django.conf import settings
from django.db import models

from crowd.core.models import Item, Project


class Reviewed(models.Model):
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def reviewer_name(self) -> str:
        return self.reviewer.username if self.reviewer else "a former user"


class Claim(models.Model):
    """Reserves an item that a reviewer's page is showing, so that no other reviewer gets it meanwhile."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="claims")
    item = models.OneToOneField(Item, models.CASCADE, related_name="+")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    until = models.DateTimeField()


class Decision(Reviewed):
    """Who settled an item, and when. What they decided is the item's `known` and `truth`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="decisions")
    item = models.OneToOneField(Item, models.CASCADE, related_name="decision")
    made = models.DateTimeField(auto_now=True)


class Audit(models.Model):
    """A random sample of the verdicts as they stood when it was drawn."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audits")
    drawn = models.DateTimeField(auto_now_add=True)
    strata = models.JSONField(help_text="How many items each stratum had.")
    known_links = models.IntegerField(help_text="Links in gold and decided items, which need no check.")

    @property
    def current_checks(self) -> models.QuerySet["Check"]:
        """Without those whose items are set aside."""
        return self.checks.filter(item__project__gt=0)


class Check(Reviewed):
    """One item of an audit. Checks are done in the order of their ids, which is random."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="checks")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    stratum = models.SmallIntegerField()
    verdict = models.JSONField(help_text="[label, details] when the audit was drawn.")
    """Empty if the item was undecided."""
    done = models.BooleanField(default=False)
    truth = models.JSONField(null=True, help_text="[label, details], or null if the reviewer could not tell.")
    decided = models.BooleanField(default=False, help_text="It made the item's decision, so undo takes that.")
    """If `decided`, correcting or undoing the item's decision changes this check too."""
