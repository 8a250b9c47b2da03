"""The bundled model-written sample, for tests."""

from msgspec.structs import replace

from sensestream.cli.commands.demo import SAMPLE
from sensestream.core.reading.documents import read_documents

DOCUMENTS = [item.value for item in read_documents([SAMPLE])]
TEXTS = [document.text for document in DOCUMENTS]
TOPICS = {document.id: document.meta["topic"] for document in DOCUMENTS}
UNDATED = [replace(document, time=None) for document in DOCUMENTS]


def about(*topics, among=UNDATED):
    return [document for document in among if document.meta["topic"] in topics]


def not_about(*topics, among=UNDATED):
    return [document for document in among if document.meta["topic"] not in topics]
