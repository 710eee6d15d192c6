"""Loading, replacing, sharing and deleting knowledge bases."""

import pytest

from game.linking.knowledge import loader
from game.linking.knowledge.store import LoadedStore
from game.linking.models import Base, LoadedAlias, Version
from inference.linking.knowledge import fetch_slice
from inference.linking.names import lookup_key
from tests.game.linking.sample_projects import Game, finished, load_base, played, send_files, tables
from tests.game.sample_texts import marked
from tests.inference.linking.sample_knowledge import ENTITIES, EX, knowledge
from tests.users import run_jobs

LISBON = tables(f"{EX}lisbon\tLisbon\tcity\n")
TRIP = marked("From [Paris] in [France] to [Lisbon].", "trip")


def replace_files(person, base, files):
    return finished(person, send_files(person, f"knowledge-bases/{base}/imports/", files))


def test_the_database_gives_the_slice_that_memory_gives(requester):
    files = tables()
    files["links.tsv"] += f"{EX}dallas\t{EX}texas\n"  # A repeat counts once.
    store = LoadedStore(Base.objects.get(pk=load_base(requester, files)).version)
    keys = {lookup_key(label) for label, _, _ in ENTITIES.values()}
    iris = [EX + name for name in ENTITIES]
    stored, held = fetch_slice(store, keys), fetch_slice(knowledge(), keys)
    assert set(stored.aliases(keys)) == set(held.aliases(keys))
    assert stored.entities(iris) == held.entities(iris) and stored.links(iris) == held.links(iris)
    assert stored.inlink_counts(iris) == held.inlink_counts(iris)
    assert stored.entity_count() == len(ENTITIES)


def test_rdf_is_read_in_the_chosen_language(requester):
    turtle = f'<{EX}k> <http://www.w3.org/2000/01/rdf-schema#label> "Cologne"@en, "Köln\\u0000"@de .'
    base = load_base(requester, {"cities.ttl": turtle}, language="de")
    game = Game(requester, marked("[Köln] is not [Cologne].", "one"), base=base)
    assert game.entities() == {"one": ["k", None]}


def test_a_broken_file_names_its_line_and_leaves_the_old_version(requester):
    game = Game(requester, TRIP)
    before = requester.get(f"knowledge-bases/{game.base}/").data
    files = LISBON | {"links.tsv": "source\ttarget\na\tb\nno tab here\n"}
    job = replace_files(requester, game.base, files)
    assert job["state"] == "failed" and job["error"].startswith("links.tsv, line 3: ")
    assert requester.get(f"knowledge-bases/{game.base}/").data == before
    assert Version.objects.count() == 1 and game.tick() is None


def test_new_files_serve_only_once_all_are_stored(requester, monkeypatch):
    game, insert = Game(requester, TRIP), loader.sql.insert

    def dying(model, *args):
        if model is LoadedAlias:
            raise MemoryError
        return insert(model, *args)

    with monkeypatch.context() as patch:
        patch.setattr(loader.sql, "insert", dying)
        assert replace_files(requester, game.base, LISBON)["state"] == "failed"
    assert game.get("entities/?q=" + EX + "lisbon") == []

    assert replace_files(requester, game.base, LISBON)["state"] == "done"
    assert game.entities() == {"trip": ["paris", "france", "lisbon"]}
    assert Version.objects.count() == 1


def test_a_private_base_is_nobody_elses_to_see_or_use(requester, rival, admin):
    base, theirs = load_base(requester), rival.create(kind="game")
    assert rival.get("knowledge-bases/").data["results"] == []
    for person in (rival, admin):
        assert person.patch(f"projects/{theirs.pk}/linking/", {"knowledge_base": base}).status_code == 404


def test_projects_that_share_a_base_share_nothing_learned(requester, rival):
    base = load_base(requester, shared=True)
    own = Game(
        requester,
        played("[Mara Voss] is known as [Silver Bow].", "a"),
        played("[Ida Quill] wrote it, said [Quill].", "b"),
        base=base,
    )
    other = Game(rival, marked("Hear [Silver Bow], [Ida Quill] and [Mara Voss].", "c"), base=base)
    assert "Silver Bow" in own.aliases() and other.aliases() == {}
    assert other.entities() == {"c": [None, None, "mara"]}
    assert (
        other.get("entities/?q=Silver")
        == other.get(f"entities/?q={own.emerging()['Ida Quill']['iri']}")
        == []
    )
    assert b"Silver" not in rival.download(other.project, "all-aliases.tsv")
    assert send_files(rival, f"knowledge-bases/{base}/imports/", LISBON).status_code == 403

    requester.patch(f"knowledge-bases/{base}/", {"shared": False})
    assert (own.get("linking/")["knowledge_base"], other.get("linking/")["knowledge_base"]) == (base, None)


@pytest.mark.parametrize("leave", ["detach", "delete"])
def test_a_base_is_deleted_only_once_no_project_uses_it(requester, leave):
    game = Game(requester, played("[Mara Voss] is known as [Silver Bow].", "a"))
    assert requester.api.delete(f"/api/knowledge-bases/{game.base}/").data["code"] == "in_use"
    game.send("patch", "linking/", knowledge_base=None) if leave == "detach" else game.send("delete", "")
    assert requester.api.delete(f"/api/knowledge-bases/{game.base}/").status_code == 202
    run_jobs()
    assert not Version.objects.exists() and not LoadedAlias.objects.exists()
