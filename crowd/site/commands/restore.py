"""`crowdlink restore`"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="F", help="a file from `backup`, or - for standard input")


def run(args: argparse.Namespace) -> None:
    from crowd.site.startup import load_django

    load_django()
    from tqdm import tqdm

    from crowd.site.backups.restore import restore

    with (
        nullcontext(sys.stdin.buffer) if args.file == "-" else Path(args.file).open("rb") as file,
        tqdm(desc="Restoring", unit=" rows", disable=None, leave=False) as bar,
    ):
        count = restore(file, bar.update)
    print(f"Restored {count:,} rows. Passwords and tokens work as before.", file=sys.stderr)
