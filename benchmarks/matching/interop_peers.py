"""The half of benchmarks.matching.interop that runs in the environment of Splink and dedupe."""

import csv
import json
import sys
from pathlib import Path

import dedupe
import duckdb
import splink
import splink.comparison_library as comparisons


def splink_counts(folder):
    connection = duckdb.connect()
    api = splink.DuckDBAPI(connection)
    left, right, labels = (
        api.register(connection.read_csv(str(folder / f"{name}.csv"))) for name in ("left", "right", "splink")
    )
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[
            comparisons.JaroWinklerAtThresholds("name"),
            comparisons.JaroWinklerAtThresholds("addr"),
        ],
        blocking_rules_to_generate_predictions=["1=1"],
    )
    linker = splink.Linker([left, right], settings, log_level="ERROR")
    table = linker.table_management.register_labels_table(labels)
    accuracy = linker.evaluation.accuracy_analysis_from_labels_table(table, output_type="table")
    row = accuracy.as_record_list(limit=1)[0]
    return [int(row["p"]), int(row["n"])]


def dedupe_counts(folder):
    def records(side):
        with (folder / f"{side}.csv").open(newline="", encoding="utf-8") as stream:
            return {
                side + row["unique_id"]: {k: v or None for k, v in row.items()}
                for row in csv.DictReader(stream)
            }

    linker = dedupe.RecordLink(
        [dedupe.variables.String("name"), dedupe.variables.String("addr")], num_cores=0
    )
    with (folder / "dedupe.json").open() as training:
        linker.prepare_training(records("left"), records("right"), training, sample_size=200)
    linker.train(index_predicates=False)
    with (folder / "from-dedupe.json").open("w") as out:
        linker.write_training(out)
    return [len(linker.training_pairs["match"]), len(linker.training_pairs["distinct"])]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "read.json").write_text(
        json.dumps({"splink": splink_counts(folder), "dedupe": dedupe_counts(folder)})
    )
