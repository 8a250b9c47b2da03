"""SENSEVAL's lexical-sample files, and all-words files in the format of Raganato et al. (2017).

As shipped they are not always XML (no root element, undeclared entities), so a forgiving parser
reads them.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Pos
from sensestream.core.reading.records import Rejected
from sensestream.core.reading.streams import open_text
from .instances import Instance, Labelled

_SENTENCES_AROUND = 2
"""How much of an all-words text goes into a context, on each side of the word's own sentence."""

_ITEM = re.compile(r"(.+?)(?:[.-]([nvajr]))?")
_POS: dict[str, Pos] = {"n": "noun", "v": "verb", "a": "adj", "j": "adj"}
_LETTERS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def read_senseval(path: Path, encoding: str | None = None) -> Labelled:
    """Every instance, with the senses that the file itself gives: a test file gives none."""
    parser = _SensevalParser(str(path))
    with open_text(path, encoding) as text:
        parser.feed(text.read())
    parser.close()
    if parser.target or parser.sentences:
        raise InputError(f"{path} is cut short: it ends within an instance or a text.")
    return parser.labelled


@dataclass
class _Target:
    item: str
    id: str
    line: int
    senses: dict[str, float] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None


@dataclass
class _Sentence:
    """Or a lexical sample's whole context."""

    text: str = ""
    targets: list[_Target] = field(default_factory=list)


class _SensevalParser(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source
        self.labelled = Labelled()
        self.item = ""
        self.sentences: list[_Sentence] = []
        self.target: _Target | None = None
        self.in_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "lexelt":
            self.item = given.get("item", "")
        elif tag == "sentence":
            self.sentences.append(_Sentence())
            self.in_text = True
        elif tag == "instance":
            self._open_instance(given)
        elif tag == "wf":
            self.handle_data(" ")
        elif self.target and tag == "answer" and given.get("senseid"):
            self.target.senses[given["senseid"]] = 1.0
        elif self.target and tag == "context":
            self.in_text = True
        elif self.target and tag == "head" and self.target.start is None:
            self.target.start = len(self.sentences[-1].text)

    def _open_instance(self, given: dict[str, str]) -> None:
        line = self.getpos()[0]
        if self.target:
            raise InputError(f"{self.source}, line {self.target.line}: <instance> is not closed.")
        self.target = _Target(self.item, given.get("id", str(line)), line)
        if self.in_text:  # all-words: the instance is a token of the running sentence
            self.handle_data(" ")
            self.target.start = len(self.sentences[-1].text)
            self.target.item = f"{given.get('lemma', '')}.{_LETTERS.get(given.get('pos', ''), 'n')}"
        else:
            self.sentences.append(_Sentence())
        self.sentences[-1].targets.append(self.target)

    def handle_data(self, data: str) -> None:
        if self.in_text:
            sentence, data = self.sentences[-1], re.sub(r"\s+", " ", data)
            sentence.text += data.lstrip() if sentence.text[-1:] in ("", " ") else data

    def handle_endtag(self, tag: str) -> None:
        if self.target and tag in ("head", "instance") and self.target.end is None:
            self.target.end = len(self.sentences[-1].text.rstrip())
        if tag == "instance":
            self.target = None
        if tag in ("context", "sentence"):
            self.in_text = False
        elif tag in ("instance", "text", "corpus") and not self.in_text:
            for number, sentence in enumerate(self.sentences):
                for target in sentence.targets:
                    self._add(target, number)
            self.sentences, self.target = [], None

    def _add(self, target: _Target, number: int) -> None:
        first = max(number - _SENTENCES_AROUND, 0)
        around = self.sentences[first : number + _SENTENCES_AROUND + 1]
        texts = [sentence.text.rstrip() for sentence in around]
        offset = sum(len(text) + 1 for text in texts[: number - first])
        try:
            if target.start is None or target.end is None:
                raise InputError("The instance marks no word with <head>.")
            if not (item := _ITEM.fullmatch(target.item)):
                raise InputError('The instance is in no <lexelt item="…">.')
            span = offset + target.start, offset + target.end
            word, pos = item[1].replace("_", " "), _POS.get(item[2])
            context = Context(" ".join(texts), target.id, span, word, pos)
        except InputError as error:
            self.labelled.rejected.append(Rejected(self.source, target.line, str(error)))
        else:
            self.labelled.instances.append(
                Instance(target.item, target.id, target.senses, context, target.line)
            )
