import math
import secrets
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Abs

from crowd.jobs.models import StoredFile
from inference.basis import log_odds_of

if TYPE_CHECKING:
    from crowd.core.prolific.models import Participant

ANSWER_RANGE = [MinValueValidator(1), MaxValueValidator(100)]
ENTRY_RANGE = [MinValueValidator(0), MaxValueValidator(50)]
MAX_NAME = 500
"""Characters in the name of an item, a record or a worker. PostgreSQL cannot index much longer ones."""


def counter() -> Any:
    # The database knows the default too, so that bulk inserts need not send it.
    return models.IntegerField(default=0, db_default=0)


def amount() -> Any:
    return models.FloatField(default=0, db_default=0)


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class WithoutCompanions(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(companion_of=None)


class Project(models.Model):
    class Purpose(models.TextChoices):
        STAGE = "stage", "holds the rows of an unfinished import"
        SHELF = "shelf", "holds rows that were set aside"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="projects")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20)
    instructions = models.TextField(
        blank=True, max_length=20_000, help_text="Workers read these. Markdown works."
    )
    every_item = models.BooleanField(
        "people see every item",
        null=True,
        blank=True,
        help_text="If not, they are asked only what would change the result. Until you choose, it follows the"
        " first data: uploaded items are all asked, and candidates that Crowdlink finds are not.",
    )
    min_answers = models.IntegerField(
        "fewest answers", default=1, validators=ANSWER_RANGE, help_text="Every item gets at least this many."
    )
    max_answers = models.IntegerField(
        "most answers",
        default=5,
        validators=ANSWER_RANGE,
        help_text="An item that is still doubtful after this many goes to review.",
    )
    confidence = models.FloatField(
        "target confidence",
        default=0.99,
        validators=[MinValueValidator(0.5), MaxValueValidator(0.9999)],
        help_text="An item needs no more answers once its verdict is this likely to be right.",
    )
    budget = models.IntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(2_000_000_000)],
        help_text="The most answers to collect here, gold questions included. Empty means no limit.",
    )
    open = models.BooleanField(
        default=False, help_text="Every signed-in worker may join, without an invitation."
    )
    paused = models.BooleanField(default=False, help_text="No new work is handed out.")
    auto_pause = models.BooleanField(
        "pause bad workers",
        default=True,
        help_text="Pause those who fail gold, answer faster than anyone reads, or always give one answer.",
    )
    tutorial_items = models.IntegerField(
        "tutorial questions",
        default=0,
        validators=ENTRY_RANGE,
        help_text="Newcomers first practise on this many gold items, and see each explanation.",
    )
    test_items = models.IntegerField(
        "entry test questions",
        default=0,
        validators=ENTRY_RANGE,
        help_text="Newcomers must pass a test on this many gold items. They get two tries.",
    )
    pass_mark = models.FloatField(
        default=0.8,
        validators=[MinValueValidator(0.5), MaxValueValidator(1)],
        help_text="The share of the entry test that must be right.",
    )
    replenish_gold = models.BooleanField(
        default=True, help_text="When gold runs short, add reviewed items that most workers got right."
    )
    options = models.JSONField(default=dict, help_text="The task type's own settings.")
    created = models.DateTimeField(auto_now_add=True)

    committed = counter()
    """Answers and open leases, held against the budget. Only kept up while there is a budget."""

    team = counter()
    """How many people work on it, or 0 for nobody or a crowd. See `crowd.core.work.team`."""

    # The published inference run.
    outlook = models.JSONField(default=dict, help_text="How good the result is, and what is left to do.")
    run = counter()
    topics = models.JSONField(default=list, help_text="For each topic: its words and its number of items.")
    newcomer_weights = models.JSONField(default=list, help_text="Expertise.weights of an unknown worker.")
    trusted = models.BooleanField(default=False, help_text="The model has seen enough to close items early.")
    model_file = models.ForeignKey(StoredFile, models.SET_NULL, null=True, related_name="+")
    inferred = models.DateTimeField(null=True)
    inferred_changes = models.BigIntegerField(default=0, help_text="The sum of Tally.changes that it saw.")
    rearranged = models.BooleanField(
        default=False, db_default=False, help_text="Rows were set aside or brought back since that run."
    )

    # Only for a project's hidden companions: see `crowd.core.imports.companions`.
    companion_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    purpose = models.CharField(max_length=5, choices=Purpose, blank=True, default="", db_default="")

    objects = WithoutCompanions()
    with_companions = models.Manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(min_answers__lte=F("max_answers")),
                name="fewest_at_most_most",
                violation_error_message="The fewest answers cannot be more than the most.",
            )
        ]

    @property
    def cutoff(self) -> float:
        """The log-odds above which a verdict is yes: even odds, unless the task type has a threshold."""
        return log_odds_of(self.options.get("threshold", 0.5))

    def margin(self, log_odds: float) -> float:
        """Above zero for the verdict yes, and below for no. With no evidence it is zero: undecided."""
        return log_odds and log_odds - self.cutoff

    def topic_name(self, topic: int) -> str:
        words = self.topics[topic]["words"][:3] if topic < len(self.topics) else []
        return ", ".join(words) or "general"


