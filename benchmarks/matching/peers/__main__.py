"""Measure dedupe or Splink, one process at a time, and store the points in measured.json.

python -m benchmarks.matching.peers DATA_DIR dedupe|splink PEER_PYTHON [--sets NAME ...]

PEER_PYTHON is the interpreter of a virtual environment that holds the peer.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.matching.peers import MEASURED

JUDGE_ACCURACY = 0.95
SETS = {"dedupe": ("chicago", "abt-buy", "historical", "cora"), "splink": ("historical", "chicago")}
MEMORY_BYTES = 8 << 30
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # Else dedupe's training starts workers, and cannot exit while they idle.
    "PYTHONHASHSEED": "0",
}


def measure(python, peer, folder, seconds):
    """The points that the driver printed before it ended, and whether it ended well."""
    limits = ["nice", "-n", "15", "timeout", str(seconds), "prlimit", f"--as={MEMORY_BYTES}"]
    driver = [python, "-m", f"{__package__}.run_{peer}", folder, str(JUDGE_ACCURACY)]
    run = subprocess.run(
        [*limits, *driver], env=os.environ | ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=False
    )
    return [json.loads(line) for line in run.stdout.splitlines()], run.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peer", choices=SETS)
    parser.add_argument("python", type=Path)
    parser.add_argument("--sets", nargs="+", help="folders in DATA_DIR/records")
    parser.add_argument("--seconds", type=int, default=1800, help="the time allowed for one set")
    args = parser.parse_args()
    ask_version = f"import importlib.metadata as m; print(m.version({args.peer!r}))"
    version = subprocess.check_output([args.python, "-c", ask_version], text=True).strip()
    failed = []
    for name in args.sets or SETS[args.peer]:
        points, finished = measure(args.python, args.peer, args.data / "records" / name, args.seconds)
        print(args.peer, name, points, flush=True)
        if points:
            measured = json.loads(MEASURED.read_text())
            measured.setdefault(name, {})[args.peer] = {"version": version, "points": points}
            MEASURED.write_text(json.dumps(measured, indent=1, sort_keys=True) + "\n")
        if not finished:
            failed.append(name)
    sys.exit(f"{args.peer} did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
