import pytest

from benchmarks.matching.candidates import PER_RECORD, plain_tfidf
from benchmarks.matching.episodes import KINDS, episodes
from inference.matching.candidates import propose


@pytest.mark.parametrize("kind", ["often untitled", "titles in two columns"])
def test_candidates_beat_plain_tfidf_where_no_one_column_holds_the_names(kind):
    left, right = episodes(KINDS[kind], count=600)
    found = propose(left, right, PER_RECORD)
    ours, plain = (
        sum(left[a].id == right[b].id for a, b in pairs)
        for pairs in (zip(found.left, found.right, strict=True), plain_tfidf(left, right))
    )
    assert ours > plain + 0.03 * len(left)
