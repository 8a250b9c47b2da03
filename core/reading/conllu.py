"""CoNLL-U: text that is already parsed. See universaldependencies.org/format.html."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TextIO

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from .records import BadRow, Row, Rows, Token
from .streams import TOO_LONG, fault, lines

_SENTENCES_A_PART = 1000
"""A file with no `# newdoc` may be a whole corpus, so it is cut into documents of this size."""
_LONGEST_SENTENCE = 100_000
_MARK = re.compile(r"#\s*(newdoc|newpar)\b(?:[\s_]*id\s*=(.*))?")
_RANGE = re.compile(r"\d{1,9}-(\d{1,9})")
_EMPTY_NODE = re.compile(r"\d+\.\d+")

_Block = list[tuple[int, str]]


class _BadLine(InputError):
    def __init__(self, line: int, reason: str) -> None:
        self.row = BadRow(line, reason)


@dataclass
class _OpenDocument:
    """A document that is being put together."""

    line: int
    id: str | None = None
    marked: bool = False
    has_paragraphs: bool = False
    length: int = 0
    sentences: list[str] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    def add(self, block: _Block, *, new_paragraph: bool) -> None:
        self.has_paragraphs |= new_paragraph
        if self.length > MAX_TEXT:
            return
        gap = "" if not self.sentences else " " if self.has_paragraphs > new_paragraph else "\n"
        text, tokens = _sentence(block, self.length + len(gap), len(self.tokens))
        if tokens:
            self.sentences.append(gap + text)
            self.length += len(gap) + len(text)
            self.tokens += tokens

    def rows(self, number: int) -> Rows:
        if self.length > MAX_TEXT:
            yield BadRow(self.line, TOO_LONG)
        elif self.tokens:
            part = None if self.id else f"#{number}" if number > 1 else ""
            record = {"id": self.id, "text": "".join(self.sentences)}
            yield Row(self.line, record, part=part, parse=self.tokens)


def read_conllu(text: TextIO) -> Rows:
    """A document for each `# newdoc`; a line for each `# newpar` or, with none, each sentence."""
    document, number = _OpenDocument(1), 1
    for block in _blocks(text):
        marks = {found[1]: found[2] for _, line in block if (found := _MARK.match(line))}
        full = not document.marked and len(document.sentences) == _SENTENCES_A_PART
        if "newdoc" in marks or full:
            yield from document.rows(number)
            number += bool(document.tokens)
            id = (marks.get("newdoc") or "").strip()
            document = _OpenDocument(block[0][0], id or None, marked="newdoc" in marks)
        try:
            document.add(block, new_paragraph="newpar" in marks)
        except _BadLine as error:
            yield error.row
    yield from document.rows(number)


def _blocks(text: TextIO) -> Iterator[_Block]:
    block: _Block = []
    size = 0
    for number, line in enumerate(chain(lines(text), [""]), 1):
        if line := line.strip():
            block.append((number, line))
            size += len(line)
            if size > MAX_TEXT or len(block) > _LONGEST_SENTENCE:
                raise InputError(f"The sentence at line {block[0][0]} has no blank line to end it.")
        elif block:
            yield block
            block, size = [], 0


def _sentence(block: _Block, offset: int, first: int) -> tuple[str, list[Token]]:
    """The text and tokens of a sentence that starts at this character and token of a document."""
    pieces: list[str] = []
    tokens: list[Token] = []
    numbers = []
    start, end, space, last_word = offset, offset, "", 0
    for number, line in block:
        if reason := fault(line):
            raise _BadLine(number, reason)
        if line.startswith("#"):
            continue
        if len(cells := line.split("\t")) != 10:
            raise _BadLine(number, f"CoNLL-U has 10 columns with tabs between, not {len(cells)}.")
        id, form, lemma, upos, xpos, _, head, label, _, misc = cells
        if _EMPTY_NODE.fullmatch(id):
            continue
        several, word = _RANGE.fullmatch(id), len(tokens) + 1
        if word > last_word:  # a token of the text, and not a word within one
            start = rest = end + len(space)
            end = start + len(form)
            pieces.append(space + form)
            surface, space = form, "" if "SpaceAfter=No" in misc else " "
            last_word = int(several[1]) if several else word
        if several:
            continue
        if id != str(word):
            raise _BadLine(number, f'Expected word {word} of the sentence, not "{id[:20]}".')
        if not (head.isdecimal() and len(head) < 9):
            raise _BadLine(number, f'The head is "{head[:20]}": the sentence is not parsed.')
        # "don't" is spelt by its words, "do" and "n't"; "zum" is not, so they share it.
        if surface.startswith(form, rest - start):
            span = rest, (rest := rest + len(form))
        else:
            span = start, end
        lemma = form if lemma == "_" else lemma
        xpos = "" if xpos == "_" else xpos
        tokens.append(Token(*span, lemma, upos, xpos, first + (int(head) or word) - 1, label))
        numbers.append(number)
    _check_tree([token.head - first for token in tokens], numbers)
    return "".join(pieces), tokens


def _check_tree(heads: list[int], numbers: list[int]) -> None:
    reached_from: dict[int, int] = {}
    for origin in range(len(heads)):
        word = origin
        while word not in reached_from:
            reached_from[word] = origin
            if heads[word] >= len(heads):
                raise _BadLine(numbers[word], "The head is outside the sentence.")
            word = heads[word]
        if reached_from[word] == origin and heads[word] != word:
            raise _BadLine(numbers[word], "The heads go round in a circle.")