def new_code() -> str:
    return secrets.token_urlsafe(18)


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    code = models.CharField(max_length=40, unique=True, default=new_code)
    revoked = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)


class Member(models.Model):
    """A worker in one project. Those whose answers were imported have no user."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        EXCLUDED = "excluded"
        SCREENED_OUT = "screened_out"

    class Reason(models.TextChoices):
        FAILED_CHECKS = (
            "failed_checks",
            "Too many of your answers to our check questions were wrong, so your work here is paused.",
        )
        ONE_ANSWER = (
            "one_answer",
            "You kept giving the same answer, also where it was wrong, so your work here is paused.",
        )
        TOO_FAST = (
            "too_fast",
            "You answered faster than the questions can be read, so your work here is paused.",
        )
        FAILED_TEST = (
            "failed_test",
            "You did not pass the entry test in two tries, so this project has no work for you.",
        )

    project = models.ForeignKey(Project, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="memberships")
    name = models.CharField(max_length=MAX_NAME)
    simulated = models.BooleanField(default=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)
    reason = models.TextField(blank=True, choices=Reason, help_text="Empty if the requester set the status.")
    cleared = models.DateTimeField(null=True, help_text="When the requester last let them work again.")
    counted = models.BooleanField(
        default=True, help_text="Whether their answers count now. It follows `status`."
    )
    joined = models.DateTimeField(auto_now_add=True)
    entry = models.JSONField(default=list, help_text="The item ids of their tutorial and of each try.")
    admitted = models.BooleanField(default=False, help_text="They are through the tutorial and the test.")
    quota = models.IntegerField(null=True, help_text="They get no work beyond this many answers.")

    answers = counter()
    skips = counter()
    timed = counter()
    """Answers given on this site, which `seconds` covers."""
    seconds = amount()
    gold_answers = counter()
    gold_right = counter()
    conduct = models.JSONField(
        default=dict, help_text="What quality control has seen since they were last cleared."
    )
    cursors = models.JSONField(default=dict, help_text="How far they have worked through each queue.")
    last_assignment_id = models.BigIntegerField(null=True, help_text="The one answer that they can undo.")

    class Meta:
        constraints = [
            models.UniqueConstraint("project", "name", name="one_member_a_name"),
            models.UniqueConstraint("project", "user", name="one_member_a_user"),
        ]

    @property
    def left(self) -> bool:
        """They have left a study. Whatever their status, only a new submission gives them work."""
        return self.quota == 0

    @cached_property
    def participant(self) -> "Participant | None":
        """Their latest submission to the project's study."""
        return self.submissions.filter(closing__isnull=True).first()

    @property
    def gold_accuracy(self) -> float | None:
        return self.gold_right / self.gold_answers if self.gold_answers else None

    @property
    def seconds_each(self) -> float | None:
        return self.seconds / self.timed if self.timed else None


class Expertise(models.Model):
    """What the published run made of a member. Lists run over the project's topics."""

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True)
    overall = models.FloatField()
    accuracy = models.JSONField()
    evidence = models.JSONField(help_text="The number of answers behind each accuracy.")
    weights = models.JSONField(help_text="The log-odds that their no and their yes each add to an item.")


