"""Packed features give the results that fresh ones do."""

from importlib.resources import files

import numpy as np
import pytest

from crowd.formats.documents.files import read_documents
from crowd.formats.source import Source
from inference.coref.resolver import features, packed_features
from inference.coref.resolver.classifier import machine_groups, machine_groups_of_each
from inference.coref.resolver.features import pair_features
from inference.coref.resolver.packed_features import FeatureCache, FeaturedDocument, features_of
from inference.coref.resolver.pair_model import PairModel
from inference.documents import Document, Mention, Play

TEXT = "Ana Ruiz met Tom. Ruiz left."
MENTIONS = (Mention(0, 8), Mention(13, 16), Mention(18, 22))


@pytest.mark.parametrize(("limit", "kept"), [(10_000, 2), (1, 1)])
def test_every_pass_gets_each_documents_own_features(monkeypatch, limit, kept):
    monkeypatch.setattr(packed_features, "_CACHE_BYTES", limit)
    documents = [Document("", TEXT, MENTIONS[:count], (Play("a", ()),)) for count in (3, 2)]
    cache = FeatureCache()
    for _ in range(2):
        featured = list(cache.added_to(documents))
        assert sum(bool(document.packed) for document in featured) == kept
        for document in featured:
            assert np.array_equal(features_of(document), pair_features(TEXT, document.mentions))


def test_what_another_version_packed_is_ignored():
    document = FeaturedDocument("", TEXT, MENTIONS, packed=b"other features")
    assert np.array_equal(features_of(document), pair_features(TEXT, MENTIONS))


def sample_texts():
    source = Source.from_bytes("texts.jsonl", (files("crowd.site") / "samples/game/texts.jsonl").read_bytes())
    texts = [(document.text, document.mentions[::-1]) for _, document in read_documents(source)]
    return [(TEXT, ()), *texts[:20], (TEXT, MENTIONS[:1]), *texts[20:]]


def test_a_texts_features_do_not_depend_on_the_texts_beside_it(monkeypatch):
    monkeypatch.setattr(features, "_PAIRS_TOGETHER", 200)
    texts = sample_texts()
    for text, found in zip(texts, features.features_of_each(texts, known_by_length), strict=True):
        assert np.array_equal(found, pair_features(*text, known_by_length))


def known_by_length(name):
    return ["a thing"] if len(name) in (7, 12) else []


@pytest.mark.parametrize("model", [None, PairModel(np.random.default_rng(0).normal(size=features.N_WEIGHTS))])
def test_the_machine_groups_packed_texts_as_it_does_fresh_ones(model):
    texts = sample_texts()
    packed = packed_features.pack_features(texts)
    documents = [FeaturedDocument("", *text, packed=own) for text, own in zip(texts, packed, strict=True)]
    expected = [machine_groups(*text, model, known_by_length) for text in texts]
    assert list(machine_groups_of_each(documents, model, known_by_length)) == expected
