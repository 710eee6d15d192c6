"""How soon simulated spammers are paused on gold alone, and how seldom good workers are."""

import random

import pytest

from crowd.core.models import Member, Project
from crowd.core.screening import suspicion
from crowd.core.task_types import TASK_TYPES
from crowd.core.work import routing

CROWD, GOLD_ITEMS = 200, 60


def is_paused(accuracy, answers):
    """`accuracy` is for the true labels 0 and 1. Gold is asked as often as routing wants it."""
    project, checks, asked = Project(kind="pairs"), suspicion.no_checks(), 0
    member = Member(conduct={"checks": checks})
    for member.answers in range(answers):
        if asked < GOLD_ITEMS and routing.wants_gold(project, member):
            label, asked = random.randrange(2), asked + 1
            right = random.random() < accuracy[label]
            suspicion.add_check(checks, label, suspicion.GOLD_RIGHT if right else suspicion.GOLD_WRONG)
            if suspicion.is_spamming(TASK_TYPES["pairs"], checks):
                return True
    return False


@pytest.mark.parametrize(
    ("accuracy", "least"), [((0.5, 0.5), 0.88), ((1, 0), 0.95), ((0, 1), 0.95), ((0.1, 0.1), 0.95)]
)
def test_spammers_are_paused_within_forty_answers(accuracy, least):
    random.seed(1)
    assert sum(is_paused(accuracy, 40) for _ in range(CROWD)) >= least * CROWD


def test_under_two_good_workers_in_a_hundred_are_paused():
    random.seed(1)
    assert sum(is_paused([random.uniform(0.75, 0.98)] * 2, 100) for _ in range(CROWD)) < 0.02 * CROWD