class Item(models.Model):
    """One question: a pair, or a passage."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        REVIEW = "review"
        GUESSED = "guessed"

    class Conflict(models.TextChoices):
        KEPT_APART = (
            "kept_apart",
            "It was judged the same, but stronger verdicts on other pairs keep these two records apart.",
        )
        JOINED = (
            "joined",
            "It was judged different, but stronger verdicts on other pairs join these two records.",
        )

    class Vetting(models.TextChoices):
        FLAGGED = "flagged", "good workers keep failing it, so it is not asked"
        KEPT = "kept", "the requester stands by it"
        RETIRED = "retired", "no longer gold"
        CHANGED = "changed", "its content has changed against the known truth, which waits to be confirmed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="items")
    key = models.CharField(max_length=MAX_NAME)
    state = models.CharField(max_length=7, choices=State, default=State.OPEN, db_default=State.OPEN)
    answers = counter()
    """The answers that count. Change it with `count_answer`."""
    yes_answers = counter()
    """Those among them whose label is 1."""
    site_answers = counter()
    """Those among them that were given here, and not imported."""
    required = models.BooleanField(
        default=False,
        db_default=False,
        help_text="It gets its fewest answers even where not every item does.",
    )
    wanted = counter()
    """Where not every item is asked: how many answers the last run wants it to have."""
    look = counter()
    """1 once a lone judge has answered it, so that they can be asked again."""
    leased = counter()
    places = counter()
    """How many more workers may take it now."""
    queue = counter()
    queued_at = models.BigIntegerField(
        default=0, help_text="Its place in its queue: when it joined, in microseconds."
    )

    topic = counter()
    prior = amount()
    """The log-odds that its content alone suggests."""
    log_odds = amount()
    """Of yes against no. `Project.margin` turns it into a verdict."""
    run = counter()
    earlier_log_odds = amount()
    """What readers get instead of `log_odds` until `run` is published."""

    known = models.SmallIntegerField(null=True, help_text="The label of gold, or of a reviewer's decision.")
    truth = models.JSONField(null=True, help_text="The details that go with `known`.")
    gold = models.BooleanField(default=False, db_default=False)
    gold_after = models.BigIntegerField(
        null=True,
        help_text="If it was made gold for its answers: the id of the last one, which it cannot grade.",
    )
    explanation = models.TextField(blank=True, db_default="")
    vetting = models.CharField(max_length=7, choices=Vetting, blank=True, default="", db_default="")
    conflict = models.TextField(blank=True, choices=Conflict, default="", db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint("project", "key", name="one_item_a_key"),
            models.CheckConstraint(
                condition=Q(places__gte=0, leased__gte=0, answers__gte=0), name="item_counts"
            ),
        ]
        indexes = [
            models.Index(
                fields=["project", "queue", "queued_at"], condition=Q(places__gt=0), name="item_queues"
            ),
            models.Index(fields=["project", "state", "id"], name="item_states"),
            models.Index(fields=["project", "topic", "id"], name="item_topics"),
            models.Index(fields=["project", "id"], condition=Q(wanted__gt=0), name="item_wanted"),
            models.Index(fields=["project", "id"], condition=Q(gold=True), name="item_gold"),
            models.Index(fields=["project", "id"], condition=Q(known__isnull=False), name="item_known"),
            models.Index(F("project"), Abs("log_odds"), condition=Q(state="review"), name="item_doubts"),
            models.Index(fields=["project", "id"], condition=Q(conflict__gt=""), name="item_conflicts"),
            models.Index(fields=["project", "vetting"], condition=Q(vetting__gt=""), name="item_vetted"),
        ]

    def is_aside(self, project: Project) -> bool:
        """Whether one of the project's hidden companions holds it."""
        return self.project_id not in (None, project.pk)

    def belief(self, project: Project) -> float:
        """The published log-odds. A run that is still being written does not show."""
        return self.earlier_log_odds if self.run > project.run else self.log_odds

    @staticmethod
    def belief_expression(project: Project) -> models.Case:
        """`belief`, for queries."""
        return models.Case(models.When(run__gt=project.run, then="earlier_log_odds"), default="log_odds")

    def confidence(self, project: Project) -> float:
        """The probability that its verdict is right. A threshold can put that under a half."""
        if self.known is not None:
            return 1.0
        belief = self.belief(project)
        return probability(belief if project.margin(belief) > 0 else -belief)

    def count_answer(self, label: int | None, change: int, imported: bool = False) -> None:
        """`change` is 1 when an answer with this label begins to count, and -1 when it ceases to."""
        self.answers += change
        self.yes_answers += change * bool(label)
        self.site_answers += change * (not imported)

    def is_optional(self, project: Project) -> bool:
        """Whether it is asked only when the model wants an answer."""
        return project.every_item is False and not (self.required and self.answers < project.min_answers)

    def is_backed(self, project: Project) -> bool:
        """Whether an answer that counts has the label of its current verdict."""
        margin = project.margin(self.log_odds)
        return bool(margin) and (self.yes_answers if margin > 0 else self.answers - self.yes_answers) > 0

    def believe(self, change: float) -> None:
        self.log_odds += change
        self.earlier_log_odds += change


