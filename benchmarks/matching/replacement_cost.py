"""The CPU time of replacing 1% of a large table, against that of its first import and match.

python -m benchmarks.matching.replacement_cost DATA_DIR [--records N]

Both are timed from the upload until the run's results are stored. The second replacement follows a restart,
after which the process has none of the earlier comparisons.
"""

import argparse
import random
import sys
import time
from pathlib import Path

from benchmarks.harness.in_process_site import OWNER, Campaign, csv_bytes, table
from benchmarks.matching.people import copies_of, edited
from crowd.pairs.imports import candidates
from crowd.pairs.questions import matchers_of

SHARE = 0.01
"""Of the rows differ: a third are added, a third changed and a third dropped."""
TARGET = 0.2


def timed(name, campaign, rows, first=None):
    content, began = csv_bytes(rows), time.process_time()
    campaign.upload({"replace": bool(first)}, left=content)
    if not first:
        candidates.start_adding(campaign.project, OWNER.pk)
        campaign.finish_jobs()
    seconds = time.process_time() - began
    pairs = campaign.project.items.count()
    print(f"| {name} | {pairs:,} | {seconds:.1f} | {seconds / (first or seconds):.0%} |", flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=200_000)
    args = parser.parse_args()
    rng, step = random.Random(0), round(SHARE * args.records / 3)
    people = copies_of(table(args.data / "records/historical/records.csv"), args.records + 2 * step, rng)
    rows, campaign = people[: args.records], Campaign()

    def replaced(rows, added):
        return [*(edited(row, rng) for row in rows[:step]), *rows[2 * step :], *added]

    print("| Step | Pairs | CPU seconds | Share |\n|---|---|---|---|")
    first = timed("First import and match", campaign, rows)
    rows = replaced(rows, people[args.records :][:step])
    again = timed("Replacing 1%", campaign, rows, first)
    matchers_of.cache_clear()
    timed(
        "Replacing 1% after a restart", campaign, replaced(rng.sample(rows, len(rows)), people[-step:]), first
    )
    sys.exit(0 if again <= TARGET * first else "The target was missed.")


if __name__ == "__main__":
    main()
