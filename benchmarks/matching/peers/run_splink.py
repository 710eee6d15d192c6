"""Splink with no answers, and a set-up written for each set. Argument: the set's folder."""

import sys
from pathlib import Path

import duckdb
import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from benchmarks.matching.peers.scoring import SEED, pairs_within_clusters, read_set, report

THRESHOLDS = (0.5, 0.2, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99, 0.999)
RANDOM_PAIRS = 2e6


def exact(column):
    return compare.ExactMatch(column).configure(term_frequency_adjustments=True)


def similar(column):
    return compare.JaroWinklerAtThresholds(column, [0.95, 0.88, 0.8]).configure(
        term_frequency_adjustments=True
    )


# A rule lists the columns or SQL expressions that must agree. `strict_recall` is the user's guess at
# the share of all matches that the strict rules find, from which Splink derives its prior.
SET_UPS = {
    "historical": {
        "comparisons": [
            compare.NameComparison("first_name"),
            compare.NameComparison("surname"),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            compare.PostcodeComparison("postcode_fake"),
            *map(exact, ("birth_place", "gender", "occupation")),
        ],
        "blocking": [
            ["surname"],
            ["postcode_fake"],
            ["first_name", "birth_place"],
            *(["dob", column] for column in ("first_name", "birth_place", "occupation")),
        ],
        "strict": [["first_name", "surname", "dob"]],
        "strict_recall": 0.3,
        "training": [["first_name", "surname"], ["dob"]],
    },
    "chicago": {
        "comparisons": [similar("site_name"), similar("address"), exact("zip"), exact("phone")],
        "blocking": [["phone"], ["substr(address, 1, 6)"], ["zip", "substr(site_name, 1, 8)"]],
        "strict": [["site_name", "address"], ["phone", "substr(address, 1, 6)"]],
        "strict_recall": 0.6,
        "training": [["phone"], ["address"]],
    },
}


def main(folder):
    (table,), matches = read_set(folder)
    set_up = SET_UPS[folder.name]
    blocking, strict, training = (
        [block_on(*rule) for rule in set_up[use]] for use in ("blocking", "strict", "training")
    )
    records = pd.DataFrame([{"unique_id": key, **row} for key, row in table.items()])
    records.columns = records.columns.str.lower().str.replace(" ", "_")
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=set_up["comparisons"],
        blocking_rules_to_generate_predictions=blocking,
    )
    database = DuckDBAPI(duckdb.connect(config={"threads": 1}))
    linker = Linker(database.register(records), settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match(strict, recall=set_up["strict_recall"])
    linker.training.estimate_u_using_random_sampling(max_pairs=RANDOM_PAIRS, seed=SEED + 1)
    for rule in training:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    predictions = linker.inference.predict(threshold_match_probability=min(THRESHOLDS))

    def pairs_at(threshold):
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, threshold)
        return pairs_within_clusters(
            (row["cluster_id"], row["unique_id"]) for row in clusters.as_record_list()
        )

    report(0, pairs_at, THRESHOLDS, matches)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
