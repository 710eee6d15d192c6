"""Matching with no labels where a record seldom has more than one partner.

There the pairs label themselves. Two records that are each other's best candidate probably match, and the
rivals that they beat probably don't. A regression learns from those weak labels which fields tell a match
from a look-alike, its verdicts give better labels, and so on. T pairs, N records.
"""

import numpy as np

from inference.matching.scoring.logistic import newton_step
from inference.matching.sources.rivals import Rivals
from inference.truth.problem import Floats, sigmoid
from inference.truth.structure import Graph

# All chosen on the tuning sets of benchmarks/matching.
CLOSEST_SHARE = 0.2
"""`has_single_partners` looks at this top share, by similarity, of the mutually best pairs."""
MOST_RIVALLED = {True: 0.45, False: 0.1}
"""The share of those pairs that may have an equally close rival: with two tables (True), and with one."""
ROUNDS, FIRST_STEPS, LATER_STEPS = 5, 8, 2
FIRST_LABELS = (0.5, 0.95)
"""The starting labels of mutually best pairs, below and above their median similarity."""
ANCHOR = 0.25
"""Floor on the label of a mutually best pair. Without it the regression becomes overconfident."""
SECOND_PARTNER = 6.0
"""The log-odds that each partner after a record's first costs."""
MOST_PARTNERED = 0.95
INTERCEPT_SPREAD = 10
SWEEPS = 12


def has_single_partners(graph: Graph, similarity: Floats, two_tables: bool) -> bool:
    rival = graph.best_rival(similarity).max(axis=0)
    close = np.quantile(similarity[similarity >= rival], 1 - CLOSEST_SHARE)
    return bool((rival[similarity >= close] >= close).mean() < MOST_RIVALLED[two_tables])


def learn(graph: Rivals, similarity: Floats, features: Floats) -> tuple[Floats, float, Floats]:
    """Fit the regression to its own labels.

    Returns (F,) weights of the (F, T) features, the intercept, and (T,) what each pair's two sources add.
    """
    best = similarity >= graph.best_rival(similarity).max(axis=0)
    labels = best * np.where(similarity >= np.median(similarity[best]), FIRST_LABELS[1], FIRST_LABELS[0])
    features = np.vstack([np.full(len(best), INTERCEPT_SPREAD, np.float32), features])
    weights = np.zeros(len(features), np.float32)
    for index in range(ROUNDS):
        for _ in range(LATER_STEPS if index else FIRST_STEPS):
            weights = newton_step(weights, features, weights @ features, labels)
        # The more records have a partner, the likelier it is that two without one belong together.
        lift = -np.log(1 - np.minimum(graph.partnered_share(labels), MOST_PARTNERED)).sum(axis=0)
        same = sigmoid(among_rivals(graph, weights @ features + lift, SECOND_PARTNER))
        # Squaring pushes beaten rivals towards 0. Otherwise thousands of them stay at a percent or two.
        labels = np.where(best, (1 - ANCHOR) * same + ANCHOR, same**2)
    return weights[1:], float(weights[0] * INTERCEPT_SPREAD), lift


def among_rivals(graph: Graph, log_odds: Floats, penalty: float) -> Floats:
    """(T,) the log-odds once pairs that share a record have competed for it, by belief propagation."""
    messages = np.zeros(graph.ends.shape, np.float32)
    for _ in range(SWEEPS):
        messages = 0.3 * messages + 0.7 * graph.partner_messages(log_odds + messages[::-1], np.array(penalty))
    return log_odds + messages.sum(axis=0)
