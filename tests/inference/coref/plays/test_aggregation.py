import json
import subprocess
import sys
from dataclasses import replace
from itertools import permutations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.coref import sampling
from inference.coref.groups import PairCounts, count_pairs, groups_of
from inference.coref.plays.aggregation import Crowd, aggregate
from inference.coref.plays.crowd_fitting import fit_crowd, rates_by_topic
from inference.coref.plays.disputes import Dispute, disputed_links
from inference.coref.plays.error_rates import Rates
from inference.coref.plays.pair_questions import pairs_to_ask
from inference.coref.plays.simulation import simulate_answers, simulate_play
from inference.documents import Play
from tests.inference.coref.texts import linked, marked, neutral, played_stories, story

CHAINS = [[0, 2, 4], [1, 3, 5]]


def merged(*documents):
    crowd = fit_crowd(lambda: documents)
    return aggregate(documents[-1], crowd)


def test_a_dissenter_lowers_confidence_in_the_mention_that_they_left_out():
    document = neutral(3, [[0, 1, 2]], [[0, 1, 2]], [[0, 1], [2]])
    verdict = merged(document)
    assert verdict.groups == ((0, 1, 2),)
    assert verdict.membership[2] < min(verdict.membership[:2])
    assert verdict.confidence < merged(neutral(3, *[[[0, 1, 2]]] * 3)).confidence
    assert disputed_links(document, verdict.groups) == [Dispute(1, 2, True, ("w0", "w1"), ("w2",))]


@pytest.mark.parametrize("mistake", [[[0, 1, 2, 3, 4, 5]], [[0, 2, 4, 5], [1, 3]]])
@pytest.mark.parametrize("right", [2, 4])
def test_one_players_wrong_link_does_not_fuse_two_chains(mistake, right):
    assert linked(merged(neutral(6, *[CHAINS] * right, mistake)).groups) == [{0, 2, 4}, {1, 3, 5}]


def test_one_wrong_yes_on_the_pair_wise_screen_does_not_fuse_two_chains():
    answers = tuple((a, b, a % 2 == b % 2 or (a, b) == (4, 5)) for b in range(6) for a in range(b))
    assert linked(merged(neutral(6, Play("w", (), answers=answers))).groups) == [{0, 2, 4}, {1, 3, 5}]


def test_pairs_that_were_not_asked_are_no_evidence_against_a_chain():
    answers = tuple((mention, mention + 1, mention != 5) for mention in range(7))
    assert linked(merged(neutral(8, Play("w", (), answers=answers))).groups) == [set(range(6)), {6, 7}]


def test_a_join_that_is_undone_leaves_no_trace():
    crowd = fit_crowd(lambda: [neutral(6, [range(6)])])
    assert linked(aggregate(neutral(6, [range(6)]), crowd).groups) == [set(range(6))]
    assert linked(aggregate(neutral(6, CHAINS), crowd).groups) == [{0, 2, 4}, {1, 3, 5}]


def test_the_text_never_overrules_players_who_agree():
    plays = (Play("a", ((1, 2),)),)
    assert linked(merged(marked("[Smith] met [Smith], [the baker].", plays=plays)).groups) == [{1, 2}]


@pytest.mark.parametrize("wrong", [[range(6)], [], [[0, 1], [2, 3], [4, 5]]])
def test_one_who_passes_gold_prevails_over_two_who_fail_it(wrong):
    gold = [neutral(6, CHAINS, wrong, wrong, id=f"g{n}", gold=tuple(map(tuple, CHAINS))) for n in range(3)]
    others = [neutral(6, CHAINS, wrong, wrong, id=f"t{n}") for n in range(10)]
    assert linked(merged(*gold, *others).groups) == [{0, 2, 4}, {1, 3, 5}]


def test_a_sure_link_counts_for_more():
    plain, sure = (
        aggregate(neutral(2, Play("a", ((0, 1),), marks), []), Crowd()) for marks in ((), ((0, 1),))
    )
    assert sure.groups == ((0, 1),)
    assert sure.confidence > plain.confidence


def test_players_who_follow_a_hint_are_not_independent_witnesses():
    def verdict(hints):
        plays = [Play(f"w{n}", ((0, 1),) if n < 2 else (), hints=hints) for n in range(4)]
        return aggregate(neutral(2, *plays), Crowd())

    assert verdict(()).groups == ((0, 1),)
    assert verdict(((0, 1),)).groups == ((0,), (1,))


def test_one_newcomer_who_passes_over_a_hint_does_not_outvote_two_who_take_it():
    plays = [Play(f"w{n}", ((0, 1),) if n < 2 else (), hints=((0, 1),)) for n in range(3)]
    assert aggregate(neutral(2, *plays), Crowd()).groups == ((0, 1),)


