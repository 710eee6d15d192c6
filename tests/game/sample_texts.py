"""Small documents for the game's tests."""

import json
import re


def marked(markup, id="text", **fields):
    """A document from text in which each mention stands in [brackets]."""
    text, mentions = "", []
    for number, part in enumerate(re.split(r"[][]", markup)):
        if number % 2:
            mentions.append({"start": len(text), "end": len(text) + len(part)})
        text += part
    return {"id": id, "text": text, "mentions": mentions, **fields}


def story(number, **fields):
    """Mentions 0 and 2 are the same, and so are 1 and 3."""
    markup = f"[Ana Ruiz] flew to [Lisbon] on day {number}. [The pilot] loved [the city]."
    return marked(markup, f"story{number}", **fields)


def documents_file(*documents):
    return {"documents": ("documents.jsonl", "".join(json.dumps(d) + "\n" for d in documents).encode())}


def start_game(requester, *documents, **settings):
    project = requester.create(kind="game", **settings)
    job = requester.upload(project, **documents_file(*documents))
    assert job["state"] == "done", job
    return project


def exported(requester, project, name="documents.jsonl"):
    return [json.loads(line) for line in requester.download(project, name).splitlines()]
