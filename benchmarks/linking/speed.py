"""Time and memory of entity linking: `python -m benchmarks.linking.speed DATA_DIR`."""

import argparse
import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.harness.process_cost import measure
from benchmarks.linking.accuracy import corpora, load
from inference.documents import Mention
from inference.linking.linker import Linker

REPEATS = 3
_LOAD_ALL = """
import sys
from crowd.formats.knowledge import knowledge_sources, read_knowledge
from inference.linking.knowledge import KnowledgeBase
KnowledgeBase(read_knowledge(knowledge_sources(sys.argv[1])))
"""


def python(*arguments):
    return measure(sys.executable, *arguments, stderr=subprocess.DEVNULL)


def processes(folder, out):
    documents, knowledge = folder / "docs.jsonl", folder / "kb"
    commands = {
        "commonest sense": ["-m", "benchmarks.linking.baseline", documents, knowledge, out],
        "link": ["manage.py", "link", documents, "--kb", knowledge, "--coref", "rules", "--out", out],
    }
    runs = [{name: python(*command) for name, command in commands.items()} for _ in range(REPEATS)]
    figures = {name: [*map(median, zip(*(run[name] for run in runs), strict=True))] for name in commands}
    figures["whole knowledge base in memory"] = python("-c", _LOAD_ALL, knowledge)
    print(f"\n{folder.name}\n| Process | Wall s | CPU s | Peak MB |")
    for name, (wall, cpu, memory) in figures.items():
        print(f"| {name} | {wall:.1f} | {cpu:.1f} | {memory:.0f} |")
    ours, plain = figures["link"], figures["commonest sense"]
    print(f"link / commonest sense: {ours[0] / plain[0]:.2f} wall, {ours[1] / plain[1]:.2f} CPU")


def long_texts(folder):
    """The corpus run together, and a list of its most ambiguous names."""
    texts, knowledge = load(folder)
    joined, mentions = "", []
    for text in texts:
        mentions += [
            Mention(len(joined) + one.start, len(joined) + one.end) for one in text.document.mentions
        ]
        joined += text.document.text + "\n"
    senses = Linker(knowledge).senses
    names = sorted(
        {name for text in texts for name in text.names}, key=lambda name: (-len(senses(name)), name)
    )
    listing, listed = "", []
    for name in names[:1000]:
        listed.append(Mention(len(listing), len(listing) + len(name)))
        listing += name + ", "
    cases = {
        "running text": (joined[: max(one.end for one in mentions[:1000])], mentions[:1000]),
        "the most ambiguous names": (listing, listed),
        "the whole corpus as one text": (joined, mentions),
    }
    for name, (text, spans) in cases.items():
        started, linker = time.process_time(), Linker(knowledge)
        linker.link(text, spans, linker.machine_groups(text, spans))
        print(
            f"{folder.name}, {name}: {len(spans):,} mentions in {time.process_time() - started:.2f} s of CPU"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    folders = corpora(parser.parse_args().data)
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in folders:
            processes(corpus, f"{scratch}/out.jsonl")
    # Last, because a child's peak memory starts from its parent's.
    for corpus in folders:
        long_texts(corpus)
