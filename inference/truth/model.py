"""TEST, extended: EM over truths, looks, expertise and the prior. docs/truth-model.md derives the updates."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from inference.truth.answers import Answers
from inference.truth.baselines import KNOWN_LOG_ODDS, tested_vote
from inference.truth.context import DECLARED, Structure, explained, partner_penalties, text_prior
from inference.truth.expertise import Expertise, chance_right, first_expertise, update_expertise
from inference.truth.hardness import LOOKS, band_of, expected_hardness, look_shares, update_hardness
from inference.truth.layout import Layout
from inference.truth.problem import Floats, Ints, sigmoid

_TOLERANCE = 4e-5
"""EM stops when the probabilities move less than this on average."""
_FIRST_ROUNDS, _SECOND_ROUNDS, _WARM_ROUNDS = 30, 50, 6
_FEWEST_PAIRS, _FEWEST_OF_A_LABEL = 20, 15
"""With fewer answered, neither the share of matches nor a leaning to one answer can be told."""
_CONTEXT_FLOOR = 1e-4
"""Text and structure are never surer than this."""
_UNTAUGHT_TEXT = 0.5
"""The most log-odds from a text prior that no answers have taught: it breaks ties, and outvotes nobody."""
_ANCHOR = 0.15
_VOTE_AT_MOST = 2.2
"""The log-odds of a worker who is right nine times in ten."""
_THREE_RELIABLE = 4.8
_LEVEL = 1e-4
"""Rivals whose log-odds differ by less are equals."""


@dataclass(frozen=True)
class Parameters:
    """What a warm run starts from. Arrays over tasks are in the layout's order."""

    skill: Floats
    crowd_mean: Floats
    crowd_spread: Floats
    hardness: Floats
    text_power: Floats
    band: Ints
    text_weights: Floats
    penalties: Floats
    structure_weights: Floats
    messages: Floats


