"""What a word is, and how words and senses are spelt: `bank`, `bank.v`, `bank#2`."""

import re
import unicodedata

from sensestream.core.messages import Pos

NOUN, VERB, ADJ = 1, 2, 3
CLASSES: dict[Pos, int] = {"noun": NOUN, "verb": VERB, "adj": ADJ}
SUFFIXES = {NOUN: "", VERB: ".v", ADJ: ".a"}

# Letters, with inner hyphens or apostrophes and at most one short number (mp3, covid-19, c++),
# or an abbreviation (u.s.). URLs, hashes, measurements and lone Latin letters fail.
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0dff])"
_LETTERS = rf"{_LETTER}+(?:[-'&]{_LETTER}+)*"
_WORD = re.compile(
    rf"(?![a-z]\.?$)(?:{_LETTERS}(?:-?\d{{1,3}}{_LETTER}?|\+\+|\.)?|(?:{_LETTER}{{1,2}}\.){{2,}})"
)


def fold(written: str) -> str:
    """The form under which a token or lemma is stored: lower-cased, and `@shell` as `shell`."""
    if len(written) > 1 and written[0] in "@#":
        written = written[1:]
    return written.lower()


def is_wordlike(folded: str) -> bool:
    return len(folded) <= 48 and _WORD.fullmatch(folded) is not None


def spell(lemma: str, word_class: int) -> str:
    return lemma + SUFFIXES[word_class]


def unspell(word: str) -> tuple[str, int | None]:
    """The lemma in what a user typed, and its class if a suffix names one."""
    word = " ".join(fold(unicodedata.normalize("NFC", word.strip())).replace("’", "'").split())
    for suffix, word_class in ((".n", NOUN), (".v", VERB), (".a", ADJ)):
        if word.endswith(suffix) and len(word) > len(suffix):
            return word.removesuffix(suffix), word_class
    return word, None
