"""The demo's sample files agree with each other and hold what the demo sets out to show."""

import csv
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

SAMPLES = Path(__file__).parents[3] / "crowd" / "site" / "samples"


def table(name):
    dialect = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if name.endswith(".tsv") else {}
    with (SAMPLES / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, **dialect)
    return [dict(zip(header, row, strict=True)) for row in rows]


def texts():
    with (SAMPLES / "game/texts.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def judged_pairs():
    return [
        pair | truth for pair, truth in zip(table("pairs/pairs.csv"), table("pairs/truth.csv"), strict=True)
    ]


def name_of(text, mention):
    return re.sub("^[Tt]he ", "", text["text"][mention["start"] : mention["end"]])


def groups_of(text):
    return [[text["mentions"][index] for index in group] for group in text["gold"]]


def senses():
    counts = defaultdict(Counter)
    for row in table("game/kb/aliases.tsv"):
        counts[row["alias"].lower()][row["entity"]] = int(row["count"])
    return dict(counts)


def test_every_pair_is_listed_once_and_has_a_truth():
    pairs, truths = table("pairs/pairs.csv"), table("pairs/truth.csv")
    assert [pair["task"] for pair in pairs] == [truth["task"] for truth in truths]
    assert len({pair["task"] for pair in pairs}) == len(pairs) >= 300
    assert len({(pair["left_id"], pair["right_id"]) for pair in pairs}) == len(pairs)
    assert {truth["truth"] for truth in truths} == {"0", "1"}


def test_pairs_use_every_record_and_no_other():
    for side in ("left", "right"):
        ids = [record["id"] for record in table(f"pairs/{side}.csv")]
        assert sorted(ids) == sorted({pair[f"{side}_id"] for pair in judged_pairs()})


def test_records_have_four_to_six_fields_that_the_tables_name_differently():
    left, right = table("pairs/left.csv"), table("pairs/right.csv")
    assert left[0].keys() & right[0].keys() == {"id"}
    for record in left + right:
        assert 4 <= sum(bool(value) for column, value in record.items() if column != "id") <= 6, record


def test_a_record_has_at_most_one_true_partner():
    for side in ("left_id", "right_id"):
        partners = Counter(pair[side] for pair in judged_pairs() if pair["truth"] == "1")
        assert set(partners.values()) == {1}


def test_every_subject_has_a_third_of_matches_and_balanced_gold():
    subjects = defaultdict(list)
    for pair in judged_pairs():
        subjects[pair["subject"]].append(pair)
    assert len(subjects) == 5
    for pairs in subjects.values():
        assert 0.3 <= sum(pair["truth"] == "1" for pair in pairs) / len(pairs) <= 0.4
        assert Counter(pair["truth"] for pair in pairs if pair["explanation"]) == {"0": 4, "1": 4}


def test_texts_have_distinct_ids_and_fit_on_a_small_board():
    assert len({text["id"] for text in texts()}) == len(texts()) >= 64
    for text in texts():
        things = len(text["mentions"]) - sum(len(group) - 1 for group in text["gold"])
        assert 4 <= len(text["mentions"]) <= 9, text["id"]
        assert 2 <= things <= 4, text["id"]


def test_mentions_are_sorted_and_cover_whole_words_in_code_points():
    for text in texts():
        words = list(re.finditer(r"\w+", text["text"]))
        starts = [mention["start"] for mention in text["mentions"]]
        assert starts == sorted(starts), text["id"]
        assert set(starts) <= {word.start() for word in words}, text["id"]
        assert {mention["end"] for mention in text["mentions"]} <= {word.end() for word in words}, text["id"]


def test_gold_groups_are_the_mentions_that_share_an_entity():
    # A text holds at most one thing that the knowledge base lacks, so null names one thing too.
    for text in texts():
        indexes = defaultdict(list)
        for index, mention in enumerate(text["mentions"]):
            indexes[mention["entity"]].append(index)
        assert text["gold"] == [group for group in indexes.values() if len(group) > 1], text["id"]


def test_the_knowledge_base_holds_every_entity_that_is_named():
    entities = [row["entity"] for row in table("game/kb/entities.tsv")]
    assert sorted(entities) == sorted({row["entity"] for row in table("game/kb/aliases.tsv")})
    assert {end for link in table("game/kb/links.tsv") for end in link.values()} <= set(entities)
    assert {mention["entity"] for text in texts() for mention in text["mentions"]} <= {*entities, None}


def test_the_commonest_sense_is_sometimes_wrong():
    known = senses()
    misleading = set()
    for text in texts():
        for mention in text["mentions"]:
            name = name_of(text, mention).lower()
            if name in known and known[name].most_common(1)[0][0] != mention["entity"]:
                misleading.add(name)
    assert misleading >= {"paris", "mercury", "jaguar", "washington", "amazon"}


def test_nicknames_that_the_dictionary_lacks_recur_beside_a_known_name():
    known, evidence = senses(), defaultdict(set)
    for text in texts():
        for group in groups_of(text):
            names = {name_of(text, mention) for mention in group}
            if any(group[0]["entity"] in known.get(name.lower(), ()) for name in names):
                for name in names:
                    if name.lower() not in known:
                        evidence[name].add(text["id"])
    learnable = {name for name, ids in evidence.items() if name[0].isupper() and len(ids) >= 2}
    assert len(learnable) >= 10
    assert learnable >= {"Big Apple", "Red Planet", "Bard of Avon"}


def test_three_things_outside_the_knowledge_base_recur_under_two_names():
    things = Counter(
        frozenset(name for mention in group if (name := name_of(text, mention))[0].isupper())
        for text in texts()
        for group in groups_of(text)
        if group[0]["entity"] is None
    )
    assert list(things.values()) == [3, 3, 3]
    for names in things:
        assert len(names) == 2
        assert senses().keys().isdisjoint(name.lower() for name in names)
