"""What a word is, and how words and senses are spelt: `bank`, `bank.v`, `bank#2`."""

import re
import unicodedata
from typing import NamedTuple, Self

from sensestream.core.messages import Pos

NOUN, VERB, ADJ = 1, 2, 3
CLASSES: dict[Pos, int] = {"noun": NOUN, "verb": VERB, "adj": ADJ}
SMALL_NUMBER = re.compile(r"\d{1,3}")

_SUFFIXES = {NOUN: "", VERB: ".v", ADJ: ".a"}
_SENSE_ID = re.compile(r"(.+?#?)#(.+)", re.S)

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


class Word(NamedTuple):
    """A lemma or a phrase in one part of speech. As text: `bank`, `bank.v`, `hot dog`."""

    lemma: str
    word_class: int = NOUN

    def __str__(self) -> str:
        return self.lemma + _SUFFIXES[self.word_class]

    @property
    def pos(self) -> Pos:
        return next(pos for pos, word_class in CLASSES.items() if word_class == self.word_class)

    @classmethod
    def parse(cls, typed: str) -> Self:
        """A noun, unless a suffix says otherwise."""
        return cls.readings(typed)[0]

    @classmethod
    def readings(cls, typed: str, pos: Pos | None = None) -> list[Self]:
        """The words that a user may mean, the noun first. Only one if the class is given."""
        lemma, named = split_suffix(typed)
        given = CLASSES[pos] if pos else named
        return [cls(lemma, word_class) for word_class in ([given] if given else CLASSES.values())]


class SenseId(NamedTuple):
    """As text: `bank#2` for an induced sense, `apple#company` for a taught or renamed one."""

    word: str
    name: str

    def __str__(self) -> str:
        return f"{self.word}#{self.name}"

    @classmethod
    def parse(cls, typed: str) -> Self | None:
        """The id that a user typed, or None for a plain word. Both parts may hold a #."""
        found = _SENSE_ID.fullmatch(typed.strip())
        return cls(str(Word.parse(found[1])), found[2]) if found else None

    @classmethod
    def induced(cls, id: str) -> Self:
        """From an id that a rebuild gave out, whose name is a number."""
        return cls(*id.rsplit("#", 1))

    @classmethod
    def taught(cls, word: str, label: str) -> Self:
        """A small number would pass for an induced sense's, so 2 becomes `apple#t2`."""
        return cls(word, f"t{label}" if SMALL_NUMBER.fullmatch(label) else label)


def split_suffix(typed: str) -> tuple[str, int | None]:
    """The lemma in what a user typed, and its class if a suffix names one."""
    word = " ".join(fold(unicodedata.normalize("NFC", typed.strip())).replace("’", "'").split())
    for suffix, word_class in ((".n", NOUN), (".v", VERB), (".a", ADJ)):
        if word.endswith(suffix) and len(word) > len(suffix):
            return word.removesuffix(suffix), word_class
    return word, None


def tokens_of(phrase: str) -> list[str]:
    """Those of a phrase as we spell it."""
    return phrase.replace("'s ", " 's ").split() or [""]


def plural(lemma: str) -> str:
    if re.search("[^aeiou]y$", lemma):
        return lemma[:-1] + "ies"
    return lemma + ("es" if lemma.endswith(("s", "x", "z", "ch", "sh")) else "s")
