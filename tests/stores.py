"""Ways into a store that only tests need."""

from sensestream.core.store.counting import TABLES, add_to_digest
from sensestream.core.store.layout import Totals
from sensestream.core.store.versions import make_versions


def parse_versions(parser, documents, stamps):
    return make_versions(documents, stamps, parser.parse([d.text for d in documents]))


def recount_digest(snapshot):
    """The digest, from the blocks themselves. It must equal `totals.digest`."""
    digest = Totals().digest
    for table in TABLES:
        for block in snapshot.tally(table).shards():
            digest = add_to_digest(digest, table, block)
    return digest