class Assignment(models.Model):
    """A worker's lease on an item, and then their answer."""

    class State(models.TextChoices):
        LEASED = "leased"
        EXPIRED = "expired"
        SKIPPED = "skipped"
        ANSWERED = "answered"
        SURPLUS = "surplus", "came after the item had all its answers"
        VOID = "void", "from an excluded worker"
        OUTDATED = "outdated", "about content that has changed since"
        STAGED = "staged", "from an import that has not ended"
        PRACTICE = "practice", "from the tutorial or the entry test"

    class Agreement(models.TextChoices):
        AGREED = "agreed", "as the model expected"
        DISPUTED = "disputed", "against the model, which people have not confirmed"
        OUTVOTED = "outvoted", "against the model, and against other workers or a reviewer"

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments")
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="assignments")
    state = models.CharField(max_length=8, choices=State, default=State.LEASED)
    look = models.SmallIntegerField(
        default=0, db_default=0, help_text="1 if the worker was asked a second time."
    )
    """Below zero once the item has changed: see `crowd.core.changed_content`."""
    leased_at = models.DateTimeField(null=True, help_text="Empty if the answer was imported.")
    answered_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    label = models.SmallIntegerField(null=True, help_text="1 if the answer says that anything is the same.")
    details = models.JSONField(null=True, help_text="The rest of the answer, where a label is not all of it.")
    first_answer = models.JSONField(
        null=True, help_text="[label, details] as first given, if the worker undid that and answered again."
    )
    sent = models.BigIntegerField(
        null=True, help_text="A checksum of the answer last sent, to know a repeat."
    )
    weight = amount()
    """The log-odds that it added to the item, to take back on undo."""
    correct = models.BooleanField(
        null=True, help_text="Whether the first answer to a gold question was right."
    )
    expected = models.SmallIntegerField(
        null=True,
        help_text="The label that the model was sure of before this answer, if the item was no gold.",
    )
    agreement = models.CharField(max_length=8, choices=Agreement, blank=True, default="", db_default="")

    class Meta:
        constraints = [models.UniqueConstraint("item", "member", "look", name="one_answer_a_look")]
        indexes = [
            models.Index(fields=["member"], condition=Q(state="leased"), name="assignment_held"),
            models.Index(fields=["member"], condition=Q(state="expired"), name="assignment_lapsed"),
            models.Index(
                fields=["project", "leased_at"], condition=Q(state="leased"), name="assignment_leases"
            ),
        ]

    @property
    def graded_answer(self) -> tuple[int, Any]:
        """(label, details) of the answer that `correct` grades. Undo cannot repair a gold question."""
        label, details = self.first_answer or (self.label, self.details)
        return label or 0, details


class Tally(models.Model):
    """Some of what happened in a project in five minutes. Sums replace counting items and answers."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    period = models.IntegerField(help_text="Its start, in minutes since 1970.")
    items = counter()
    done = counter()
    review = counter()
    guessed = counter()
    gold = counter()
    answers = counter()
    imported = counter()
    changes = counter()
    """Anything that could change what inference finds."""

    class Meta:
        indexes = [models.Index(fields=["project", "period"], name="tally_periods")]
