"""A project's study on Prolific, and the people who came through it."""

from typing import Any, NamedTuple

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q

from crowd.core.models import Member, Project, new_code

LETTERS_AND_DIGITS = "[A-Za-z0-9]{1,64}"
DEFAULT_PLACES = 100
"""Chosen, not measured: at the default quota, a leaked study URL can cost at most 5,000 answers."""


def exit_code(label: str, about: str, blank: bool = False) -> Any:
    only_the_code = RegexValidator(
        rf"\A{LETTERS_AND_DIGITS}\Z", "Give only the code: the letters and digits after “cc=”."
    )
    return models.CharField(label, max_length=64, blank=blank, validators=[only_the_code], help_text=about)


class Study(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="study")
    code = models.CharField(max_length=40, unique=True, default=new_code)
    consent = models.TextField(
        "consent form", max_length=20_000, help_text="Participants agree to this first. Markdown works."
    )
    quota = models.IntegerField(
        "answers from each participant",
        default=50,
        validators=[MinValueValidator(1), MaxValueValidator(10_000)],
        help_text="Hidden gold counts. Skips, the tutorial and the entry test do not.",
    )
    places = models.IntegerField(
        default=DEFAULT_PLACES,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="Nobody is admitted beyond this many submissions. Give a few more than on Prolific, "
        "since one that is returned there keeps its place here.",
    )
    completed_code = exit_code("code for “completed”", "For those who gave all their answers.")
    stopped_code = exit_code(
        "code for “stopped early”",
        "For those who ran out of work or were paused. Set it to manual review, and pay them.",
    )
    screened_out_code = exit_code(
        "code for “screened out”",
        "For those who fail the entry test twice. Without one, they are asked to return their submission.",
        blank=True,
    )
    no_consent_code = exit_code(
        "code for “no consent”", "Without one, they are asked to return their submission.", blank=True
    )
    secure_workspace = models.CharField(
        "workspace ID, for secure URLs",
        max_length=64,
        blank=True,
        validators=[RegexValidator(rf"\A{LETTERS_AND_DIGITS}\Z", "Give only the ID: letters and digits.")],
        help_text="If the study has “secure external URL” on, give its Prolific workspace’s ID. "
        "Then only links that Prolific signed for that workspace are admitted.",
    )
    accepting = models.BooleanField(
        "admit new participants", default=True, help_text="Those who have started can always finish."
    )


class Work(NamedTuple):
    answers: int = 0
    skips: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, member: Member) -> "Work":
        return cls(member.answers, member.skips, member.seconds)


class Participant(models.Model):
    """One Prolific submission. A person's submissions share a member, so they never see an item twice."""

    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        NO_WORK = "no_work", "Ran out of work"
        PAUSED = "paused"
        SCREENED_OUT = "screened_out"
        SKIPPED = "skipped", "Skipped most questions"
        ABANDONED = "abandoned", "Left for a new submission"
        REPEAT = "repeat", "Repeat with no work"

    PERSONAL = ("prolific_pid", "prolific_session")
    WITHHELD = ("browser",)

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    member = models.ForeignKey(Member, models.CASCADE, related_name="submissions")
    prolific_pid = models.CharField(max_length=64)
    prolific_study = models.CharField(max_length=64, blank=True)
    prolific_session = models.CharField(max_length=64, blank=True)
    quota = models.IntegerField(help_text="The number of answers that they agreed to give.")
    consented = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True, help_text="Set when they leave.")
    left = models.DateTimeField(null=True)
    exit_code = models.CharField(max_length=64, blank=True, help_text="The code that they were given.")
    browser = models.CharField(
        max_length=32, blank=True, help_text="The mark of the browser that consented, in its signed cookie."
    )
    opening = models.JSONField(
        null=True, help_text="The member's `Work` before it, unless it is their first."
    )
    closing = models.JSONField(null=True, help_text="The member's `Work` when the next one began.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "study", "prolific_pid", condition=Q(closing__isnull=True), name="one_latest_submission"
            )
        ]
        indexes = [models.Index(fields=["study", "prolific_pid"], name="submissions_by_id")]

    @property
    def work(self) -> Work:
        """What was done in this submission."""
        start, end = Work(*self.opening or ()), Work(*self.closing or Work.of(self.member))
        return Work(end.answers - start.answers, end.skips - start.skips, end.seconds - start.seconds)
