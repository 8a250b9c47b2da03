"""Saves a tiny store and model as the fixture of a format. Run it once, when that is released.

python -m tests.model.make_released
"""

import json
import tarfile
import tempfile
from pathlib import Path

from sensestream import Model, learn, teach
from sensestream.core.store.layout import FORMAT
from sensestream.core.store.store import Store
from tests.sample import DOCUMENTS, about

TAGGED = "She plays bass and guitar in the band.", "We caught a bass and a trout in the lake."


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    documents = [d for d in about("band", "fishing", among=DOCUMENTS) if "bass" in d.text][:70]
    with tempfile.TemporaryDirectory() as scratch:
        learn(documents, dir=scratch)
        teach({"bank": {"river": {"collocates": ["river"]}}}, dir=scratch)
        model = Model.open(scratch)
        expected = {
            "texts": [document.text for document in documents],
            "digest": Store.open(scratch).totals().digest,
            "tags": {text: model.tag(text, word="bass").senses for text in TAGGED},
        }
        Path(scratch, "expected.json").write_text(json.dumps(expected))
        archive = Path(__file__).parent / "released" / f"format-{FORMAT}.tar.xz"
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "x:xz") as files:
            for name in ("store/data.mdb", "models", "ledger.sqlite", "expected.json"):
                files.add(Path(scratch, name), name, filter=anonymous)
    print(expected["tags"])


if __name__ == "__main__":
    main()
