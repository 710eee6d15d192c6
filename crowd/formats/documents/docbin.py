"""spaCy's DocBin.

It imports spaCy, so a web process runs it as `python -m crowd.formats.documents.docbin DOCS`.
"""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from crowd.formats.documents.files import read_documents
from crowd.formats.documents.tokens import class_labels, token_spans
from crowd.formats.source import Source
from inference.coref.groups import groups_of
from inference.documents import Document

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

LABEL = "MENTION"


def docbin_chunks(documents: Iterable[Document]) -> Iterator[bytes]:
    """Mentions are in `spans["mentions"]` with their `kb_id_`, and classes in `spans["coref_clusters_N"]`.

    `ents` cannot overlap, and has the longest linked mentions. `user_data["id"]` is the document's id.
    """
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary, collection = Vocab(), DocBin(store_user_data=True)
    for document in documents:
        collection.add(_doc(document, vocabulary))
    yield collection.to_bytes()


def _doc(document: Document, vocabulary: "Vocab") -> "Doc":
    from spacy.tokens import Doc
    from spacy.util import filter_spans

    text = document.text
    words: list[str] = []
    spaces: list[bool] = []
    place = 0
    for start, end in (*token_spans(document), (len(text), len(text))):
        if words and text[place:start].startswith(" "):
            spaces[-1], place = True, place + 1
        for word in filter(None, (text[place:start], text[start:end])):
            words.append(word)
            spaces.append(False)
        place = end
    doc = Doc(vocabulary, words, spaces, user_data={"id": document.id})
    spans = [
        doc.char_span(mention.start, mention.end, LABEL, mention.entity or "", alignment_mode="expand")
        for mention in document.mentions or ()
    ]
    doc.spans["mentions"] = [span for span in spans if span]
    doc.set_ents(filter_spans(span for span in spans if span and span.kb_id_), default="missing")
    classes = (group for group in groups_of(class_labels(document)) if len(group) > 1)
    for number, group in enumerate(classes, 1):
        doc.spans[f"coref_clusters_{number}"] = [span for member in group if (span := spans[member])]
    return doc


if __name__ == "__main__":
    from srsly.msgpack import msgpack_encoders

    # srsly would look through all installed plug-ins five times a document, which is most of the time.
    msgpack_encoders.get_all = cache(msgpack_encoders.get_all)
    source = Source.from_path(sys.argv[1])
    with source.open() as stream:
        found = read_documents(source) if stream.read(1) else ()
    sys.stdout.buffer.writelines(docbin_chunks(document for _, document in found))
