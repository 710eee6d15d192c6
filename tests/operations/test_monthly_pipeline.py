"""The script of docs/client.md runs month after month against the real site, which sends webhooks."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas
import standardwebhooks
from crowdlink_client import Client

from tests.crowd.integrations.network import Receiver
from tests.operations.processes import eventually

[SCRIPT] = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/client.md").read_text(), re.S
)
CRM = "id,name,city\n@ana,Ana Lima,Porto\n007,Bo Berg,Oslo\n"
SHOP = "id,name,city\ns1,Ana Lima,Porto\ns2,Bo Berg,Oslo\n"


def answer_until(ended, client):
    while not ended.wait(0.2):
        for project in client.projects():
            if question := client.request("POST", f"projects/{project['id']}/next/"):
                same = all(row["left"] == row["right"] for row in question["fields"])
                answer = {"answer": "same" if same else "different"}
                client.request("POST", f"assignments/{question['assignment']}/answer/", json=answer)


def month(crm):
    """Run the script while somebody answers. Returns its job, and each cluster's id by name."""
    Path("crm.csv").write_text(crm)
    Path("shop.csv").write_text(SHOP)
    ended, names = threading.Event(), {}
    with ThreadPoolExecutor() as pool, Client() as client:
        answering = pool.submit(answer_until, ended, client)
        try:
            exec(SCRIPT.replace("finished()", "finished(timeout=120)"), names)
        finally:
            ended.set()
            answering.result()
    merged = pandas.read_parquet("customers.parquet")
    return names["job"], sorted(zip(merged.name, merged.cluster_id, strict=True))


def test_two_months_and_an_undo(new_site, monkeypatch):
    site = new_site(CROWDLINK_WEBHOOK_NETWORKS="127.0.0.1")
    site.serve()
    token = site.run("adduser", "steward", "--role", "requester", input=b"").stdout.decode()
    url = f"http://127.0.0.1:{site.port}"
    for name, value in {"CROWDLINK_URL": url, "CROWDLINK_TOKEN": token, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(site.folder)

    _, first = month(CRM + "c2,Di Eck,Ulm\n")
    assert [name for name, _ in first] == ["Ana Lima", "Bo Berg", "Di Eck"]
    with Client() as client, closing(Receiver()) as receiver:
        project = client.project("Customers")
        secret = project.add_webhook(f"http://127.0.0.1:{receiver.server_port}/", ["project.finished"])[
            "secret"
        ]
        job, second = month(CRM + "c3,Cy Diaz,Quito\n")
        assert second[:2] == first[:2] and [name for name, _ in second[2:]] == ["Cy Diaz"]
        changes = pandas.read_parquet("changes.parquet")
        assert sorted(zip(changes.change, changes.cluster_id, strict=True)) == [
            ("new", second[2][1]),
            ("retired", first[2][1]),
        ]
        eventually(lambda: receiver.received)
        _, headers, body = receiver.received[0]
        assert standardwebhooks.Webhook(secret).verify(body, headers)["type"] == "project.finished"

        assert job.id in project.imports().id.tolist()
        project.undo(job)
        assert sorted(project.table("merged").name) == ["Ana Lima", "Bo Berg", "Di Eck"]
