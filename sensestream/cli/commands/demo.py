"""The `demo` command."""

from pathlib import Path

from rich.text import Text

import sensestream
from sensestream.cli.app import command
from sensestream.cli.output import Bars, out
from sensestream.cli.trends import show_event, show_sparklines
from sensestream.cli.views import show_annotation, show_senses
from sensestream.core.errors import StoreError
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.settings import DEFAULT_DIR, Home
from .learn import show_learnt

SAMPLE = Path(__file__).parents[2] / "sample" / "sample.jsonl"

_WORD = "bass"
_SENTENCES = "She plays bass in a jazz band.", "We caught a bass near the reeds of the lake."


@command("Learn")
def demo(home: Home) -> None:
    """Learn from a small bundled sample, show a word's senses, tag, and see a sense emerge."""
    from sensestream.core.reading.documents import Read, read_documents
    from sensestream.core.store.store import Store

    documents = [item.value for item in read_documents([SAMPLE]) if isinstance(item, Read)]
    if Store.exists(home.dir):
        with Store.open(home.dir).read() as snapshot:
            ours = sum(snapshot.holds(document.id) for document in documents)
            if snapshot.totals.documents > ours:
                raise StoreError(
                    f"{home.dir} holds your own documents, and the sample would mix with them. "
                    'Run "sensestream demo --dir ANOTHER".'
                )
    _heading(f"Learning from {len(documents)} short model-written texts")
    quick = RebuildSettings(method="grounded")  # it needs no download
    show_learnt(
        sensestream.learn(documents, dir=home, rebuild=quick, progress=Bars()), home, news=False
    )
    model = sensestream.Model.open(home)
    _heading(f'The senses of "{_WORD}"')
    show_senses(model.senses(_WORD))
    _heading("Two new sentences")
    for sentence in _SENTENCES:
        show_annotation(sentence, model.tag(sentence, word=_WORD))
    corpus = sensestream.Corpus(home, model)
    for event in corpus.changes(kind="emerged", top=1):
        _heading(f'A new sense of "{event.word}"')
        show_sparklines(corpus.history(event.word))
        out.print()
        show_event(event)
    where = "" if home.dir == DEFAULT_DIR else f" --dir {home.dir}"
    _heading("Next")
    out.print(f"sensestream senses bank{where}")
    out.print(f"sensestream uses bass#2{where}")
    out.print(f"sensestream serve{where}")
    out.print("sensestream learn YOUR_FILES --dir my-senses")


def _heading(title: str) -> None:
    out.print()
    out.rule(Text(title, "bold"), align="left", style="dim")
