"""CoNLL-U: text that is already parsed. See universaldependencies.org/format.html."""

import re
from dataclasses import dataclass, field

from sensestream.core.messages import MAX_TEXT
from .records import BadRow, Row, Rows, Token
from .settings import ReadSettings
from .streams import TOO_LONG, Content, blocks, fault

_SENTENCES_A_PART = 1000
"""A file with no `# newdoc` may be a whole corpus, so it is cut into documents of this size."""
_LONGEST_SENTENCE = 100_000
_MARK = re.compile(r"\n *#[ \t]*(newdoc|newpar)\b(?:[ \t_]*id[ \t]*=(.*))?")
_RANGE = re.compile(r"\d{1,9}-(\d{1,9})")
_EMPTY_NODE = re.compile(r"\d+\.\d+")


@dataclass
class _OpenDocument:
    """A document that is being put together."""

    line: int
    id: str | None = None
    """None if no `# newdoc` began it."""
    has_paragraphs: bool = False
    length: int = 0
    sentences: list[str] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    def add(self, line: int, block: str, *, new_paragraph: bool) -> None:
        self.has_paragraphs |= new_paragraph
        gap = "" if not self.sentences else " " if self.has_paragraphs > new_paragraph else "\n"
        text, tokens = _sentence(line, block, self.length + len(gap), len(self.tokens))
        if tokens and self.length <= MAX_TEXT:
            self.sentences.append(gap + text)
            self.length += len(gap) + len(text)
            self.tokens += tokens

    def rows(self, number: int) -> Rows:
        if self.length > MAX_TEXT:
            yield BadRow(self.line, TOO_LONG)
        elif self.tokens:
            part = None if self.id else f"#{number}" if number > 1 else ""
            record = {"id": self.id or None, "text": "".join(self.sentences)}
            yield Row(self.line, record, part=part, parse=self.tokens)


def read_conllu(content: Content, settings: ReadSettings) -> Rows:
    """A document for each `# newdoc`; a line for each `# newpar` or, with none, each sentence."""
    document, number = _OpenDocument(1), 1
    for line, block in blocks(content.text(), lambda before, _: before.isspace()):
        marks = {name: id.strip() for name, id in _MARK.findall("\n" + block)}
        full = document.id is None and len(document.sentences) == _SENTENCES_A_PART
        if "newdoc" in marks or full:
            yield from document.rows(number)
            number += bool(document.tokens)
            document = _OpenDocument(line, marks.get("newdoc"))
        try:
            document.add(line, block, new_paragraph="newpar" in marks)
        except BadRow as bad:
            yield bad
    yield from document.rows(number)


def _sentence(line: int, block: str, offset: int, first: int) -> tuple[str, list[Token]]:
    """The text and tokens of a sentence that starts at this character and token of a document."""
    if block.count("\n") > _LONGEST_SENTENCE:
        raise BadRow(line, "The sentence has no blank line to end it.")
    if bad := fault(line, block):
        raise bad
    pieces, tokens = list[str](), list[Token]()
    start, end, space, last_word = offset, offset, "", 0
    for number, row in enumerate(map(str.strip, block.rstrip().split("\n")), line):
        if row.startswith("#"):
            continue
        if len(cells := row.split("\t")) != 10:
            raise BadRow(number, f"CoNLL-U has 10 columns with tabs between, not {len(cells)}.")
        id, form, lemma, upos, xpos, _, head, label, _, misc = cells
        if "." in id and _EMPTY_NODE.fullmatch(id):
            continue
        several, word = "-" in id and _RANGE.fullmatch(id), len(tokens) + 1
        if word > last_word:  # a token of the text, and not a word within one
            start = rest = end + len(space)
            end = start + len(form)
            pieces.append(space + form)
            surface, space = form, "" if "SpaceAfter=No" in misc else " "
            last_word = int(several[1]) if several else word
        if several:
            continue
        if id != str(word):
            raise BadRow(number, f'Expected word {word} or a blank line, not "{id[:20]}".')
        if not (head.isdecimal() and len(head) < 9):
            raise BadRow(number, f'The head is "{head[:20]}": the sentence is not parsed.')
        # "don't" is spelt by its words, "do" and "n't"; "zum" is not, so they share it.
        spelt = surface.startswith(form, rest - start)
        span = (rest, (rest := rest + len(form))) if spelt else (start, end)
        lemma = form if lemma == "_" else lemma
        xpos = "" if xpos == "_" else xpos
        tokens.append(Token(*span, lemma, upos, xpos, first + (int(head) or word) - 1, label))
    _check_tree(line, [token.head - first for token in tokens])
    return "".join(pieces), tokens


def _check_tree(line: int, heads: list[int]) -> None:
    if any(head >= len(heads) for head in heads):
        raise BadRow(line, "A head is outside the sentence.")
    reached = heads
    for _ in range(len(heads).bit_length()):  # each round climbs twice as far
        reached = [reached[word] for word in reached]
    if any(heads[word] != word for word in reached):
        raise BadRow(line, "The heads go round in a circle.")
