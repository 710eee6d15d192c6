"""The spammer test: are a worker's checks more likely to come from a spammer or from an honest worker?

A check is an answer to gold, or to an item that the model was already sure of. Checks are counted for each
true label, since "always different" is right most of the time. They feed a sequential likelihood-ratio test
between the two sets of worker profiles that the task type gives.
"""

import math
from collections.abc import Sequence

from crowd.core.models import Assignment
from crowd.core.task_types import TaskType, WorkerProfile

Agreement = Assignment.Agreement
Checks = list[dict[str, float]]
"""For the true labels 0 and 1, how many checks had each outcome: one of the two below, or an `Agreement`."""
GOLD_RIGHT, GOLD_WRONG = "right", "wrong"

FADE = 0.995
"""Exponential forgetting: each check multiplies the earlier counts of its label by this, a half-life of about
140 checks. Otherwise a good start would hide any later carelessness."""
FEWEST_CHECKS = 6
"""Nobody is paused on fewer checks, because a few slips in a row are normal while learning the keys."""

# These four were chosen by simulation, to pause 95% of spammers within 40 answers and under 2% of good
# workers. `benchmarks/cost/answers_spent.py spammers` measures both.
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = math.log(6), math.log(1000)
DECISIVE_CHECKS = 14
"""It takes about this many checks of each label to tell guessing from 75% accuracy."""
THRESHOLD_SLOPE = 0.5
"""How much the threshold rises with each check before or after `DECISIVE_CHECKS`."""


def no_checks() -> Checks:
    return [{}, {}]


def add_check(checks: Checks, label: int, outcome: str) -> None:
    counts = {name: round(FADE * count, 3) for name, count in checks[label].items()}
    checks[label] = counts | {outcome: counts.get(outcome, 0) + 1}


def wrong_and_right(counts: dict[str, float]) -> tuple[float, float]:
    """Disagreeing with the model is wrong only once other people have sided with the model.

    Agreements count in proportion to the disagreements that were confirmed. Otherwise a guesser would get
    credit for every lucky answer while the unlucky ones still waited for a second opinion.
    """
    outvoted, disputed = counts.get(Agreement.OUTVOTED, 0), counts.get(Agreement.DISPUTED, 0)
    confirmed_share = (outvoted + 1) / (outvoted + disputed + 1)
    right = counts.get(GOLD_RIGHT, 0) + confirmed_share * counts.get(Agreement.AGREED, 0)
    return counts.get(GOLD_WRONG, 0) + outvoted, right


def likelihoods(profiles: Sequence[WorkerProfile], checks: Checks) -> list[float]:
    """For each worker profile, its prior probability times the likelihood of these checks."""
    (wrong_no, right_no), (wrong_yes, right_yes) = map(wrong_and_right, checks)
    return [
        share * on_no**right_no * (1 - on_no) ** wrong_no * on_yes**right_yes * (1 - on_yes) ** wrong_yes
        for share, on_no, on_yes, _ in profiles
    ]


def log_ratio(task: TaskType, checks: Checks) -> float:
    """The log of how much likelier the checks are from a spammer than from an honest worker."""
    spamming, honest = (sum(likelihoods(kind, checks)) for kind in (task.spammers, task.honest_workers))
    return round(math.log(spamming) - math.log(honest), 2)


def is_spamming(task: TaskType, checks: Checks) -> bool:
    """The ratio must reach 1,000, or as little as 6 when the rarer label has `DECISIVE_CHECKS` checks.

    Testing after every answer gives an honest worker many chances to be unlucky, so the threshold is low
    only at the point where a guesser first stands out.
    """
    totals = [sum(wrong_and_right(counts)) for counts in checks]
    threshold = LOWEST_THRESHOLD + THRESHOLD_SLOPE * abs(min(totals) - DECISIVE_CHECKS)
    return sum(totals) >= FEWEST_CHECKS and log_ratio(task, checks) >= min(threshold, HIGHEST_THRESHOLD)


def gives_one_answer(task: TaskType, checks: Checks) -> bool:
    """Whether the spammer who best explains the checks is one who always gives the same answer."""
    found = likelihoods(task.spammers, checks)
    return task.spammers[found.index(max(found))].constant
