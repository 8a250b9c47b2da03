"""Saves a little of everything that users store, as the fixture of a format.

Run it once, with the code of the commit that released the format:

    python -m tests.model.make_released
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import msgspec

from sensestream import (
    Corpus,
    Document,
    Model,
    RebuildSettings,
    TagSettings,
    forget,
    learn,
    name_senses,
    rebuild,
    teach,
)
from sensestream.core.store.layout import FORMAT
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp
from sensestream.core.text.parser import Parser
from sensestream.workers.envelope import wrap
from tests.sample import DOCUMENTS, about
from tests.stores import parse_versions

TAGGED = "She plays bass and guitar in the band.", "We caught a bass and a trout in the lake."
SENT = Document("A bass that came by way of Kafka.", "sent")


def anonymous(member):
    if member.name.endswith((".lock", "lock.mdb")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def said_by(model):
    return {
        "tags": {text: model.tag(text, word="bass").senses for text in TAGGED},
        "senses": msgspec.to_builtins(model.senses("bass")),
    }


def main():
    documents = [d for d in about("band", "fishing", among=DOCUMENTS) if "bass" in d.text][:70]
    with tempfile.TemporaryDirectory() as scratch:
        dir = Path(scratch)
        learn(documents, dir=dir, rebuild=RebuildSettings(method="paper", min_count=1))
        rebuild(dir, RebuildSettings(method="grounded", granularity="fine"))
        rebuild(dir, RebuildSettings(method="grounded", granularity="coarse"))
        teach({"bank": {"river": {"collocates": ["river"]}}}, dir=dir)
        name_senses({Model.open(dir).senses("bass")[0].sense: "first"}, dir=dir)
        backup = [sys.executable, "-m", "sensestream", "backup", dir / "backup", "--dir", dir]
        subprocess.run(backup, check=True)
        erased = Model.open(dir).senses("bass")[0].examples[0]
        forget([erased.document], dir=dir)

        parser = Parser()
        (version,) = parse_versions(parser, [SENT], [Stamp(1_800_000_000_000, 0, 7)])
        (dir / "features.bin").write_bytes(wrap(version, parser.pipeline)[0].value)
        expected = {
            "texts": [document.text for document in documents if document.id != erased.document],
            "digest": Store.open(dir).totals().digest,
            "erased": {"id": erased.document, "text": erased.text},
            "sent": SENT.text,
            "events": msgspec.to_builtins(Corpus.open(dir).changes()),
            "models": [said_by(Model.open(dir, TagSettings(model=n))) for n in range(1, 6)],
        }
        (dir / "expected.json").write_text(json.dumps(expected))
        archive = Path(__file__).parent / "released" / f"format-{FORMAT}.tar.xz"
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "x:xz") as files:
            for path in sorted(dir.iterdir()):
                files.add(path, path.name, filter=anonymous)
    print([model["tags"] for model in expected["models"]], len(expected["events"]), "events")


if __name__ == "__main__":
    main()
