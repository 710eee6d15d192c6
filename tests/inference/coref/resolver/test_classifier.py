import json
from random import Random

import pytest

from inference.coref.groups import PairCounts, count_pairs, groups_of
from inference.coref.resolver.classifier import Example, machine_groups, train_coreference
from inference.coref.resolver.pair_model import PairModel
from tests.inference.coref.texts import story


def examples(count, **fields):
    rng = Random(0)
    return [Example(d.text, d.mentions, d.gold, **fields) for d in (story(n, rng) for n in range(count))]


@pytest.fixture(scope="module")
def training():
    return train_coreference(examples(40))


@pytest.mark.parametrize("sentences", [6, 200])
def test_a_stored_classifier_beats_the_rules_on_a_new_text(training, sentences):
    model = PairModel.from_json(json.loads(json.dumps(training.model.to_json())))
    document = story(99, Random(5), sentences)
    learned, rules = (
        count_pairs(machine_groups(document.text, document.mentions, m), document.gold) for m in (model, None)
    )
    assert training.takes_over
    assert learned.f1 > 0.9 > rules.f1


@pytest.mark.parametrize(
    "taught", [[], examples(5), examples(40, source="one book"), examples(40, membership=[0.3] * 12)]
)
def test_it_does_not_take_over_on_too_few_confident_texts(taught):
    assert not train_coreference(taught).takes_over


def test_it_does_not_take_over_where_the_rules_are_right():
    taught = [Example(e.text, e.mentions, machine_groups(e.text, e.mentions)) for e in examples(40)]
    assert not train_coreference(taught).takes_over


def test_pair_counts_pool_over_texts():
    counts = count_pairs(((0, 1, 2),), ((0, 1), (2, 3))) + count_pairs(groups_of("aab"), groups_of("aab"))
    assert counts == PairCounts(right=2, proposed=4, true=3)
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx((1 / 2, 2 / 3, 4 / 7))