class Model:
    def __init__(self, layout: Layout, on_round: Callable[[], object]) -> None:
        self.layout, self._on_round = layout, on_round
        votes = layout.votes
        self.answers = Answers(votes, layout.group, len(layout.centres))
        self._known = np.flatnonzero(layout.known >= 0)
        self.informed = (self.answers.per_task > 0) | (layout.known >= 0)
        rarer_label = np.bincount(votes.label, minlength=2).min()
        self.tiny = np.count_nonzero(self.informed) < _FEWEST_PAIRS or rarer_label < _FEWEST_OF_A_LABEL
        self._priors_held = self.tiny or layout.prior is not None
        self._lone = (self.answers.per_task == 1) & (layout.known < 0)
        self._same_votes = np.bincount(votes.task, votes.label, votes.n_tasks).astype(np.float32)

        self.expertise = first_expertise(votes.n_workers, layout.centres.shape[1])
        self.hardness, self._text_power = expected_hardness(), 0.0
        self.band: Ints = np.zeros(votes.n_tasks, np.uint8)
        self._text = text_prior(layout.features, layout.topic, layout.n_topics)
        if self.tiny:
            self._text.reach = np.where(self.informed, _UNTAUGHT_TEXT, np.inf).astype(np.float32)
        self._structure: Structure | None = None
        self.text = self.context = self.evidence = np.zeros(votes.n_tasks, np.float32)
        """(T,) each, log-odds: from the text, from text and structure, and from the votes."""

    def fit(self) -> None:
        """First text and votes alone. They settle the bands and the kind of structure for the rest."""
        layout = self.layout
        self._start_from_vote()
        second = layout.graph is not None or len(layout.features) > 0
        self._iterate(_FIRST_ROUNDS if second else _FIRST_ROUNDS + _SECOND_ROUNDS, 5 if second else 1)
        if not second:
            return
        if not self.tiny:
            self.band = band_of(self.text)
            self._text_power = explained(self.text, self.informed)
            self.hardness = expected_hardness(float(self._same[self.informed].mean()), self._text_power)
        if layout.graph:
            penalties = partner_penalties(
                layout.graph, self.text + self.evidence, layout.topic, layout.n_topics
            )
            if layout.one_to_one:
                penalties[:] = DECLARED
            self._structure = Structure(layout.graph, layout.topic, penalties, self._text)
        self._iterate(_SECOND_ROUNDS)

    def resume(self, saved: Parameters, hold_priors: bool) -> None:
        """Go on from an earlier fit to the same tasks. With the priors held, only what is touched moves."""
        layout = self.layout
        self._priors_held |= hold_priors
        skill = np.tile(saved.crowd_mean, (layout.votes.n_workers, 1))
        skill[: len(saved.skill)] = saved.skill
        self.expertise = Expertise(skill, saved.crowd_mean, saved.crowd_spread, 0 * self.expertise.doubt)
        self.hardness, self._text_power, self.band = saved.hardness, float(saved.text_power), saved.band
        self._text.weights = saved.text_weights
        if layout.graph:
            self._structure = Structure(layout.graph, layout.topic, saved.penalties, self._text)
            self._structure.regression.weights = saved.structure_weights
            self._structure.messages = saved.messages.astype(np.float32)
        # The doubt about each worker is too large to store, and one step brings it back.
        tally = self.answers.tally(self._expect(follow=True).sum(axis=0), self.right)
        for _ in range(2):
            doubt = update_expertise(self.expertise, *tally, layout.centres).doubt
            self.expertise = replace(self.expertise, doubt=doubt)
        self._iterate(_WARM_ROUNDS, follow_at=())

    def parameters(self) -> Parameters:
        structure, nothing = self._structure, np.zeros(0)
        return Parameters(
            skill=self.expertise.skill.astype(np.float32),
            crowd_mean=self.expertise.crowd_mean,
            crowd_spread=self.expertise.crowd_spread,
            hardness=self.hardness,
            text_power=np.array(self._text_power),
            band=self.band,
            text_weights=self._text.weights,
            penalties=structure.penalties if structure else nothing,
            structure_weights=structure.regression.weights if structure else nothing,
            messages=(np.rint(structure.messages * 16) / 16).astype(np.float16) if structure else nothing,
        )

    def verdict(self) -> Floats:
        """(T,) the final log-odds. People stay in charge: three reliable votes prevail over any text."""
        declared = self._structure if self.layout.one_to_one else None
        context = declared.with_few_left_alone(self.evidence) if declared else self.context
        log_odds = (_bounded(context, declared) if declared else context) + self.evidence.astype(np.float64)
        if self._structure is None and not len(self.layout.features):
            return log_odds
        right = chance_right(self.expertise.skill, 0 * self.expertise.doubt, self.layout.centres)
        margin = self.answers.margin(right, _VOTE_AT_MOST)
        side, excess = np.sign(margin), np.abs(margin) - _THREE_RELIABLE
        # Three such votes turn a pair, and five take it past 99%.
        floor = np.where(excess < 0, 8 * excess, np.minimum(excess, 5))
        if declared:
            # Of several matches that people back for one record, the likeliest stays. Equals are undecided.
            rival = declared.best_rival(log_odds, (log_odds > 0) | ((side > 0) & (floor > 0)))
            lead = log_odds - rival
            floor = np.where(side > 0, np.minimum(floor, np.where(lead > _LEVEL, -rival, 0)), floor)
            side[(side > 0) & (lead < -_LEVEL)] = 0
            second = (log_odds > 0) & (lead <= _LEVEL) & (self.layout.known < 0)
            log_odds = np.where(second, np.where(lead < -_LEVEL, -rival, 0), log_odds)
        return np.where(
            (side == 0) | (self.layout.known >= 0), log_odds, side * np.maximum(side * log_odds, floor)
        )

    def _start_from_vote(self) -> None:
        votes = self.layout.votes
        same = sigmoid(self._pin(tested_vote(votes, self.layout.known)))
        if not self.tiny:
            # From one half, EM would need hundreds of rounds to reach a share of 1% or 99%.
            share = (same[self.informed].sum() + 1) / (np.count_nonzero(self.informed) + 2)
            self._text.weights[:, 0] = np.log(share / (1 - share))
        looks = np.zeros((len(LOOKS), votes.n_tasks), np.float32)
        looks[0], looks[-1] = 1 - same, same
        self.right = np.full((votes.n_workers, 2, len(self.layout.centres)), 0.8)
        """(U, 2, G) the chance that a worker is right, by how a pair strikes them and by task group."""
        for _ in range(3):
            self._learn_expertise(looks)

    def _iterate(self, rounds: int, slack: float = 1, follow_at: tuple[int, ...] = (0, 6)) -> None:
        before = None
        for index in range(rounds):
            looks = self._expect(follow=index in follow_at)
            same = self._same
            settled = before is not None and np.abs(same - before)[self.informed].sum() <= (
                slack * _TOLERANCE * np.count_nonzero(self.informed)
            )
            if index == rounds - 1 or (settled and index > max(follow_at, default=0)):
                break
            self._maximise(looks, index)
            before = same
            self._on_round()

    def _expect(self, follow: bool) -> Floats:
        """The E step. Gives the (2, L, T) posterior over each answered task's class and look."""
        self.right = chance_right(self.expertise.skill, self.expertise.doubt, self.layout.centres)
        looks = look_shares(self.hardness).take(self.band, axis=2) * self.answers.likelihood(self.right)
        by_class = looks.sum(axis=1)
        self.evidence = self._pin(np.log(by_class[1] / by_class[0]) * self.informed)
        context = self.text = self._text.predict() if self.layout.prior is None else self.layout.prior
        if self._structure:
            if follow:
                self._structure.follow_partners(self.text + self.evidence)
            context = self._structure.log_odds(self.evidence)
        self._unbounded = context
        self.context = _bounded(context, self._structure if self.layout.one_to_one else None)
        # Lone votes with no text to check them fit "no matches, careless workers" as well as anything.
        # A pull towards the votes themselves breaks that tie.
        same = sigmoid(self.context + self.evidence)
        pull = _ANCHOR * max(0.0, 1 - 3 * explained(self.text, self.informed))
        self._same = same + np.float32(pull) * self._lone * (self._same_votes - same)
        looks *= (np.stack([1 - self._same, self._same]) / by_class * (self.answers.per_task > 0))[:, None]
        return looks

    def _maximise(self, looks: Floats, index: int) -> None:
        self._learn_expertise(looks.sum(axis=0))
        if self._priors_held:
            return
        self.hardness = update_hardness(looks, self.band, self._text_power)
        if self._structure:
            self._structure.regression.learn(self._unbounded, self._same, self.informed)
        # Beside structure, the text's own regression only serves to explain verdicts and to find partners.
        if not self._structure or index % 4 == 0:
            self._text.learn(self.text, self._same, self.informed)

    def _learn_expertise(self, looks: Floats) -> None:
        right, seen = self.answers.tally(looks, self.right)
        if self.tiny or self.layout.prior is not None:
            right, seen = (counts + counts[:, ::-1] for counts in (right, seen))
        self.expertise = update_expertise(self.expertise, right, seen, self.layout.centres)

    def _pin(self, log_odds: Floats) -> Floats:
        log_odds[self._known] = (2.0 * self.layout.known[self._known] - 1) * 2 * KNOWN_LOG_ODDS
        return log_odds


def _bounded(context: Floats, declared: Structure | None) -> Floats:
    """(T,) text and structure are never quite sure, unless a declared one-to-one rules a pair out."""
    chance = sigmoid(context) * np.float32(1 - 2 * _CONTEXT_FLOOR) + np.float32(_CONTEXT_FLOOR)
    bounded = np.log(chance / (1 - chance))
    if declared is None:
        return bounded
    return np.where(
        declared.messages.sum(axis=0) < -1, np.minimum(np.maximum(context, -DECLARED), bounded), bounded
    )
