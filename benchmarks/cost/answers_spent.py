"""What a result costs in answers, through the real allocator and jobs.

python -m benchmarks.cost.answers_spent DATA_DIR replay|routing|spammers|no_gold|links
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path

from scipy.stats import fisher_exact

from benchmarks.harness.in_process_site import OWNER, Campaign, csv_bytes, table
from crowd.core.models import Assignment
from crowd.db import sql
from crowd.db.transactions import batched, writing
from crowd.pairs.imports import candidates

LEAST_HELP, SIGNIFICANCE = 0.1, 0.05


def truths(path):
    return {row["task"]: int(row["truth"]) for row in table(path)}


def closed_report(campaign, truth):
    closed = campaign.project.items.filter(state="done", gold=False).values_list("key", "log_odds")
    right = sum((log_odds > 0) == truth[task] for task, log_odds in closed)
    return f"{len(closed):,} closed at 99%, {right / max(len(closed), 1):.2%} of them right"


def score(labels, truth):
    """A worker's share right among true matches and among the rest, and whether their answers help.

    They help if "same" is at least `LEAST_HELP` likelier for a match than for another pair, beyond chance.
    """
    counts = Counter((truth[task], label) for task, label in labels.items())
    grid = [[counts[known, label] for label in (0, 1)] for known in (0, 1)]
    others, matches = (row[known] / max(sum(row), 1) for known, row in enumerate(grid))
    beyond_chance = fisher_exact(grid, alternative="greater").pvalue < SIGNIFICANCE
    return matches, others, matches + others - 1 >= LEAST_HELP and beyond_chance


def pause_report(project, said, truth):
    """Each paused worker, scored against the truth on all the answers that they gave in the data set."""
    scores = {name: score(labels, truth) for name, labels in said.items()}
    paused = dict(project.members.filter(status="paused").values_list("name", "answers"))
    for name, answers in paused.items():
        matches, others, helps = scores[name]
        print(
            f"  {name}: paused at {answers} of {len(said[name])} answers;"
            f" right on {matches:.0%} of matches and {others:.0%} of the rest{'; HELPS' * helps}"
        )
    helpful = {name for name, (*_, helps) in scores.items() if helps}
    wronged = helpful.intersection(paused)
    print(f"{len(paused)} of {len(said)} workers paused, {len(wronged)} of the {len(helpful)} who help")


def replay(data, rng):
    """The real answers to `product`. Each worker can only be asked the pairs that they really answered."""
    folder = data / "crowd" / "product"
    said = defaultdict(dict)
    for row in table(folder / "judgments.csv"):
        said[row["worker"]][row["task"]] = int(row["label"])
    campaign = Campaign()
    campaign.upload(**{role: (folder / f"{role}.csv").read_bytes() for role in ("left", "right", "pairs")})
    items = dict(campaign.project.items.values_list("key", "pk"))
    ids = {name: campaign.member(name).pk for name in said}
    skips = (
        (campaign.project.pk, pk, ids[w], "skipped")
        for t, pk in items.items()
        for w in said
        if t not in said[w]
    )
    with writing():
        for batch in batched(skips, 5000):
            sql.insert(Assignment, "project_id, item_id, member_id, state", batch)
    campaign.run(
        {name: len(said[name]) for name in said}, lambda name, task: said[name][task], rng, every=400
    )
    truth = truths(folder / "truth.csv")
    print(f"{campaign.spent / len(items):.2f} answers a pair, {campaign.errors(truth)} errors")
    print(closed_report(campaign, truth))
    pause_report(campaign.project, said, truth)


def sample_of_topical(data, rng, size):
    folder = data / "crowd" / "topical"
    pairs = rng.sample(table(folder / "pairs.csv.gz"), size)
    files = {"pairs": csv_bytes(pairs)}
    for side in ("left", "right"):
        used = {pair[f"{side}_id"] for pair in pairs}
        files[side] = csv_bytes([row for row in table(folder / f"{side}.csv.gz") if row["id"] in used])
    known = {row["task"]: row for row in table(folder / "truth.csv.gz")}
    truth = {pair["task"]: int(known[pair["task"]]["truth"]) for pair in pairs}
    return files, truth, {task: known[task]["domain"] for task in truth}


def routing(data, rng, size=5000, crowd=25, random_answers=5):
    """Simulated workers with `topical`'s accuracies, all at one pace, against five random answers a pair."""
    files, truth, domain = sample_of_topical(data, rng, size)
    accuracy = defaultdict(dict)
    for row in table(data / "crowd" / "topical" / "expertise.csv.gz"):
        accuracy[row["worker"]][row["domain"]] = float(row["accuracy"])
    names = rng.sample(sorted(accuracy), crowd)

    def decide(name, task):
        return truth[task] ^ (rng.random() > accuracy[name][domain[task]])

    votes = [
        {"task": t, "worker": w, "label": decide(w, t)}
        for t in truth
        for w in rng.sample(names, random_answers)
    ]
    for without in (["similarity"], []):
        baseline = Campaign(without=without)
        baseline.upload(**files, judgments=csv_bytes(votes))
        routed = Campaign(without=without, budget=int(0.6 * len(votes)), auto_pause=False)
        routed.upload(**files)
        routed.run(dict.fromkeys(names, 1), decide, rng, every=size // 12)
        print(
            f"without {without}: random {baseline.errors(truth)} errors from {len(votes):,} answers;"
            f" routed {routed.errors(truth)} from {routed.spent:,} ({routed.spent / len(votes):.0%});",
            closed_report(routed, truth),
        )


def spammers(data, rng, good=140, bad=60, gold_pairs=60):
    """`product`'s pairs, some of them gold. Good simulated workers are right 75 to 98% of the time."""
    folder = data / "crowd" / "product"
    truth = truths(folder / "truth.csv")
    files = {role: (folder / f"{role}.csv").read_bytes() for role in ("left", "right", "pairs")}
    by_label = ([task for task in truth if truth[task] == label] for label in (0, 1))
    if gold := [task for tasks in by_label for task in rng.sample(tasks, gold_pairs // 2)]:
        files["gold"] = csv_bytes([{"task": task, "truth": truth[task]} for task in gold])
    accuracy = {f"good{n}": rng.uniform(0.75, 0.98) for n in range(good)}
    habits = {f"bad{n}": ("random", "constant", "contrary")[n % 3] for n in range(bad)}

    def decide(name, task):
        if habits.get(name) == "constant":
            return int(name[3:]) % 2
        return truth[task] ^ (
            rng.random() > {"random": 0.5, "contrary": 0.1}.get(habits.get(name), accuracy.get(name))
        )

    for names in (accuracy, accuracy | habits) if gold else (accuracy | habits,):
        campaign = Campaign()
        campaign.upload(**files)
        campaign.run(dict.fromkeys(names, 1), decide, rng, every=500)
        paused = dict(campaign.project.members.filter(status="paused").values_list("name", "answers"))
        caught = Counter(habits[name] for name in paused if name in habits and paused[name] <= 40)
        print(
            f"{len(names) - good} spammers: {campaign.errors(truth)} errors from {campaign.spent:,} answers;"
            f" {caught.total()} paused within 40 answers {dict(caught)};"
            f" {len(paused.keys() - habits.keys())} of {good} good workers paused"
        )
    for habit in sorted(set(habits.values())):
        answers = [paused.get(name, "never") for name in habits if habits[name] == habit]
        print(f"  {habit}: paused after", *answers)


def no_gold(data, rng):
    """A smaller crowd of the same kind, with only the model and each other to be checked against."""
    spammers(data, rng, good=28, bad=12, gold_pairs=0)


def links(data, rng, crowd=20):
    """From the Abt and Buy files as published to exported links, with simulated workers who are 85% right."""
    folder = data / "as-published" / "abt-buy"
    matches = {tuple(row.values()) for row in table(folder / "abt_buy_perfectMapping.csv")}
    campaign = Campaign()
    campaign.upload(left=(folder / "Abt.csv").read_bytes(), right=(folder / "Buy.csv").read_bytes())
    candidates.start_adding(campaign.project, OWNER.pk)
    campaign.finish_jobs()
    truth = {
        row["task"]: int((row["left_id"], row["right_id"]) in matches) for row in campaign.export("pairs.csv")
    }
    campaign.change(budget=int(1.5 * len(truth)))
    paces = {f"simulated{n}": 1 for n in range(crowd)}
    campaign.run(paces, lambda _, task: truth[task] ^ (rng.random() > 0.85), rng, every=300)
    found = {(row["left_id"], row["right_id"]) for row in campaign.export("links.csv")}
    print(f"{len(truth):,} candidates, {campaign.spent / len(truth):.2f} answers a pair")
    print(f"F1 {2 * len(found & matches) / (len(found) + len(matches)):.3f};", closed_report(campaign, truth))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["replay", "routing", "spammers", "no_gold", "links"])
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    random.seed(args.seed)
    globals()[args.part](args.data, random.Random(args.seed))
