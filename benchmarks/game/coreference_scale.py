"""Time and peak memory of `crowdlink coref` as the number of texts grows.

python -m benchmarks.game.coreference_scale DATA_DIR [--texts 10000 100000] [--mentions 8]

The texts are ezCoref's passages, cut to `--mentions` and numbered to differ, each with five simulated
plays from 2,000 players.
"""

import argparse
import sys
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.game.coreference import load
from benchmarks.harness.process_cost import CROWDLINK, measure
from crowd.formats.documents.files import write_documents
from inference.coref.groups import groups_of, labels_of
from inference.coref.passages import PASSAGE_CHARACTERS, cut_passages, passage_spans
from inference.coref.plays.simulation import simulate_play
from inference.documents import Document

PLAYERS = 2_000


def simulated(passages, count):
    rng = Random(0)
    # Drawing from a stock of plays keeps the set-up short beside the run.
    stock = [[simulate_play("", p.gold, len(p.mentions), rng) for _ in range(40)] for p in passages]
    for number, (passage, plays) in enumerate(islice(cycle(zip(passages, stock, strict=True)), count)):
        players = zip(rng.sample(range(PLAYERS), 5), rng.sample(plays, 5), strict=True)
        chosen = tuple(replace(play, worker=f"w{player}") for player, play in players)
        yield Document(str(number), f"{passage.text} ({number})", passage.mentions, chosen)


def first_passage(document, most_mentions):
    spans = passage_spans(document.text, document.mentions, PASSAGE_CHARACTERS, most_mentions)
    cut = next(cut_passages(document.text, document.mentions, spans))
    labels = labels_of(document.gold, len(document.mentions))
    gold = groups_of(labels[index] for index in cut.indexes)
    return replace(document, text=cut.text, mentions=tuple(cut.mentions), gold=gold, plays=(), groups=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir")
    parser.add_argument("--texts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--mentions", type=int, default=8)
    args = parser.parse_args()
    passages = [first_passage(d, args.mentions) for d in load(args.data_dir)]
    costs, peak = [], 0
    for count in sorted(args.texts):
        with TemporaryDirectory() as folder:
            given, out = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
            write_documents(given, simulated(passages, count))
            _, seconds, peak = measure(*CROWDLINK, "coref", given, "--out", out)
        costs.append(1000 * seconds / count)
        print(
            f"{count:,} texts: {seconds:.0f} s of CPU, {costs[-1]:.2f} ms a text, {peak:.0f} MB", flush=True
        )
    sys.exit(0 if peak < 1024 and costs[-1] < 1.25 * costs[0] else "A target is missed.")


if __name__ == "__main__":
    main()
