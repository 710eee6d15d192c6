"""Game projects with the small knowledge base of tests/inference/linking/sample_knowledge.py."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from crowd.jobs.models import Job
from game.linking.tasks import link_changed_projects
from inference.linking.knowledge import Alias, Link
from tests.game.sample_texts import documents_file, exported, marked
from tests.inference.linking.sample_knowledge import ENTITIES, EX, ROWS
from tests.users import run_jobs


def tables(entities="", aliases=""):
    """The three files, with more lines if given."""
    known = "".join(f"{EX}{name}\t{label}\t{about}\n" for name, (label, about, _) in ENTITIES.items())
    names = "".join(f"{row.name}\t{row.entity}\t{row.uses}\n" for row in ROWS if isinstance(row, Alias))
    links = "".join(f"{row.source}\t{row.target}\n" for row in ROWS if isinstance(row, Link))
    return {
        "entities.tsv": f"entity\tlabel\tdescription\n{known}{entities}",
        "aliases.tsv": f"alias\tentity\tcount\n{names}{aliases}",
        "links.tsv": f"source\ttarget\n{links}",
    }


def send_files(person, path, files, **fields):
    uploads = [SimpleUploadedFile(name, content.encode()) for name, content in files.items()]
    return person.api.post(f"/api/{path}", {"files": uploads, **fields}, format="multipart")


def finished(person, reply):
    assert reply.status_code == 202, reply.data
    run_jobs()
    return person.get(f"jobs/{reply.data['job']}/").data


def load_base(person, files=None, **fields):
    reply = send_files(person, "knowledge-bases/", files or tables(), name="World", **fields)
    job = finished(person, reply)
    assert job["state"] == "done", job
    return reply.data["id"]


def played(markup, id, groups=((0, 1),), by=("ann", "bob")):
    return marked(markup, id, plays=[{"worker": worker, "groups": groups} for worker in by])


class Game:
    """A project as its requester drives it through the API."""

    def __init__(self, owner, *documents, base=None, project=None):
        self.owner, self.project = owner, project or owner.create(kind="game")
        self.path, self.base = f"projects/{self.project.pk}/", base or load_base(owner)
        self.send("patch", "linking/", knowledge_base=self.base)
        if documents:
            self.add(*documents)

    def send(self, method, path, expected=None, **body):
        reply = getattr(self.owner.api, method)(f"/api/{self.path}{path}", body, format="json")
        assert reply.status_code == expected if expected else reply.status_code < 300, reply.data
        run_jobs()
        return reply.data

    def add(self, *documents):
        job = self.owner.upload(self.project, **documents_file(*documents))
        assert job["state"] == "done", job
        return self.tick()

    def tick(self):
        """What the schedule would do, without the rest between runs. Returns what the run said, if any."""
        earlier = Job.objects.filter(kind="link", project_id=self.project.pk)
        earlier.delete()
        link_changed_projects()
        run_jobs()
        job = earlier.first()
        assert job is None or job.state == "done", job.error
        return job and job.message

    def get(self, path):
        reply = self.owner.get(self.path + path)
        assert reply.status_code == 200, reply.data
        return json.loads(reply.content)

    def entities(self):
        """Each text's entities, without the namespace."""
        return {
            text["id"]: [m["entity"] and m["entity"].removeprefix(EX) for m in text["mentions"]]
            for text in exported(self.owner, self.project)
        }

    def aliases(self):
        return {row["name"]: row["entity"].removeprefix(EX) for row in self.get("aliases/")["results"]}

    def emerging(self):
        return {row["label"]: row for row in self.get("emerging/")["results"] if not row["successor"]}

    def text_id(self, key):
        return self.project.texts.get(key=key).pk

    def address(self):
        return self.send("patch", "linking/", reconciliation=True)["reconciliation_url"]


def link_with_markup(owner, project, markup):
    """An entity, an alias and an emerging entity that each have markup in their name."""
    files = tables(f"javascript:alert(1)\t{markup}\t{markup}\n", "Lisbon\tjavascript:alert(1)\t5\n")
    game = Game(owner, base=load_base(owner, files), project=project)
    game.add(played(f"[Ida Quill] wrote {markup}, said [Quill].", "markup"))
    game.send("post", "alias-decisions/", name=markup, entity="javascript:alert(1)", decision="accepted")
    game.send("patch", f"emerging/{game.emerging()['Ida Quill']['id']}/", name=markup)
    game.address()
