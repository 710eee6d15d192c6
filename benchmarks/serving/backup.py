"""Time `backup` and `restore` on a million rows of simulated answers.

python -m benchmarks.serving.backup [URL of an empty PostgreSQL database]
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness.process_cost import CROWDLINK, measure

FILL = """
from crowd.accounts.users import create_user
from crowd.core import imported_workers, items, projects
from crowd.db import sql
from crowd.db.transactions import batched, writing
project = projects.create_project(create_user("owner", "admin"), "pairs", {"name": "Large"})
imported_workers.members_by_name(project, [f"w{n}" for n in range(4)], simulated=True)
with writing():
    for batch in batched(range(200_000)):
        items.add_items(project, [f"t{n}" for n in batch])
    sql.query(
        "INSERT INTO core_assignment (project_id, item_id, member_id, state, label, seconds, answered_at)"
        " SELECT i.project_id, i.id, m.id, 'answered', random() & 1, abs(random() / 1e18), datetime()"
        " FROM core_item i CROSS JOIN core_member m", None
    )
"""


def run(label, folder, url, *words):
    env = {**os.environ, "CROWDLINK_DATA_DIR": str(folder), "DATABASE_URL": url}
    seconds, cpu, megabytes = measure(*CROWDLINK, *words, env=env)
    if label:
        print(f"| {label} | {seconds:.1f} s | {cpu:.1f} s | {megabytes:.0f} MB |", flush=True)


def main(url=""):
    with tempfile.TemporaryDirectory() as name:
        first, second, file = Path(name, "first"), Path(name, "second"), Path(name, "backup")
        run("", first, "", "migrate", "-v", "0")
        run("", first, "", "shell", "-v", "0", "-c", FILL)
        print("| Step | Time | CPU | Peak memory |\n|---|---|---|---|")
        run("Back up SQLite", first, "", "backup", file)
        run("Restore into SQLite", second, "", "restore", file)
        if url:
            run("Restore into PostgreSQL", second, url, "restore", file)
            run("Back up PostgreSQL", second, url, "backup", file)
        print(f"The file has {file.stat().st_size / 2**20:.0f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
