import json
import sys

from crowd.site.cli import main

TEXT = {
    "text": "Ana met Bo. She left.",
    "mentions": [{"start": s, "end": e} for s, e in ((0, 3), (8, 10), (12, 15))],
}


def test_each_class_says_what_it_rests_on(tmp_path, monkeypatch):
    plays = [{"worker": "board", "groups": [[0, 2]]}, {"worker": "other", "groups": [[0, 2]]}]
    texts = [{"id": "played", "plays": plays, **TEXT}, {"id": "unplayed", **TEXT}]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs.jsonl").write_text("\n".join(map(json.dumps, texts)))
    monkeypatch.setattr(sys, "argv", ["crowdlink", "coref", "docs.jsonl", "--out", "out.jsonl"])
    main()
    played, unplayed = (
        json.loads(line)["verdict"] for line in (tmp_path / "out.jsonl").read_text().splitlines()
    )
    assert (played["players"], played["basis"]) == ([2, 2], ["workers"] * 2)
    assert set(unplayed["basis"]) == {"model"}
