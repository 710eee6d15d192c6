"""`crowdlink backup`"""

import argparse
import os
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="F", help="the file to write, or - for standard output")


def run(args: argparse.Namespace) -> None:
    from crowd.site.startup import load_django

    load_django()  # No migration: a backup before an upgrade must hold the site as it was.
    from django.conf import settings
    from tqdm import tqdm

    from crowd.formats.tables.csv_writer import write_atomically
    from crowd.site.backups.dump import backup_chunks

    target = Path(args.file).resolve()
    if target.parent == settings.DATA_DIR and target.name.startswith(("crowdlink.sqlite3", "secret_key")):
        sys.exit(f"crowdlink backup: {args.file} is one of the site's own files")
    with tqdm(desc="Backing up", unit=" rows", disable=None, leave=False) as bar:
        chunks = backup_chunks(bar.update)
        if args.file == "-":
            sys.stdout.buffer.writelines(chunks)
            return
        # It holds password hashes and everybody's data.
        os.umask(0o077)
        if target.is_file():
            target.chmod(0o600)
        write_atomically(args.file, chunks, packed=True)
    print(f"Backed up the site to {args.file}", file=sys.stderr)
