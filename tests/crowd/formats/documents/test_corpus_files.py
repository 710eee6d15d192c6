from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd.formats.documents.conllu import conllu_chunks
from crowd.formats.documents.docbin import docbin_chunks
from crowd.formats.documents.files import read_documents
from crowd.formats.documents.nif import nif_chunks
from crowd.formats.errors import InputError
from crowd.formats.source import Source
from inference.documents import Document, Mention

TEXT = Document(
    "a b/1#2",
    ' 🎻 Ana\'s "band"  left.\r\nShe\u00a0re-joined\tit | #1.\n',
    (
        Mention(3, 15, "https://example.org/A-B_(c),%3F"),
        Mention(3, 6, "urn:x:ana"),
        Mention(24, 27, "urn:x:ana"),
        Mention(31, 37),
        Mention(38, 40),
    ),
    groups=((0, 4), (1, 2), (3,)),
)
WRITERS = [("out.conllu", conllu_chunks), ("out.ttl", nif_chunks)]


def read(name, content):
    content = content.encode() if isinstance(content, str) else content
    return [document for _, document in read_documents(Source.from_bytes(name, content))]


def spellings(document):
    return [document.text[mention.start : mention.end] for mention in document.mentions]


def conllu(*rows):
    return "".join(
        (row if isinstance(row, str) else "\t".join((*row[:2], *"_" * 7, row[2]))) + "\n" for row in rows
    )


@pytest.mark.parametrize(("name", "write"), WRITERS)
def test_texts_mentions_entities_and_classes_come_back_exactly(name, write):
    documents = [TEXT, replace(TEXT, id="second")]
    assert read(name, b"".join(write(documents))) == documents
    assert read("no-ending", b"".join(write(documents))) == documents


@pytest.mark.parametrize(("name", "write"), WRITERS)
@settings(max_examples=60, deadline=None)
@given(st.text("ab .\n\\|#_é🎻\u2028", max_size=20), st.data())
def test_any_nested_or_crossing_spans_come_back(name, write, text, data):
    text = f"x{text}y"
    solid = st.sampled_from([place for place, letter in enumerate(text) if not letter.isspace()])
    spans = {(min(pair), max(pair) + 1) for pair in data.draw(st.lists(st.tuples(solid, solid), min_size=1))}
    mentions = tuple(Mention(*span) for span in sorted(spans, key=lambda span: (span[0], -span[1])))
    document = Document("d", text, mentions, groups=tuple((index,) for index in range(len(mentions))))
    assert read(name, b"".join(write([document]))) == [document]


def test_conllu_joins_multiword_tokens_and_leaves_out_empty_nodes():
    [document] = read(
        "in.conllu",
        conllu(
            "# global.Entity = GRP-etype-identity",
            ("1-2", "Ulm's", "_"),
            ("1", "Ulm", "Entity=(1-place-Ulm_%28city%29)"),
            ("2", "'s", "_"),
            ("2.1", "it", "Entity=(1-place)"),
            ("3", "red", "Entity=(2[1/2]-thing)"),
            ("4-5", "zum", "_"),
            ("4", "zu", "_"),
            ("5", "dem", "Entity=(1-place)"),
            ("6", "Dom", "Entity=(2[2/2]-thing)|SpaceAfter=No"),
            ("7", ".", "_"),
        ),
    )
    assert (document.text, document.groups) == ("Ulm's red zum Dom.", ((0, 2), (1,)))
    assert spellings(document) == ["Ulm", "red zum Dom", "zum"]
    assert document.mentions[0].entity == "https://en.wikipedia.org/wiki/Ulm_(city)"


def test_bracketed_conll_is_read():
    [document] = read(
        "in.conll", "# begin document d\n0\tAna\t(person-1\n1\tLee\tperson-1)\n2\tshe\t(person-1)\n"
    )
    assert (spellings(document), document.groups) == (["Ana Lee", "she"], ((0, 1),))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("2", "b", "Entity=(e1"), "never closed"),
        (("2", "b", "Entity=e1)"), "never opened"),
        (("2", "b", "Entity=e1"), "brackets"),
        (("two", "b", "_"), "number"),
        ("2\tb", "columns"),
    ],
)
def test_broken_conllu_is_named_by_its_line(row, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read("in.conllu", conllu(("1", "a", "_"), row, ("3", "c", "_")))
    assert caught.value.line == 2


def nif(start, end, entity="http://example.org/ana"):
    return f"""@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
    <http://example.org/1#char=0,10> nif:isString "🎻 Ana left" .
    <http://example.org/1#m> nif:referenceContext <http://example.org/1#char=0,10> ; nif:anchorOf "Ana" ;
      nif:beginIndex {start} ; nif:endIndex {end} ;
      <http://www.w3.org/2005/11/its/rdf#taIdentRef> <{entity}> ."""


@pytest.mark.parametrize("offsets", [(2, 5), (3, 6)])
def test_nif_offsets_in_code_points_or_utf16_find_the_anchor(offsets):
    [document] = read("in.ttl", nif(*offsets))
    assert (document.id, document.mentions) == (
        "http://example.org/1",
        (Mention(2, 5, "http://example.org/ana"),),
    )


def test_nif_entities_outside_the_knowledge_base_are_none():
    assert read("in.ttl", nif(2, 5, "http://aksw.org/notInWiki/Ana"))[0].mentions == (Mention(2, 5),)


def test_nif_offsets_that_miss_the_anchor_are_named_by_their_line():
    with pytest.raises(InputError, match="offsets give") as caught:
        read("in.ttl", nif(5, 8))
    assert caught.value.line == 3


def test_spacy_reads_the_docbin():
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    [doc] = DocBin().from_bytes(b"".join(docbin_chunks([TEXT]))).get_docs(Vocab())
    assert (doc.text, doc.user_data["id"]) == (TEXT.text, TEXT.id)
    assert [Mention(one.start_char, one.end_char, one.kb_id_ or None) for one in doc.spans["mentions"]] == [
        *TEXT.mentions
    ]
    assert [span.text for span in doc.spans["coref_clusters_2"]] == ["Ana", "She"]
    assert [span.text for span in doc.ents] == ['Ana\'s "band"', "She"]
