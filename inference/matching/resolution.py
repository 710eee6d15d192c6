"""One run over a set of pairs: verdicts, how good they are, and what to ask next.

The site and `crowdlink match` both call `resolve`. T pairs.
"""

from dataclasses import dataclass, replace

import numpy as np

from inference.matching.agglomeration import Merges
from inference.matching.estimates import Quality, estimate_quality
from inference.matching.links import is_held_back
from inference.matching.matcher import Matcher, Matching
from inference.matching.questions import Goal, Plan, plan_questions
from inference.truth.methods import infer
from inference.truth.problem import Flags, Floats, Ints, Problem, Truths, Votes

TYPICAL_VOTE = 2.6
"""The log-odds of a judge who is right 93% of the time."""
SUREST_CHECK = 3.0
"""Cap on the prior log-odds against which workers are rated, since the matcher can be wrong too."""
MOSTLY_ANSWERED = 0.5


@dataclass(frozen=True)
class Resolution:
    truths: Truths
    quality: Quality
    matching: Matching | None
    plan: Plan


def is_matching_job(problem: Problem) -> bool:
    """Whether to use the matcher in a project that asks people about every pair.

    The matcher learns from pairs that share a record, so it needs at least as many pairs as records. Once
    most pairs have answers, the truth model does better.
    """
    pairs, count = problem.pairs, problem.votes.n_tasks
    if pairs is None or problem.without & {"similarity", "structure"} or count < len(pairs.records):
        return False
    return len(np.unique(problem.votes.task)) < MOSTLY_ANSWERED * count


def resolve(
    problem: Problem, matcher: Matcher | None, goal: Goal, askable: Flags, previous: bytes | None = None
) -> Resolution:
    """Without a matcher, the truth model decides alone, and no questions are chosen."""
    votes = problem.votes
    known = np.full(votes.n_tasks, -1) if problem.known is None else problem.known
    if matcher is None:
        truths = infer(problem, previous=previous)
        quality = estimate_quality(_as_exported(_each_pair_alone(truths, goal), votes, known, goal))
        return Resolution(truths, quality, None, Plan(np.zeros(0, int), 0, 0.0))

    truths = infer(replace(problem, prior=_prior_for_rating(matcher, votes, known)), previous=previous)
    evidence = np.where(known < 0, truths.vote_log_odds, 0)
    matching = matcher.match(evidence, known, goal.threshold)
    quality = estimate_quality(_as_exported(matching.merges, votes, known, goal), matching.cautious_prior)
    answers = np.bincount(votes.task, minlength=votes.n_tasks) + (known >= 0)
    plan = plan_questions(matching, quality, answers, askable & (known < 0), goal)
    truths = replace(
        truths,
        log_odds=matching.log_odds,
        text_log_odds=matching.own,
        structure_log_odds=matching.log_odds - matching.own - evidence,
        vote_log_odds=evidence,
    )
    return Resolution(truths, quality, matching, plan)


def _prior_for_rating(matcher: Matcher, votes: Votes, known: Ints) -> Floats:
    """(T,) the prior for rating workers: the mean of the first guess and the leave-one-out corrected guess.

    The first alone would underrate a good judge where it is wrong. The second alone would excuse a judge who
    clicks at random, since their own answers have pushed it towards 50%.
    """
    taught = matcher.match(
        np.bincount(votes.task, TYPICAL_VOTE * (2 * votes.label - 1), votes.n_tasks).astype(float), known
    )
    both = matcher.first_guess, taught.cautious_prior[taught.merges.of_pair]
    return np.clip(both, -SUREST_CHECK, SUREST_CHECK).mean(axis=0)


def _as_exported(merges: Merges, votes: Votes, known: Ints, goal: Goal) -> Merges:
    """The clusters leave out a merge all of whose pairs are held back, so the estimates must too."""
    answers, yes = (np.bincount(votes.task, label, votes.n_tasks) for label in (None, votes.label))
    held_back = is_held_back(merges.log_odds[merges.of_pair], answers, yes, goal.confidence) & (known < 0)
    return replace(merges, made=merges.made & (np.bincount(merges.of_pair, ~held_back) > 0))


def _each_pair_alone(truths: Truths, goal: Goal) -> Merges:
    count = len(truths.log_odds)
    nothing: Ints = np.zeros(0, int)
    return Merges(
        labels=nothing,
        of_pair=np.arange(count),
        made=truths.probability > goal.threshold,
        prior=truths.log_odds - truths.vote_log_odds,
        votes=truths.vote_log_odds,
        links=np.ones(count),
        sizes=np.ones((2, count)),
        best_lead=np.zeros(count),
    )
