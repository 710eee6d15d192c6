"""What a requester decides holds through later runs, and can be taken back."""

from tests.game.linking.sample_projects import Game, played
from tests.game.sample_texts import marked
from tests.inference.linking.sample_knowledge import EX

NICKNAME = played("[Mara Voss] is known as [Silver Bow].", "nickname")
IDA = played("[Ida Quill] wrote it, said [Quill].", "ida")
PEN_NAME = played("[Nora Vale] signed it, and [Vale] left.", "nora")


def test_a_rejected_alias_stays_away_despite_more_evidence(requester):
    game = Game(requester, NICKNAME, marked("Hear [Silver Bow].", "later"))
    alias = {"name": "Silver Bow", "entity": EX + "mara"}
    game.send("post", "alias-decisions/", **alias, decision="rejected")
    game.add(NICKNAME | {"id": "again"})
    assert game.aliases() == {} and game.entities()["later"] == [None]
    assert game.get("alias-decisions/")["results"] == [alias | {"decision": "rejected"}]
    game.send("post", "alias-decisions/", **alias, decision="undecided")
    assert game.entities()["later"] == ["mara"]


def test_a_pronoun_or_an_unknown_entity_is_refused(requester):
    game = Game(requester, NICKNAME)
    for name, entity, code in (("she", "mara", "pronoun"), ("Bow", "nobody", "no_entity")):
        body = {"name": name, "entity": EX + entity, "decision": "accepted"}
        assert game.send("post", "alias-decisions/", 409, **body)["code"] == code
    text = f"links/{game.text_id('nickname')}/"
    assert game.send("put", text, 409, start=1, end=9, entity=None)["code"] == "no_mention"


def test_a_correction_holds_for_the_class_and_follows_its_mention(requester):
    game = Game(requester, marked("In France, [Paris] is [Paris].", "one"))
    text = game.text_id("one")
    game.send("put", f"links/{text}/", start=11, end=16, entity=EX + "paris-tx")
    assert game.entities() == {"one": ["paris-tx", "paris-tx"]}
    spans = [{"start": start, "end": end} for start, end in ((3, 9), (11, 16), (20, 25))]
    game.send("put", f"texts/{text}/mentions/", mentions=spans)
    game.tick()
    assert game.entities() == {"one": ["france", "paris-tx", "paris-tx"]}
    game.send("put", f"links/{text}/", start=11, end=16, entity=None)
    assert not any("paris" in (entity or "") for entity in game.entities()["one"])
    game.send("delete", f"links/{text}/?start=11&end=16")
    assert game.entities() == {"one": ["france", "paris", "paris"]}
    assert game.emerging() == {}


def test_emerging_entities_are_named_merged_resolved_and_parted(requester):
    game = Game(requester, IDA, PEN_NAME, marked("Ask [the author].", "corrected"))
    ida, nora = game.emerging()["Ida Quill"], game.emerging()["Nora Vale"]
    game.send("put", f"links/{game.text_id('corrected')}/", start=4, end=14, entity=nora["iri"])

    def firsts():
        return [entities[0] for entities in game.entities().values()]

    game.send("patch", f"emerging/{ida['id']}/", name="Ida Q., novelist")
    game.send("patch", f"emerging/{nora['id']}/", same_as=ida["iri"])
    assert firsts() == [ida["iri"]] * 3 and list(game.emerging()) == ["Ida Q., novelist"]
    assert game.send("patch", f"emerging/{ida['id']}/", 409, same_as=nora["iri"])["code"] == "same_entity"

    game.send("patch", f"emerging/{ida['id']}/", same_as=EX + "mara")
    assert firsts() == ["mara"] * 3 and game.aliases()["Nora Vale"] == "mara"

    for entity in (ida, nora):
        game.send("patch", f"emerging/{entity['id']}/", same_as="")
    assert firsts() == [ida["iri"], nora["iri"], nora["iri"]]


def test_an_emerging_entity_merges_when_a_class_ties_it_to_a_known_one(requester):
    game = Game(requester, IDA)
    ida = game.emerging()["Ida Quill"]["iri"]
    game.add(played("[Mara Voss] writes as [Ida Quill].", "tie"))
    assert game.emerging() == {} and game.entities()["ida"] == ["mara", "mara"]
    assert (
        f"<{ida}> dct:isReplacedBy <{EX}mara>" in requester.download(game.project, "dictionary.ttl").decode()
    )