def test_a_span_that_most_players_flag_is_rejected_and_stands_alone():
    flags = [Play(name, ((0, 1),), flagged=(2,)) for name in "ab"]
    verdict = aggregate(neutral(4, *flags, Play("c", ((0, 1, 2),), flagged=(3,))), Crowd())
    assert (verdict.rejected, linked(verdict.groups)) == ((2,), [{0, 1}])


def test_a_mention_added_later_is_judged_by_those_who_saw_it():
    earlier = [Play(name, ((0, 1),), unseen=(2,)) for name in "abcd"]
    assert aggregate(neutral(3, *earlier, [[0, 1, 2]]), Crowd()).groups == ((0, 1, 2),)


def test_the_order_of_plays_changes_nothing():
    document = neutral(4, [[0, 1]], [[1, 2]], [[2, 3]])
    assert len({merged(replace(document, plays=plays)).groups for plays in permutations(document.plays)}) == 1


@settings(max_examples=60, deadline=None)
@given(
    st.integers(0, 8).flatmap(
        lambda n: st.lists(st.lists(st.integers(0, 3), min_size=n, max_size=n), min_size=1, max_size=4)
    )
)
def test_any_plays_give_a_partition_and_probabilities(labellings):
    count = len(labellings[0])
    verdict = aggregate(neutral(count, *map(groups_of, labellings)), Crowd())
    assert sorted(mention for group in verdict.groups for mention in group) == list(range(count))
    assert all(0 <= p <= 1 for p in (*verdict.membership, *verdict.class_confidence, verdict.confidence))
    assert verdict.exact <= min(verdict.class_confidence, default=1) + 1e-9


@pytest.mark.parametrize("sample", [1000, 20])
def test_planted_error_rates_are_recovered_without_gold(monkeypatch, sample):
    monkeypatch.setattr(sampling, "MAX_TEXTS", sample)
    stories = played_stories(100, {"keen": 0.2, "usual": 1, "other": 1, "sloppy": 3})
    hidden = [replace(document, gold=None) for document in stories]
    crowd = fit_crowd(lambda: hidden)
    assert crowd.rates("keen").accuracy > crowd.rates("usual").accuracy > crowd.rates("sloppy").accuracy
    assert crowd.rates("keen").pairs.sum() == pytest.approx(100 * 66)
    assert sum((count_pairs(aggregate(d, crowd).groups, d.gold) for d in stories), PairCounts()).f1 > 0.95


def test_texts_called_sure_are_right_that_often():
    stories = played_stories(260, {"a": 0.5, "b": 0.5, "c": 1, "d": 1})
    crowd = fit_crowd(lambda: stories[:60] + [replace(d, gold=None) for d in stories[60:]])
    sure = [(v, d) for d in stories[60:] if (v := aggregate(d, crowd)).confidence > 0.95]
    assert len(sure) > 50
    assert np.mean([v.groups == d.gold for v, d in sure]) >= 0.95


def test_a_player_is_rated_on_each_topic():
    rng = Random(1)
    texts = []
    for number, document in enumerate(played_stories(60, {"a": 0.3, "b": 0.3})):
        play = simulate_play("local", document.gold, 12, rng, 4 * (number % 2))
        texts.append(
            (replace(document, gold=None, plays=(*document.plays, play)), [1 - number % 2, number % 2])
        )
    home, away = rates_by_topic(texts, fit_crowd(lambda: [document for document, _ in texts]))["local"]
    assert home.accuracy - away.accuracy > 0.15


def test_a_stored_crowd_gives_the_same_verdict():
    stories = played_stories(10, {"a": 1, "b": 2})
    crowd = fit_crowd(lambda: stories)
    state, players = json.loads(
        json.dumps([crowd.to_json(), {w: r.to_json() for w, r in crowd.players.items()}])
    )
    stored = Crowd.from_json(state, {worker: Rates.from_json(rates) for worker, rates in players.items()})
    assert aggregate(stories[0], stored).membership == pytest.approx(
        aggregate(stories[0], crowd).membership, abs=1e-4
    )


def test_the_pair_wise_screen_asks_a_bounded_number_of_pairs_that_suffice():
    document = story(0, Random(0), sentences=9)
    pairs = pairs_to_ask(document.text, document.mentions)
    assert len(set(pairs)) == 45
    assert {later for _, later in pairs} == set(range(1, 20))
    play = simulate_answers("w", document.gold, 20, pairs, Random(0), carelessness=0)
    counts = count_pairs(aggregate(replace(document, plays=(play,)), Crowd()).groups, document.gold)
    assert counts.precision == 1
    assert counts.recall > 0.4


def test_what_a_web_request_calls_loads_neither_scipy_nor_spacy():
    modules = (
        "plays.aggregation plays.disputes plays.points plays.pair_questions resolver.classifier passages"
    )
    code = "".join(f"import inference.coref.{name}\n" for name in modules.split())
    code += "import sys; assert not {'scipy', 'sklearn', 'spacy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
