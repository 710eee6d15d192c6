"""The manual's examples run as they are printed, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_examples_of_the_api_and_the_commands(new_site):
    site = new_site()
    site.serve()
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/api-and-commands.md").read_text(), re.S)
    script = "\n".join(code if kind == "sh" else f"python <<'END'\n{code}END" for kind, code in blocks)
    env = site.env | {"CROWDLINK_URL": f"http://127.0.0.1:{site.port}", "no_proxy": "127.0.0.1"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env["PYTHONPATH"] = os.pathsep.join(map(str, (ROOT, ROOT / "client")))
    command = ["bash", "-euo", "pipefail", "-c", script]
    subprocess.run(command, env=env, cwd=site.folder, stdin=subprocess.DEVNULL, check=True, timeout=200)
    for name in ("truths.csv", "results/truths.csv"):
        lines = (site.folder / name).read_text().splitlines()
        assert [line[:4] for line in lines[1:]] == ["t1,1", "t2,0"]
    linked = json.loads((site.folder / "linked.jsonl").read_text())
    assert [mention["entity"] for mention in linked["mentions"]] == ["http://example.org/ana"] * 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
